# The rules as their papers state them. `known[t]` rows have matured before row `t`.
online_oracle <- function(z, y, rule, known = seq_along(y) - 1, weights = rep(1, length(y)),
                          slope = function(p, y) 2 * (p - y)) {
  regret <- squares <- numeric(ncol(z))
  largest <- learned <- 0
  path <- matrix(NA_real_, nrow(z), ncol(z))
  combined <- rep(NA_real_, nrow(z))
  for (t in seq_along(y)) {
    for (s in learned + seq_len(known[t] - learned)) {
      r <- weights[s] * slope(combined[s], y[s]) * (combined[s] - z[s, ])
      r[is.na(r) | abs(r) < 1e-12] <- 0
      squares <- squares + r^2
      largest <- max(largest, r^2)
      regret <- regret + r - if (rule == "boa") r^2 / sqrt(2.2 * pmax(squares, 1e-300)) else 0
    }
    learned <- known[t]
    present <- !is.na(z[t, ])
    if (!any(present)) next
    rate <- 1 / sqrt(2.2 * squares)
    w <- if (rule == "boa") rate * exp(rate * regret) else pmax(regret, 0) / (squares + largest)
    if (rule == "boa") w[squares == 0] <- mean(w[present & squares > 0])
    w[!present] <- 0
    if (!isTRUE(sum(w) > 0)) w <- present
    path[t, ] <- w / sum(w)
    combined[t] <- sum(path[t, ] * z[t, ], na.rm = TRUE)
  }
  list(path = path, combined = combined)
}

stream <- function(rows, gaps = 0) {
  y <- rnorm(rows)
  z <- y + matrix(rnorm(rows * 4, sd = c(0.5, 1, 1, 2)), rows, byrow = TRUE)
  z[runif(length(z)) < gaps] <- NA
  list(z = z, y = y)
}

test_that("the rules follow their definitions, with gaps, delays and case weights", {
  set.seed(1)
  for (rule in c("mlpol", "boa")) {
    for (horizon in c(1, 4)) {
      past <- stream(150, if (horizon > 1) 0.3 else 0)
      past$z[1:30, 2] <- NA
      past$y[c(7, 50)] <- NA
      weights <- sample(0:3, 150, replace = TRUE)
      fit <- stack_predictions(past$z, past$y, combine_online(rule), weights, horizon = horizon)
      expected <- online_oracle(past$z, past$y, rule, pmax(1:150 - horizon, 0), weights)
      expect_equal(unname(coef(fit)), expected$path)
      expect_equal(fitted(fit), expected$combined)
    }
  }
})

test_that("the loss is the family's", {
  set.seed(2)
  p <- runif(200, 0.1, 0.9)
  z <- plogis(qlogis(p) + matrix(rnorm(600), 200))
  event <- rbinom(200, 1, p)
  expect_equal(
    fitted(stack_predictions(z, event, combine_online())),
    online_oracle(z, event, "mlpol", slope = function(p, y) (1 - y) / (1 - p) - y / p)$combined
  )
  counts <- rpois(200, 5 * p)
  expect_equal(
    fitted(stack_predictions(5 * z, counts, combine_online("boa"), family = poisson())),
    online_oracle(5 * z, counts, "boa", slope = function(p, y) 1 - y / p)$combined
  )
  # A class that never occurs and is never forecast changes nothing.
  three <- array(c(1 - z, z, 0 * z), c(200, 3, 3))
  expect_equal(
    coef(stack_predictions(three, factor(event, 0:2), combine_online())),
    coef(stack_predictions(z, event, combine_online()))
  )
})

test_that("weights feel neither the units nor the order in which rows are given", {
  set.seed(3)
  past <- stream(100)
  for (rule in c("mlpol", "boa")) {
    path <- coef(stack_predictions(past$z, past$y, combine_online(rule)))
    for (unit in c(1e-90, 1e90)) {
      rescaled <- stack_predictions(unit * past$z, unit * past$y, combine_online(rule))
      expect_equal(coef(rescaled), path)
    }
    at <- sample(100)
    shuffled <- stack_predictions(past$z[at, ], past$y[at], combine_online(rule), time = at)
    expect_equal(coef(shuffled), path[at, ])
  }
})

test_that("new forecasts get the weights that the next row would", {
  set.seed(4)
  past <- stream(60)
  new <- rbind(c(1, 2, 3, 4), c(NA, 2, NA, 4), NA)
  fit <- stack_predictions(past$z, past$y, combine_online("boa"))
  following <- apply(new, 1L, function(z) {
    online_oracle(rbind(past$z, z), c(past$y, NA), "boa")$combined[61]
  })
  expect_equal(predict(fit, new), following)
  expect_equal(sum(coef(fit, latest = TRUE) * new[1, ]), following[1])
  expect_output(print(fit), "online, by BOA.*out of sample")
  table <- summary(fit)
  expect_equal(table$loss, colMeans((past$z - past$y)^2))
  expect_equal(table$combined_loss, rep(mean(residuals(fit)^2), 4))
})

test_that("a stack learns online under time folds, and refuses other folds", {
  set.seed(5)
  data <- data.frame(x = rnorm(200))
  data$y <- data$x + rnorm(200)
  learners <- list(learn_mean(), learn_linear())
  fit <- stackreg(y ~ x, data, learners, folds_time(), combine_online())
  rows <- which(!is.na(fitted(fit)))
  z <- level_one(fit)[rows, ]
  expected <- online_oracle(rbind(z, 0), c(data$y[rows], NA), "mlpol")
  expect_equal(unname(fitted(fit)[rows]), expected$combined[seq_along(rows)])
  expect_equal(unname(coef(fit)), expected$path[length(rows) + 1, ])
  expect_error(stackreg(y ~ x, data, learners, 5, combine_online()), "folds_time")
  expect_error(stack_predictions(z, data$y[rows], combine_online(), window = 5), "window")
})

