# The data that the jobs run on. The response is always `y`.

# Friedman's first function; columns past the fifth are noise.
friedman <- function(rows, columns) {
  x <- matrix(runif(rows * columns), rows, dimnames = list(NULL, paste0("x", seq_len(columns))))
  signal <- 10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5]
  data.frame(x, y = signal + rnorm(rows))
}

with_gaps_and_levels <- function(data, levels = 1000) {
  inputs <- names(data) != "y"
  data[inputs] <- lapply(data[inputs], function(x) replace(x, runif(length(x)) < 0.2, NA))
  level <- sample(levels, nrow(data), TRUE)
  data$level <- factor(paste0("l", level))
  data$y <- data$y + 3 * sin(level^2)
  data
}

with_ties <- function(data) {
  inputs <- names(data) != "y"
  data[inputs] <- round(3 * data[inputs])
  data
}

in_classes <- function(data, classes) {
  data$y <- cut(rank(data$y), classes, letters[seq_len(classes)])
  data
}

boston <- function() data.frame(MASS::Boston[c(1:11, 13)], y = MASS::Boston$medv)

# Every learner is timed on each of these.
shapes <- list(
  "50 x 5" = function() friedman(50, 5),
  "1,000 x 10" = function() friedman(1000, 10),
  "200 x 5,000" = function() friedman(200, 5000),
  "1,000,000 x 20" = function() friedman(1e6, 20),
  "50,000 with gaps and levels" = function() with_gaps_and_levels(friedman(5e4, 10)),
  "3,000 x 15, heavy ties" = function() with_ties(friedman(3000, 15)),
  "1,500 x 15, two classes" = function() in_classes(friedman(1500, 15), 2),
  "2,000 x 15, ten classes" = function() in_classes(friedman(2000, 15), 10)
)

# Forecasts that share most of their error, and differ in skill.
forecasts <- function(rows, columns) {
  y <- rnorm(rows)
  own <- rnorm(rows * columns, sd = rep(runif(columns, 0.1, 1), each = rows))
  list(z = matrix(y + rnorm(rows) + own, rows), y = y + rnorm(rows, sd = 0.5))
}

# The same as probabilities of two classes.
class_forecasts <- function(rows, columns) {
  data <- forecasts(rows, columns)
  list(z = plogis(data$z), y = data$y > 0)
}
