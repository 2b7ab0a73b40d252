# The default stack on few rows, against the better of ranger and the mean:
#   Rscript bench/steady.R [FIRST_SEED LAST_SEED]
# A seed gives one sample of each size from each source.

from_table <- function(data, response) {
  data <- as.data.frame(data)
  data <- droplevels(data[stats::complete.cases(data), ])
  names(data)[names(data) == response] <- "y"
  function(rows) {
    order <- sample(nrow(data))
    rows <- min(rows, nrow(data) %/% 2)
    rest <- utils::head(order[-seq_len(rows)], 1500)
    list(train = data[order[seq_len(rows)], ], test = data[rest, ])
  }
}

simulated <- function(columns, response, draw = stats::rnorm) {
  function(rows) {
    x <- matrix(draw((rows + 1500) * columns), ncol = columns)
    data <- data.frame(x, y = response(x))
    list(train = data[seq_len(rows), ], test = data[-seq_len(rows), ])
  }
}

steady_sources <- function() {
  noise <- function(x) stats::rnorm(nrow(x))
  events <- function(score) {
    factor(stats::runif(length(score)) < stats::plogis(score), c(FALSE, TRUE))
  }
  list(
    boston = from_table(MASS::Boston[names(MASS::Boston) != "black"], "medv"),
    concrete = from_table(modeldata::concrete, "compressive_strength"),
    houses = from_table(modeldata::Sacramento[-(1:2)], "price"),
    cars = from_table(modeldata::car_prices, "Price"),
    assets = from_table(modeldata::credit_data, "Assets"),
    debt = from_table(modeldata::credit_data, "Debt"),
    light_chains = from_table(survival::flchain[c(1:4, 6:8, 10)], "kappa"),
    quakes = from_table(datasets::quakes, "stations"),
    credit = from_table(modeldata::credit_data, "Status"),
    churn = from_table(modeldata::mlc_churn[-1], "churn"),
    attrition = from_table(modeldata::attrition, "Attrition"),
    loans = from_table(modeldata::lending_club[-c(4, 5)], "Class"),
    noise = simulated(10, noise),
    skewed_noise = simulated(10, function(x) exp(1.5 * noise(x))),
    log_normal = simulated(8, function(x) exp(x[, 1] + x[, 2] / 2 + 1.5 * noise(x))),
    cauchy = simulated(8, function(x) rowSums(tanh(x[, 1:3])) + noise(x), stats::rcauchy),
    weak = simulated(20, function(x) rowSums(x[, 1:5]) / 5 + noise(x)),
    rare_noise = simulated(15, function(x) events(0 * x[, 1] - 2.5)),
    rare_weak = simulated(15, function(x) events(0.35 * rowSums(x[, 1:3]) - 2.5)),
    rare_strong = simulated(6, function(x) events(1.5 * x[, 1] + x[, 2]^2 - 4))
  )
}

# A stack needs a few rows of each class, so a sample with fewer than two is drawn again.
steady_sample <- function(source, rows) {
  repeat {
    sample <- source(rows)
    if (!is.factor(sample$train$y) || min(table(sample$train$y)) >= 2) {
      return(sample)
    }
  }
}

test_loss <- function(predicted, y) {
  if (!is.factor(y)) {
    return(mean((y - predicted)^2))
  }
  predicted <- pmin(pmax(predicted, 1e-3), 1 - 1e-3)
  -mean(log(ifelse(as.integer(y) == 2, predicted, 1 - predicted)))
}

rival_loss <- function(train, test) {
  classes <- is.factor(train$y)
  forest <- ranger::ranger(y ~ ., train, probability = classes, num.threads = 1)
  by_forest <- stats::predict(forest, test, num.threads = 1)$predictions
  by_mean <- rep(mean(if (classes) as.integer(train$y) == 2 else train$y), nrow(test))
  min(test_loss(if (classes) by_forest[, 2] else by_forest, test$y), test_loss(by_mean, test$y))
}

calibration_slope <- function(predicted, y) {
  if (!is.factor(y) || stats::sd(predicted) < 1e-6) {
    return(NA)
  }
  stats::coef(suppressWarnings(stats::glm(y ~ stats::qlogis(predicted), stats::binomial())))[[2]]
}

# `measure(train, test)` gives a row of results.
steady_runs <- function(seeds, measure) {
  sources <- steady_sources()
  runs <- expand.grid(
    source = names(sources), rows = c(30, 60, 120, 250, 500), seed = seeds, stringsAsFactors = FALSE
  )
  runs$result <- Map(function(source, rows, seed) {
    set.seed(1000 * seed + rows)
    do.call(measure, steady_sample(sources[[source]], rows))
  }, runs$source, runs$rows, runs$seed)
  runs
}

measure_default <- function(train, test) {
  predicted <- suppressWarnings(stats::predict(stackreg::stackreg(y ~ ., train, threads = 1), test))
  c(
    ratio = test_loss(predicted, test$y) / rival_loss(train, test),
    slope = calibration_slope(predicted, test$y)
  )
}

report_steady <- function(runs) {
  results <- data.frame(runs[1:3], do.call(rbind, unname(runs$result)))
  has_signal <- !is.na(results$slope) & results$source != "rare_noise"
  cat(sprintf(
    "%d fits: median ratio %.3f, worst %.2f, %.1f%% within 1.15; median calibration slope %.2f\n",
    nrow(results), stats::median(results$ratio), max(results$ratio),
    100 * mean(results$ratio <= 1.15), stats::median(results$slope[has_signal])
  ))
  print(utils::head(results[order(-results$ratio), ], 12), row.names = FALSE, digits = 3)
}

if (sys.nframe() == 0) {
  seeds <- as.integer(c(commandArgs(TRUE), 301, 310))
  report_steady(steady_runs(seeds[1]:seeds[2], measure_default))
}
