# How often the 95% interval of assess() covers the true loss of the stack fitted on all rows.
#
#   Rscript bench/loss-interval.R [LAST SEED] [PATTERN] [FIRST SEED]
#
# "Two errors" is the loss plus or minus two standard errors, for comparison. "Above" is how often
# the true loss lies above the interval. Widths are medians of upper / lower.

library(stackreg)
options(stackreg.threads = 1)

normals <- function(rows, columns) matrix(rnorm(rows * columns), rows)

# A design draws rows with their response `y`. `truth` is the expected loss of predictions for such
# rows, with the noise integrated out, which no test set could do under heavy tails.
numbers <- function(signal, noise = rnorm, variance = 1, columns = 8) {
  list(
    draw = function(rows) {
      x <- normals(rows, columns)
      list(x = x, mean = signal(x), y = signal(x) + noise(rows))
    },
    truth = function(new, predicted) mean((new$mean - predicted)^2) + variance
  )
}

log_normal <- function(spread) {
  list(
    draw = function(rows) {
      x <- normals(rows, 8)
      score <- 0.5 * x[, 1] + 0.25 * x[, 2]
      list(x = x, mean = exp(score + spread^2 / 2), y = exp(score + spread * rnorm(rows)))
    },
    truth = function(new, predicted) {
      mean((new$mean - predicted)^2) + exp(2 * 0.3125 + spread^2) * (exp(spread^2) - 1)
    }
  )
}

classes <- function(intercept) {
  list(
    draw = function(rows) {
      x <- normals(rows, 8)
      risk <- plogis(intercept + x[, 1] - 0.7 * x[, 2] + 0.5 * x[, 1] * x[, 3])
      list(x = x, mean = risk, y = runif(rows) < risk)
    },
    truth = function(new, predicted) {
      -mean(new$mean * log(pmax(predicted, 1e-6)) + (1 - new$mean) * log(pmax(1 - predicted, 1e-6)))
    }
  )
}

grouped <- list(
  draw = function(rows) {
    group <- rep(seq_len(rows / 5), each = 5)
    x <- normals(rows, 8)
    x[, 1:2] <- normals(rows / 5, 2)[group, ]
    y <- linear(x) + 0.8 * rnorm(rows / 5)[group] + 0.6 * rnorm(rows)
    list(x = x, mean = linear(x), y = y, folds = folds_cv(group = group))
  },
  truth = function(new, predicted) mean((new$mean - predicted)^2) + 1
)

linear <- function(x) x[, 1] + 0.5 * x[, 2] - 0.5 * x[, 3]
curved <- function(x) x[, 1] + sin(2 * x[, 2]) + x[, 3] * x[, 4] + abs(x[, 5])

designs <- list(
  "linear, 40 rows" = c(numbers(linear), rows = 40),
  "linear, 100 rows" = c(numbers(linear), rows = 100),
  "linear, 500 rows" = c(numbers(linear), rows = 500),
  "50 columns, 100 rows" = c(numbers(linear, columns = 50), rows = 100),
  "pure noise, 100 rows" = c(numbers(function(x) 0 * x[, 1]), rows = 100),
  "curved, 100 rows" = c(numbers(curved), rows = 100),
  "curved, 400 rows" = c(numbers(curved), rows = 400),
  "curved and quiet, 200 rows" = c(numbers(curved, function(n) rnorm(n) / 4, 1 / 16), rows = 200),
  "t(5) noise, 100 rows" = c(numbers(linear, function(n) rt(n, 5), 5 / 3), rows = 100),
  "log-normal 0.5, 100 rows" = c(log_normal(0.5), rows = 100),
  "log-normal 1, 100 rows" = c(log_normal(1), rows = 100),
  "log-normal 1, 500 rows" = c(log_normal(1), rows = 500),
  "log-normal 1.5, 200 rows" = c(log_normal(1.5), rows = 200),
  "two classes, 100 rows" = c(classes(0), rows = 100),
  "rare events, 300 rows" = c(classes(-3), rows = 300),
  "30 groups of 5 rows" = c(grouped, rows = 150)
)

one_run <- function(seed, design) {
  set.seed(seed)
  data <- design$draw(design$rows)
  new <- design$draw(3000)
  suppressWarnings(classes = "stackreg_warning", {
    reported <- assess(data$x, data$y, folds = data$folds)$table[1, ]
    predicted <- predict(stackreg(data$x, data$y, folds = data$folds), new$x)
  })
  c(unlist(reported[c("loss", "se", "lower", "upper")]), truth = design$truth(new, predicted))
}

arguments <- commandArgs(trailingOnly = TRUE)
settings <- replace(c("100", "", "1"), seq_along(arguments), arguments)
seeds <- as.integer(settings[3]):as.integer(settings[1])
for (name in grep(settings[2], names(designs), value = TRUE)) {
  runs <- as.data.frame(t(vapply(seeds, one_run, numeric(5), designs[[name]])))
  with(runs, cat(sprintf(
    "%-28s %d runs: covered %.3f, above %.3f, width %.2f; two errors covered %.3f\n",
    name, length(seeds), mean(lower <= truth & truth <= upper), mean(truth > upper),
    median(upper / lower), mean(abs(truth - loss) <= 2 * se)
  )))
}
