# Times the installed package beside its peers, and prints the jobs from the worst ratio up.
#
#   OPENBLAS_NUM_THREADS=1 Rscript bench/run.R [PATTERN] [--no-peers] [--csv=FILE]
#
# PATTERN is a regular expression for the jobs' names. A job that is timed with its peers replaces
# its row in FILE, which is docs/benchmarks.csv unless given. The row names the commit that is
# checked out, so install that one first. bench/summary.R summarises the file.

here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "harness.R"))
for (file in list.files(here, "^jobs-", full.names = TRUE)) source(file)
load_peers()

# A "+" says that the package or the jobs have changes that are not committed.
current_commit <- function() {
  git <- function(...) system2("git", c("-C", shQuote(file.path(here, "..")), ...), stdout = TRUE)
  changes <- git("status", "--porcelain", "R", "src", "bench")
  paste0(git("rev-parse", "--short", "HEAD"), if (length(changes)) "+")
}

record <- function(result, file) {
  rows <- if (file.exists(file)) read_results(file)
  numbers <- vapply(result, is.double, NA)
  result[numbers] <- signif(result[numbers], 4)
  rows <- rbind(rows[rows$job != result$job, ], result)
  write.csv(rows[order(rows$job, method = "radix"), ], file, row.names = FALSE)
}

commit <- current_commit()
results <- NULL
for (name in grep(command_line()$pattern, ls(jobs), value = TRUE)) {
  result <- cbind(job = name, commit, run_job(jobs[[name]], command_line()$with_peers))
  message(sprintf("%s: %s, %.1fx", name, duration(result$seconds), result$ratio))
  results <- rbind(results, result)
  if (command_line()$with_peers) record(result, c(command_line()$csv, results_file)[1])
}
cat(R.version.string, "with", basename(extSoftVersion()[["BLAS"]]), "\n\n")
print_jobs(results)