moving_fits <- list(
  mlpol = function(...) stack_predictions(..., combiner = combine_online()),
  boa = function(...) stack_predictions(..., combiner = combine_online("boa")),
  rolling = function(...) stack_predictions(..., window = 25, min_rows = 12),
  best = function(...) stack_predictions(..., combiner = combine_best(), window = 9, min_rows = 20),
  expanding = function(...) stack_predictions(..., combiner = combine_simplex(), window = Inf)
)

test_that("adding rows equals fitting them all", {
  set.seed(6)
  time <- as.Date("2024-01-01") + sort(sample(70, 120, replace = TRUE))
  timings <- list(
    list(), list(horizon = 3), list(time = time, horizon = 2),
    list(time = time, label_end = time + rpois(120, 2), weights = sample(0:3, 120, replace = TRUE))
  )
  for (make in c(moving_fits, stack_predictions)) {
    for (timing in timings) {
      past <- stream(120)
      if (length(timing) %% 2 == 1) past$z[sample(which(row(past$z) > 70), 30)] <- NA
      past$y[c(20, 75)] <- NA
      part <- function(rows) lapply(c(past, timing[names(timing) != "horizon"]), take_rows, rows)
      fit <- do.call(make, c(part(1:60), timing[names(timing) == "horizon"]))
      for (rows in c(as.list(61:76), list(77:110, 111:120))) {
        fit <- do.call(update, c(list(fit), part(rows)))
      }
      whole <- do.call(make, c(past, timing))
      expect_equal(coef(fit), coef(whole))
      expect_equal(summary(fit), summary(whole))
      for (new in list(NULL, rbind(1:4, c(NA, 2:4)))) {
        expect_equal(
          predict(fit, new, interval = "prediction"), predict(whole, new, interval = "prediction")
        )
      }
    }
  }
})

test_that("an update touches only recent rows", {
  set.seed(7)
  past <- stream(3000)
  for (make in moving_fits[c("mlpol", "rolling")]) {
    fit <- make(past$z, past$y)
    for (row in 1:20) fit <- update(fit, past$z[row, ], past$y[row])
    expect_lt(nrow(fit$recent$held$z), 30)
    expect_identical(vapply(fit$added, function(piece) nrow(piece$path), 0L), c(16L, 4L))
  }
})

test_that("an update refuses rows that do not fit", {
  z <- cbind(a = c(0.2, 0.7, 0.4), b = 0.5)
  fit <- stack_predictions(z, c("no", "yes", "no"), combine_online(), time = 1:3)
  expect_length(fitted(update(fit, z[1, ], "yes", time = 4)), 4L)
  expect_length(fitted(update(fit, z[1, ], NA, time = 3)), 4L)
  expect_error(update(fit, z[1, ], "maybe", time = 4), "classes are")
  expect_error(update(fit, z[1, ], "yes"), "need a `time`")
  expect_error(update(fit, z[1, ], "yes", time = 2), "before the fit's last")
  expect_error(update(fit, z[1, ], "yes", time = Sys.Date()), class = "stackreg_error")
  expect_error(update(fit, c(a = 0.5), "yes", time = 4), class = "stackreg_error")
  expect_error(update(fit, 2 + z, rep("no", 3), time = 4:6), "probabilities")
  fit$recent$state <- 1
  expect_error(predict(fit, z), class = "stackreg_error")
})

test_that("nothing unknown at a time changes weights, forecasts or ranges up to it", {
  set.seed(8)
  time <- sort(sample(80, 140, replace = TRUE))
  label_end <- time + rpois(140, 3)
  for (make in moving_fits) {
    for (family in c("gaussian", "tweedie")) {
      past <- lapply(stream(140, 0.1), if (family == "gaussian") identity else exp)
      weights <- runif(140)
      record <- function() {
        fit <- make(
          past$z, past$y, weights = weights, time = time, label_end = label_end, family = family
        )
        cbind(coef(fit), predict(fit, interval = "prediction"), predict(fit, type = "quantile"))
      }
      before <- record()
      past$y[label_end >= 55] <- 50 * rexp(sum(label_end >= 55))
      past$z[time > 55, ] <- sample(c(NA, 1:30), 4 * sum(time > 55), replace = TRUE)
      weights[label_end >= 55] <- 10
      after <- record()
      expect_equal(after[time <= 55, ], before[time <= 55, ], tolerance = 1e-12)
      expect_gt(max(abs(after - before)[time > 60, ], na.rm = TRUE), 1)
    }
  }
})

test_that("adaptive ranges keep their coverage as the errors drift", {
  set.seed(9)
  rows <- 3000
  y <- 10 * seq_len(rows) / rows + exp(3 * seq_len(rows) / rows) * rt(rows, 3)
  z <- matrix(rnorm(2 * rows), rows)
  for (timing in list(list(), list(horizon = 5), list(time = rep(1:300, each = 10)))) {
    fit <- do.call(stack_predictions, c(list(z, y, combine_online()), timing))
    band <- predict(fit, interval = "prediction", level = 0.9)
    inside <- y >= band[, "lwr"] & y <= band[, "upr"]
    expect_lt(max(abs(tapply(inside, rep(1:3, each = 1000), mean) - 0.9)), 0.025)
    expect_false(any(apply(predict(fit, type = "quantile", probs = 1:19 / 20), 1L, is.unsorted)))
  }
})
