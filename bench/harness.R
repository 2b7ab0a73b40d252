# Times jobs beside their peers. A file bench/jobs-*.R adds a job with `job()`:
#
#   data       function() that makes the input
#   ours       function(data, threads); `xy`, if given, is the same job without a formula
#   peers      named list of function(data), each on one thread; the fastest counts
#   loss       function(result, data), called untimed on each side's result
#   goal       the least ratio wanted
#   patient    whether to wait for the peers however long they take
#
# Each side runs in a process of its own, forked from one that has neither stackreg nor any data, so
# that none inherits another's freed memory.

for (file in list.files(here, "^(glue|peers|report|shapes)", full.names = TRUE)) source(file)

jobs <- new.env()

job <- function(name, data, ours, peers, loss = function(result, data) NA, xy = NULL, goal = 2,
                patient = goal != 2) {
  jobs[[name]] <- as.list(environment())
}

# Ten folds and the refit; with `every`, one fit that holds out every such row. `learner` is first
# evaluated when the job runs.
learner_job <- function(name, data, learner, peers, every = NULL, ...) {
  folds <- function(rows) {
    if (is.null(every)) {
      return(ten_folds(rows))
    }
    folds_holdout(1 / every, time = 1 * (seq_len(rows) %% every == 0), refit = FALSE)
  }
  if (!is.null(every)) {
    name <- paste0(name, ", one fit", if (every > 10) paste0(", 1 row in ", every, " held out"))
    peers <- lapply(peers, function(peer) function(data) peer(data, every))
  }
  job(name, data,
    peers = peers, loss = stack_loss, ...,
    ours = function(data, threads) {
      stackreg(y ~ ., data, learner, folds(nrow(data)), threads = threads)
    },
    xy = function(data, threads) {
      stackreg(predictors(data), data$y, learner, folds(nrow(data)), threads = threads)
    }
  )
}

# Median seconds of a call, and its last result. It is repeated for about `budget` seconds, and
# three times unless that would take much longer.
measure <- function(run, budget = 0.3) {
  times <- numeric()
  while (length(times) < 500 && sum(times) < if (length(times) < 3) 6 * budget else budget) {
    set.seed(1)
    result <- NULL
    start <- Sys.time()
    result <- run()
    times <- c(times, as.double(Sys.time() - start, units = "secs"))
  }
  list(seconds = if (length(times) > 2) median(times) else min(times), result = result)
}

# Quick calls get two rounds: a forked process is slow until it has written to all of R's heap.
settled_seconds <- function(run) {
  seconds <- measure(run)$seconds
  if (seconds < 0.05) min(seconds, measure(run)$seconds) else seconds
}

# Resident megabytes, from Linux's own account: "VmRSS" now, or "VmHWM" at the peak.
resident <- function(field) {
  line <- grep(field, readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("[^0-9]", "", line)) / 1024
}

# The `seconds` of a call, the `loss` of its result, and the `mb` by which the first raised memory.
time_and_memory <- function(run, loss = function(result) NA) {
  gc()
  cat("5", file = "/proc/self/clear_refs")
  before <- resident("VmRSS")
  first <- measure(run, 1e-9)
  mb <- resident("VmHWM") - before
  first$result <- loss(first$result)
  seconds <- if (first$seconds < 3) settled_seconds(run) else first$seconds
  list(seconds = seconds, loss = first$result, mb = mb)
}

# The value of `expr` in a forked process, or NULL if that was stopped after `seconds`.
in_child <- function(expr, seconds = 1e6) {
  child <- parallel::mcparallel(list(expr))
  value <- parallel::mccollect(child, wait = FALSE, timeout = seconds)[[1]]
  if (inherits(value, "try-error")) stop(attr(value, "condition"))
  if (is.null(value)) {
    tools::pskill(child$pid, tools::SIGKILL)
    suppressWarnings(parallel::mccollect(child))
  }
  value[[1]]
}

# stackreg keeps a forked process to one thread, but here the child has the machine to itself.
with_stackreg <- function(expr) {
  library(stackreg)
  utils::assignInNamespace("is_forked", function() FALSE, "stackreg")
  expr
}

# Returns the file. Making data leaves freed memory behind, so a child does it.
save_from_child <- function(expr) {
  file <- tempfile()
  in_child(with_stackreg({
    set.seed(1)
    saveRDS(expr, file, compress = FALSE)
  }))
  file
}

run_job <- function(job, with_peers = TRUE) {
  file <- save_from_child(job$data())
  on.exit(unlink(file))
  side <- function(run, data = readRDS(file)) {
    force(data)
    time_and_memory(function() run(data), function(result) job$loss(result, data))
  }
  ours <- in_child(with_stackreg({
    data <- readRDS(file)
    c(
      side(function(data) job$ours(data, 1), data),
      xy = if (is.null(job$xy)) NA else settled_seconds(function() job$xy(data, 1)),
      two = settled_seconds(function() job$ours(data, 2))
    )
  }))
  # A peer that is stopped has had this long for one call, after 2 s to start.
  limit <- if (job$patient) 1e6 else max(20, 3 * ours$seconds)
  theirs <- list(name = NA, seconds = NA, loss = NA, mb = NA, stopped = NA)
  for (name in if (with_peers) names(job$peers)) {
    result <- in_child(side(job$peers[[name]]), limit + 2)
    stopped <- is.null(result)
    if (stopped) result <- list(seconds = limit, loss = NA, mb = NA)
    if (!isTRUE(theirs$seconds <= result$seconds)) {
      theirs <- c(name = name, result, stopped = stopped)
      limit <- min(limit, result$seconds + 5)
    }
  }
  data.frame(ours, peer = theirs, ratio = theirs$seconds / ours$seconds, goal = job$goal)
}

command_line <- function() {
  arguments <- commandArgs(trailingOnly = TRUE)
  list(
    pattern = c(arguments[!startsWith(arguments, "--")], "")[1],
    with_peers = !"--no-peers" %in% arguments,
    csv = sub("--csv=", "", arguments[startsWith(arguments, "--csv=")])
  )
}

save_results <- function(results) {
  if (length(command_line()$csv)) write.csv(results, command_line()$csv, row.names = FALSE)
}

# Loading a package must not count as its time.
load_peers <- function() {
  peers <- c(
    "earth", "FNN", "glmnet", "kernlab", "leaps", "lightgbm", "Matrix", "mgcv", "nnet", "nnls",
    "quadprog", "ranger", "rpart", "SuperLearner", "xgboost"
  )
  invisible(suppressMessages(lapply(peers, loadNamespace)))
}
