named_forecasts <- function(rows, errors) {
  y <- rnorm(rows, 5, 2)
  z <- y + rnorm(rows, sd = 0.3) + matrix(
    rnorm(rows * length(errors), sd = rep(errors, each = rows)), rows
  )
  list(z = `colnames<-`(z, letters[seq_along(errors)]), y = y)
}

test_that("weights are those of the combiner, and columns are matched by name", {
  set.seed(1)
  past <- named_forecasts(80, c(1, 2, 3))
  fit <- stack_predictions(as.data.frame(past$z), c(past$y[-80], NA), weights = rep(1:0, c(78, 2)))
  expect_equal(unname(coef(fit)), exhaustive_search(past$z[1:78, ], past$y[1:78])$x)
  expected <- drop(past$z %*% coef(fit))
  expect_equal(fitted(fit), expected)
  expect_equal(residuals(fit), c(past$y[-80], NA) - expected)
  expect_equal(predict(fit, data.frame(note = "x", past$z[, 3:1])), expected)
  expect_equal(predict(fit, past$z[2L, ]), expected[2L])
  expect_identical(predict(fit, past$z[0L, ]), numeric())
  expect_error(predict(fit, past$z[, 1:2]), "lacks `c`", class = "stackreg_error_data")
  expect_output(print(fit), "3 forecasters: 80 rows, 79 with an outcome.*optimistic.*plain average")
})

test_that("each pattern of missing forecasters gets its own solution", {
  set.seed(2)
  past <- named_forecasts(100, c(1, 1, 1.5, 2, 2, 9))
  patterns <- as.matrix(expand.grid(rep(list(c(TRUE, FALSE)), 6)))
  new <- replace(past$z[1:64, ], !patterns, NA)
  for (combiner in list(combine_nnls(), combine_simplex(), combine_ols(5), combine_mean(2))) {
    expected <- vapply(1:63, function(i) {
      kept <- patterns[i, ]
      sum(new[i, kept] * fitted_weights(combiner, past$z[, kept, drop = FALSE], past$y))
    }, 0)
    fit <- stack_predictions(past$z, past$y, combiner)
    expect_equal(predict(fit, new), c(expected, NA))
    expect_equal(predict(fit, new[2:4, ]), expected[2:4])
  }
  fixed <- stack_predictions(past$z[, 1:3], past$y, combine_fixed(c(0.5, 0.3, 0.2)))
  expect_equal(predict(fixed, data.frame(a = NA, b = 1, c = 2)), 1.4)
})

test_that("a history in which hardly a row is complete still gives the right weights", {
  set.seed(3)
  past <- named_forecasts(3000, c(0.5, rep(1.5, 10), 4))
  past$z[, 3L] <- past$z[, 2L] + rnorm(3000, sd = 0.3)
  gappy <- replace(past$z, runif(36000) < 0.4, NA)
  gappy[1:2400, 12L] <- NA
  seed <- .Random.seed
  weights <- coef(stack_predictions(gappy, past$y))
  expect_identical(.Random.seed, seed)
  expect_lt(sum(complete.cases(gappy)), 6L)
  expect_lt(max(abs(weights - coef(stack_predictions(past$z, past$y)))), 0.04)
  expect_equal(coef(stack_predictions(gappy * 1e-9, past$y * 1e-9)), weights)
  simplex <- function(shift) {
    coef(stack_predictions(gappy + shift, past$y + shift, combine_simplex()))
  }
  expect_equal(simplex(1e9), simplex(0), tolerance = 1e-5)
})

test_that("a forecaster that is rarely seen, a duplicate and a constant do no harm", {
  set.seed(4)
  past <- named_forecasts(60, c(1, 1))
  z <- cbind(past$z, lucky = c(past$y[1:3], rep(NA, 57)), never = NA, copy = past$z[, 1L], flat = 1)
  z[5:9, c("a", "flat")] <- NA
  fit <- stack_predictions(z, past$y)
  expect_identical(unname(coef(fit)[3:4]), c(0, 0))
  expect_equal(
    sum(coef(fit)[c("a", "copy")]), coef(stack_predictions(z[, c("copy", "b")], past$y))[[1L]],
    tolerance = 0.15
  )
  expect_true(all(is.finite(fitted(fit))))
  expect_output(print(fit), "Too few forecasts to judge: `lucky`, `never`")
})

test_that("classes are combined from probabilities, with gaps too", {
  set.seed(5)
  two <- class_problem(2000, 3)
  three <- class_problem(2000, 3, 3L)
  cube <- aperm(array(three$z, c(2000, 3, 3), list(NULL, c("x", "y", "z"), NULL)), c(1, 3, 2))
  classes <- c("x", "y", "z")[max.col(three$y)]
  for (case in list(list(two, two$z, two$y == 1), list(three, cube[, , 3:1], classes))) {
    expected <- fit_combiner(combine_logloss(), case[[1L]])$weights
    expect_equal(unname(coef(stack_predictions(case[[2L]], case[[3L]]))), expected)
    fit <- stack_predictions(replace(case[[2L]], c(1:300, 2201:2500), NA), case[[3L]])
    expect_lt(max(abs(coef(fit) - expected)), 0.1)
    expect_gt(mean(predict(fit, type = "class") == case[[3L]]), 0.6)
  }
  expect_error(
    stack_predictions(two$z + 1, two$y == 1), "probabilities",
    class = "stackreg_error_data"
  )
  expect_error(stack_predictions(two$z, classes), "array", class = "stackreg_error_argument")
})

