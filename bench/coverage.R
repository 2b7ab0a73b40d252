# How often 90% prediction intervals cover new rows, in simulation.
#
#   Rscript bench/coverage.R [REPETITIONS] [PATTERN]
#
# "Uncorrected" is the same quantile of the stack's own level-one residuals, for comparison.

library(stackreg)
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "harness.R"))
arguments <- commandArgs(trailingOnly = TRUE)
repetitions <- as.integer(c(arguments, 100)[1])

# Each design draws rows; `fit` is the call under test.
design <- function(rows, draw, fit = function(data) stackreg(y ~ ., data)) as.list(environment())

changed <- function(change) function(rows) change(friedman(rows, 10), rows)

designs <- list(
  "100 rows" = design(100, function(rows) friedman(rows, 10)),
  "300 rows" = design(300, function(rows) friedman(rows, 10)),
  "2,000 rows" = design(2000, function(rows) friedman(rows, 10)),
  "300 rows, pure noise" = design(
    300, changed(function(data, rows) transform(data, y = rnorm(rows)))
  ),
  "300 rows, uneven heavy tails" = design(300, changed(function(data, rows) {
    transform(data, y = y + 4 * x1 * rt(rows, 3))
  })),
  "60 groups of 5" = design(
    300,
    changed(function(data, rows) {
      data$subject <- (seq_len(rows) + 4) %/% 5
      transform(data, x6 = runif(rows)[subject], y = y + rnorm(rows, sd = 2)[subject])
    }),
    function(data) stackreg(y ~ ., data, folds = folds_cv(group = ~subject))
  ),
  "1,000 steps, correlated errors" = design(
    1000,
    changed(
      function(data, rows) transform(data, y = y + as.numeric(arima.sim(list(ar = 0.8), rows)))
    ),
    function(data) stackreg(y ~ ., data, folds = folds_time())
  )
)

cover <- function(design) {
  fit <- design$fit(design$draw(design$rows))
  new <- design$draw(2000)
  band <- predict(fit, new, interval = "prediction", level = 0.9)
  error <- abs(new$y - band[, "fit"])
  own <- quantile(abs(residuals(fit)), 0.9, na.rm = TRUE)
  c(mean(error <= band[, "upr"] - band[, "fit"]), mean(error <= own))
}

for (name in grep(c(arguments[-1], "")[1], names(designs), value = TRUE)) {
  set.seed(1)
  covered <- 100 * replicate(repetitions, cover(designs[[name]]))
  cat(sprintf(
    "%-32s %.1f%% (standard error %.1f); uncorrected %.1f%%\n",
    name, mean(covered[1, ]), sd(covered[1, ]) / sqrt(repetitions), mean(covered[2, ])
  ))
}
