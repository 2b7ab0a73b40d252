# Times jobs beside their peers. A file bench/jobs-*.R adds jobs like this:
#
# | job("lasso, 100,000 x 100", set = "main", reach = 15,
# |   data = function() friedman(1e5, 100),
# |   ours = function(data, threads) stackreg(y ~ ., data, learn_lasso(), threads = threads),
# |   peers = list(cv.glmnet = function(data) glmnet::cv.glmnet(...)),
# |   error = function(result, data) ...)
#
# `set` is "main" for the headline jobs, "shapes" or "large" for other sizes. A peer uses one
# thread. `error` is optional: it is called, untimed, on our result and on each peer's, and shows
# that the accuracy is equal. `reach` is the least ratio wanted. `xy` is optional: the same job as
# `ours` through the x/y interface. Peers that return level-one predictions can use `peer_stack()`.

jobs <- new.env()

job <- function(name, data, ours, peers, set = "main", reach = 2, error = NULL, xy = NULL) {
  jobs[[name]] <- as.list(environment())
}

# Friedman's first function; columns past the fifth are noise.
friedman <- function(rows, columns) {
  x <- matrix(runif(rows * columns), rows, dimnames = list(NULL, paste0("x", seq_len(columns))))
  signal <- 10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5]
  data.frame(x, y = signal + rnorm(rows))
}

fold_ids <- function(data) rep_len(1:10, nrow(data))

# The glue that a user would write: ten folds, a refit and NNLS. `fit_predict(train, test)` takes
# row numbers and returns the test rows' predictions, a column for each candidate; the refit is
# asked for two rows. Returns the level-one mean squared error of the stack.
peer_stack <- function(y, fit_predict) {
  fold <- rep_len(1:10, length(y))
  blocks <- lapply(1:10, function(k) as.matrix(fit_predict(which(fold != k), which(fold == k))))
  fit_predict(seq_along(y), 1:2)
  z <- do.call(rbind, blocks)
  nnls::nnls(z, y[order(fold)])$deviance / length(y)
}

# An `error` for jobs whose peers use `peer_stack()`.
level_one_error <- function(result, data) {
  if (is.numeric(result)) result else summary(result)$stack_loss
}

# The level-one loss of the stack for a number, and the Brier score for classes, which is what NNLS
# on class indicators minimises.
stack_error <- function(result, data) {
  if (is.numeric(result)) {
    result
  } else {
    mean((fitted(result) - class_indicators(data$y))^2)
  }
}

class_indicators <- function(y) if (is.factor(y)) c(diag(nlevels(y))[y, ]) else y

# As `peer_stack()`, for classes too: `fit_predict` gives each class's probabilities in turn.
any_peer_stack <- function(y, fit_predict) {
  if (!is.factor(y)) {
    return(peer_stack(y, fit_predict))
  }
  fold <- rep_len(1:10, length(y))
  z <- do.call(rbind, lapply(1:10, function(k) {
    matrix(fit_predict(which(fold != k), which(fold == k)), sum(fold == k) * nlevels(y))
  }))
  fit_predict(seq_along(y), 1:2)
  observed <- unlist(lapply(split(y, fold), class_indicators))
  nnls::nnls(z, observed)$deviance / length(observed)
}

# Median seconds of a call, and its last result. It is repeated for about `budget` seconds, and
# `least` times unless that would take much longer.
measure <- function(run, budget = 0.5, least = 3) {
  times <- numeric()
  while (length(times) < 500 && sum(times) < if (length(times) < least) 6 * budget else budget) {
    set.seed(1)
    result <- NULL
    start <- Sys.time()
    result <- run()
    times <- c(times, as.double(Sys.time() - start, units = "secs"))
  }
  list(seconds = if (length(times) > 2) median(times) else min(times), result = result)
}

# Resident megabytes, from Linux's own account: "VmRSS" now, or "VmHWM" at the peak.
resident <- function(field) {
  line <- grep(field, readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("[^0-9]", "", line)) / 1024
}

# The result of `measure()`, with how far memory rose meanwhile.
measure_with_memory <- function(run, ...) {
  gc()
  cat("5", file = "/proc/self/clear_refs")
  before <- resident("VmRSS")
  c(measure(run, ...), megabytes = resident("VmHWM") - before)
}

run_job <- function(job, two_threads = TRUE, with_peers = TRUE) {
  set.seed(1)
  data <- job$data()
  time_and_score <- function(run) {
    timing <- measure_with_memory(run)
    error <- if (is.null(job$error)) NA else job$error(timing$result, data)
    c(timing$seconds, timing$megabytes, error)
  }
  ours <- time_and_score(function() job$ours(data, 1))
  peers <- if (with_peers) job$peers else list()
  theirs <- vapply(peers, function(peer) time_and_score(function() peer(data)), ours)
  fastest <- if (length(peers)) which.min(theirs[1, ]) else NA_integer_
  peer <- if (length(peers)) theirs[, fastest] else rep(NA, 3)
  data.frame(
    job = job$name, ours = ours[[1]],
    xy = if (is.null(job$xy)) NA else measure(function() job$xy(data, 1))$seconds,
    two = if (two_threads) measure(function() job$ours(data, 2))$seconds else NA,
    peer = c(names(job$peers), NA)[fastest], theirs = peer[[1]], ratio = peer[[1]] / ours[[1]],
    reach = job$reach, error = ours[[3]], their_error = peer[[3]],
    mb = round(ours[[2]]), their_mb = round(peer[[2]])
  )
}

command_line <- function() {
  arguments <- commandArgs(trailingOnly = TRUE)
  list(
    pattern = c(arguments[!startsWith(arguments, "--")], "")[1], flags = arguments,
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
    "quadprog",
    "ranger", "rpart", "SuperLearner", "xgboost"
  )
  invisible(suppressMessages(lapply(peers, loadNamespace)))
}
