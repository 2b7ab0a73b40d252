# Each row's weights from scratch, on the last outcomes that had matured.
plain_rolling <- function(z, y, combiner, window, time = seq_along(y), label_end = time,
                          weights = NULL, min_rows = window) {
  t(vapply(time, function(now) {
    rows <- which(label_end < now & !is.na(y))
    if (length(rows) < min_rows) {
      return(rep(NA_real_, ncol(z)))
    }
    rows <- tail(rows[order(label_end[rows])], window)
    fitted_weights(combiner, z[rows, , drop = FALSE], y[rows], weights[rows])
  }, numeric(ncol(z))))
}

test_that("rolling weights equal those fitted afresh on matured outcomes", {
  set.seed(1)
  past <- forecast_problem(150, 4)
  past$y[c(40, 41, 150)] <- NA
  time <- as.Date("2020-01-01") + sample(60, 150, TRUE)
  label_end <- time + sample(0:6, 150, TRUE)
  weights <- rexp(150)
  combiners <- list(
    combine_nnls(), combine_simplex(), combine_ols(), combine_ols(2), combine_best(),
    combine_mean(), combine_mean(2), combine_mean(within = 0.5, at_least = 1)
  )
  for (combiner in combiners) {
    for (window in c(25, Inf)) {
      fit <- stack_predictions(
        past$z, past$y, combiner, weights, window, time, label_end,
        min_rows = 10
      )
      expected <- plain_rolling(past$z, past$y, combiner, window, time, label_end, weights, 10)
      expect_equal(unname(coef(fit)), expected, tolerance = 1e-10)
      expect_equal(fitted(fit), rowSums(expected * past$z))
    }
  }
  fit <- stack_predictions(past$z, past$y, window = 30, horizon = 3)
  expect_equal(unname(coef(fit)), plain_rolling(past$z, past$y, combine_nnls(), 30, 1:150, 3:152))
  expect_equal(
    unname(coef(fit, latest = TRUE)), coef(solve_nnls(past$z[120:149, ], past$y[120:149]))
  )
  expect_output(print(fit), "last 30 matured.*out of sample")
})

test_that("shifts, scales, outliers, flat stretches and short windows leave no trace", {
  set.seed(2)
  past <- forecast_problem(200, 4)
  past$z[30L, 2L] <- 1e12
  past$z[100:140, ] <- past$y[100:140] <- 3
  weights <- replace(rep(1, 200), 60L, 1e15)
  for (combiner in list(combine_nnls(), combine_simplex())) {
    for (units in list(c(1e9, 1), c(0, 1e-9), c(0, 1))) {
      z <- past$z * units[2L] + units[1L]
      y <- past$y * units[2L] + units[1L]
      path <- unname(coef(stack_predictions(z, y, combiner, weights, window = 15)))
      unique <- -c(105:150)
      expect_equal(
        path[unique, ], plain_rolling(z, y, combiner, 15, weights = weights)[unique, ],
        tolerance = 1e-6
      )
      expect_equal(rowSums(path[120:140, ]), rep(1, 21))
    }
  }
  for (combiner in list(combine_ols(), combine_best())) {
    for (window in c(2, 15)) {
      expect_equal(
        unname(coef(stack_predictions(past$z, past$y, combiner, weights, window))),
        plain_rolling(past$z, past$y, combiner, window, weights = weights),
        tolerance = 1e-6
      )
    }
  }
  short <- coef(stack_predictions(past$z, past$y, window = 1))
  expect_equal(rowSums(short[-1L, ] * past$z[-200L, ]), pmax(past$y[-200L], 0), tolerance = 0.05)
})

test_that("nothing that was unknown at a time changes the weights up to it", {
  set.seed(3)
  for (trial in 1:12) {
    past <- forecast_problem(120, 4)
    gaps <- function(z) replace(z, runif(length(z)) < 0.15 * (trial %% 2), NA)
    z <- gaps(past$z)
    time <- sample(80, 120, TRUE)
    label_end <- time + sample(0:8, 120, TRUE)
    now <- sample(45:70, 1L)
    other <- forecast_problem(120, 4)
    changed_z <- z
    changed_z[time > now, ] <- 100 * gaps(other$z)[time > now, ]
    changed_y <- ifelse(label_end < now, past$y, gaps(other$y))
    combiner <- list(combine_nnls(), combine_simplex(), combine_best())[[trial %% 3 + 1]]
    window <- if (trial > 6) Inf else 25
    paths <- lapply(list(list(z, past$y), list(changed_z, changed_y)), function(data) {
      coef(stack_predictions(data[[1L]], data[[2L]], combiner, NULL, window, time, label_end))
    })
    expect_identical(paths[[1L]][time <= now, ], paths[[2L]][time <= now, ])
    expect_false(identical(paths[[1L]], paths[[2L]]) || all(is.na(paths[[1L]][time <= now, ])))
  }
})

test_that("an absent forecaster gets no weight, and a late one earns it", {
  set.seed(4)
  past <- forecast_problem(400, 3, own_error = 1)
  past$z[, 3L] <- c(rep(NA, 200), past$y[201:400] + rnorm(200, sd = 0.1))
  past$z[390L, 3L] <- past$z[395L, ] <- NA
  fit <- stack_predictions(past$z, past$y, window = 100)
  expect_true(all(coef(fit)[c(101:205, 390L), 3L] == 0))
  expect_gt(min(coef(fit)[260:389, 3L]), 0.8)
  expect_equal(sum(coef(fit)[390L, ]), 1, tolerance = 0.2)
  expect_identical(which(is.na(fitted(fit))), c(1:100, 395L))
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(fit), fit)
})

test_that("class probabilities roll", {
  set.seed(5)
  held <- class_problem(60, 2, 3L)
  cube <- aperm(array(held$z, c(60, 3, 2)), c(1, 3, 2))
  for (combiner in list(combine_nnls(), combine_logloss())) {
    fit <- stack_predictions(cube, factor(max.col(held$y)), combiner, window = 40)
    blend <- fit_combiner(combiner, held_rows(held, 20:59))
    expect_equal(unname(coef(fit)[60L, ]), blend$weights)
    expect_equal(unname(fitted(fit)[60L, ]), blend_values(blend, held)[60L, ])
  }
})

test_that("bad times are named", {
  z <- cbind(1:5, 5:1)
  roll <- function(...) stack_predictions(z, 1:5, ...)
  expect_error(
    roll(window = 2, time = c(1:4, NA)), "missing in row 5",
    class = "stackreg_error_folds"
  )
  expect_error(roll(window = 2, label_end = 0:4), "row 1 ends", class = "stackreg_error_folds")
  expect_error(roll(window = 9), "the most is 4", class = "stackreg_error_folds")
  expect_error(roll(window = 2, label_end = 1:5, horizon = 2), "not both", class = "stackreg_error")
})
