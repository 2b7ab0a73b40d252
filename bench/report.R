# Results as the Markdown tables of docs/performance.md.

results_file <- file.path(here, "..", "docs", "benchmarks.csv")

read_results <- function(file) read.csv(file, colClasses = c(commit = "character"))

as_ratio <- function(ratio) sprintf("%.*fx", as.integer(ratio < 20 & !is.na(ratio)), ratio)

figures <- function(x, digits = 3) {
  text <- formatC(signif(x, digits), digits, format = "fg", flag = "#", big.mark = ",")
  ifelse(is.na(x), "", sub("[.]$", "", trimws(text)))
}

duration <- function(seconds) {
  text <- ifelse(seconds < 1, paste(figures(1000 * seconds), "ms"), paste(figures(seconds), "s"))
  ifelse(is.na(seconds), "", text)
}

print_table <- function(columns) {
  row <- function(cells) paste0("| ", do.call(paste, c(unname(cells), sep = " | ")), " |")
  writeLines(c(row(as.list(names(columns))), paste0(strrep("|---", length(columns)), "|")))
  writeLines(row(columns))
}

print_jobs <- function(results) {
  results <- results[order(results$ratio), ]
  bound <- ifelse(results$peer.stopped %in% TRUE, "> ", "")
  ratio <- paste0(bound, as_ratio(results$ratio))
  ratio <- ifelse(results$ratio < results$goal, paste0("**", ratio, "**"), ratio)
  goal <- ifelse(results$goal == 2, "", paste0(" (", signif(results$goal, 2), "x)"))
  pair <- function(ours, theirs) {
    ifelse(nzchar(ours), paste(ours, "/", ifelse(nzchar(theirs), theirs, "?")), "")
  }
  whole <- function(x) ifelse(is.na(x), "", round(x))
  print_table(list(
    Job = results$job, Ours = duration(results$seconds), `x/y` = duration(results$xy),
    `Two threads` = duration(results$two), Peer = results$peer.name,
    `Its time` = paste0(bound, duration(results$peer.seconds)),
    `Ratio (goal)` = paste0(ratio, goal),
    `Loss, ours / its` = pair(figures(results$loss, 4), figures(results$peer.loss, 4)),
    `MB, ours / its` = pair(whole(results$mb), whole(results$peer.mb)), `Timed at` = results$commit
  ))
}
