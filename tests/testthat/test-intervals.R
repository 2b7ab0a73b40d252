margin_of <- function(held, level, combiner = combine_nnls()) {
  prediction_margin(list(held = held, combiner = combiner), level)
}

test_that("the margin is the conformal quantile of cross-fitted residuals", {
  set.seed(1)
  problem <- forecast_problem(49, 6)
  held <- as_held(problem$z, problem$y)
  residuals <- unlist(lapply(1:5, function(k) {
    out <- held$fold == k
    problem$y[out] - problem$z[out, ] %*% exhaustive_search(problem$z[!out, ], problem$y[!out])$x
  }))
  expect_equal(margin_of(held, 0.9), sort(abs(residuals))[45L])
  expect_equal(margin_of(held, 0.98), max(abs(residuals)))
  expect_warning(
    expect_identical(margin_of(held, 0.99), Inf), "above 0.98",
    class = "stackreg_warning"
  )
})

test_that("intervals cover even when the weights overfit", {
  set.seed(2)
  covered <- replicate(60L, {
    problem <- forecast_problem(600, 60, own_error = 2)
    held <- as_held(problem$z[1:100, ], problem$y[1:100], folds = 10L)
    errors <- abs(problem$y - problem$z %*% fit_combiner(combine_nnls(), held)$weights)
    c(
      mean(errors[-(1:100)] <= margin_of(held, 0.9)),
      mean(errors[-(1:100)] <= quantile(errors[1:100], 0.9))
    )
  })
  expect_lt(abs(mean(covered[1L, ]) - 0.9), 0.02)
  expect_lt(mean(covered[2L, ]), 0.85)
})

test_that("case weights, groups and time shape the quantile", {
  held <- as_held(matrix(0, 100, 1), 1:100)
  margin <- function(level, ...) {
    margin_of(utils::modifyList(held, list(...)), level, combine_mean())
  }
  expect_equal(margin(0.5), 51)
  expect_equal(margin(0.5, weights = rep(c(1e-9, 1), each = 50)), 76)
  expect_equal(margin(0.5, group = rep(1:5, 20)), 60)
  expect_equal(margin(0.5, time = 1:100, fold = rep(1:5, each = 20)), 61)
})

test_that("a thinned table errs a little on the wide side", {
  held <- as_held(matrix(0, 19999, 1), 1:19999)
  fit <- list(calibration = tabulate_margins(held$z, held))
  expect_lte(length(fit$calibration$margin), 1001L)
  for (level in c(0.5, 0.9, 0.999)) {
    expect_true((prediction_margin(fit, level) - 20000 * level) %in% 0:30)
  }
  fit$calibration$margin[1L] <- NA
  expect_error(prediction_margin(fit, 0.9), class = "stackreg_error_damaged")
})