test_that("gated weights and meta-models combine existing forecasts", {
  set.seed(6)
  past <- named_forecasts(400, c(0.1, 0.1))
  data <- data.frame(side = rep(1:2, 200))
  past$z <- past$z + rnorm(800, sd = 2 * c(data$side == 1, data$side == 2))
  past$z[1:5, 1L] <- NA
  gated <- stack_predictions(past$z, past$y, combine_gated(~side), data = data)
  expect_equal(predict(gated, cbind(past$z, data)), fitted(gated))
  expect_lt(mean(residuals(gated)^2), 0.3 * mean(residuals(stack_predictions(past$z, past$y))^2))
  expect_gt(
    cor(fitted(stack_predictions(past$z, past$y, combine_learner(learn_tree()))), past$y), 0.8
  )
  expect_error(
    stack_predictions(past$z, past$y, combine_gated(~side)), "`data`",
    class = "stackreg_error"
  )
})

test_that("bad input is named", {
  z <- cbind(a = 1:4, b = c(1, Inf, 2, 3))
  expect_error(stack_predictions(z, 1:4), "`b` is Inf in row 2", class = "stackreg_error_data")
  expect_error(
    stack_predictions(z[, 1L], 1:3), "3 values for 4 rows",
    class = "stackreg_error_data"
  )
  expect_error(
    stack_predictions(z[, 1L], rep(NA_real_, 4)), "No row",
    class = "stackreg_error_data"
  )
  expect_error(stack_predictions(z[, 1L], 1:4, weights = -(1:4)), class = "stackreg_error_argument")
})

test_that("the bootstrap's spread is the sampling spread, also under dependence", {
  set.seed(7)
  past <- named_forecasts(300, c(1, 1, 30))
  stability <- bootstrap_weights(stack_predictions(past$z, past$y))
  truth <- sd(replicate(100L, with(named_forecasts(300, c(1, 1, 30)), solve_nnls(z, y)$x[[1L]])))
  expect_equal(stability$sd[1L], truth, tolerance = 0.25)
  expect_true(all(stability$lower <= stability$weight & stability$weight <= stability$upper))
  expect_identical(stability$used[1:2], c(1, 1))
  rows <- rep(1:300, 5)
  panel <- bootstrap_weights(stack_predictions(past$z[rows, ], past$y[rows], time = rows))
  expect_equal(panel$sd[1L], truth, tolerance = 0.25)
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(stability), stability)
  expect_identical(dim(bootstrap_weights(stackreg(mpg ~ ., mtcars, learn_tree(2:3)), 5)), c(2L, 6L))
})

test_that("the family is read from the outcomes, or given", {
  set.seed(20)
  p <- runif(200, 0.1, 0.9)
  z <- plogis(qlogis(p) + matrix(rnorm(600), 200))
  event <- rbinom(200, 1, p)
  expect_equal(coef(stack_predictions(z, event)), coef(stack_predictions(z, event == 1)))
  expect_equal(unname(coef(stack_predictions(3 * z, event))), coef(solve_nnls(3 * z, event)))
  events <- replace(rbinom(200, 9, p), 5, NA)
  expect_equal(
    coef(stack_predictions(z, cbind(events, 9 - events))),
    coef(stack_predictions(z, events / 9, weights = rep(9, 200), family = binomial()))
  )
  expect_identical(predict(stack_predictions(z, p), -z[1, ]), 0)
  expect_lt(predict(stack_predictions(z, p, family = gaussian()), -z[1, ]), 0)
  expect_error(stack_predictions(z - 0.5, event, family = poisson()), "from zero up")
  expect_error(stack_predictions(z, c(NA, 1, -1, event[-(1:3)]), family = poisson()), "row 3")
})

test_that("counts and amounts are combined by their deviance, also with gaps and rolling", {
  set.seed(21)
  mean <- exp(rnorm(300, 1))
  z <- mean * exp(matrix(rnorm(900, sd = c(0.2, 0.4, 1)), 300, byrow = TRUE))
  gaps <- replace(z, sample(900, 150), NA)
  outcomes <- list(poisson = rpois(300, mean), gamma = mean * rgamma(300, 5, 5))
  for (family in names(outcomes)) {
    y <- outcomes[[family]]
    residuals <- list(poisson = poisson(), gamma = Gamma())[[family]]$dev.resids
    deviance <- function(weights) sum(residuals(y, drop(z %*% weights), 1))
    best <- optim(rep(0.3, 3), deviance, method = "L-BFGS-B", lower = 1e-9)$value
    fit <- stack_predictions(z, y, family = family)
    expect_equal(deviance(coef(fit)), best, tolerance = 0.01)
    expect_lt(max(abs(coef(stack_predictions(gaps, y, family = family)) - coef(fit))), 0.15)
    rolling <- stack_predictions(z[1:60, ], y[1:60], window = 50, family = family)
    window <- stack_predictions(z[10:59, ], y[10:59], family = family)
    expect_equal(coef(rolling)[60, ], coef(window))
  }
})
