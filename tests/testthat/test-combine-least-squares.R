test_that("case weights act as copies of rows, at any scale", {
  set.seed(1)
  problem <- forecast_problem(30, 6)
  copies <- sample(3L, 30, TRUE)
  rows <- rep(1:30, copies)
  for (combiner in list(combine_nnls(), combine_simplex(), combine_ols())) {
    expected <- fitted_weights(combiner, problem$z[rows, ], problem$y[rows])
    for (scale in c(1, 1e-40, 1e40)) {
      expect_equal(fitted_weights(combiner, problem$z, problem$y, scale * copies), expected)
    }
    expect_equal(fitted_weights(combiner, 1e-9 * problem$z, 1e-9 * problem$y, 1 * copies), expected)
  }
})

test_that("the simplex agrees with exhaustive search, with duplicates and shifts", {
  set.seed(2)
  excess <- replicate(40L, {
    problem <- forecast_problem(sample(2:20, 1L), 5)
    z <- cbind(problem$z * rep(runif(5, 0.5, 1.5), each = nrow(problem$z)), problem$z[, c(1, 1)])
    shift <- sample(c(0, 1e9), 1L)
    z <- z + shift - shift
    y <- problem$y + shift - shift
    weights <- fitted_weights(combine_simplex(), z + shift, y + shift)
    c(
      sum((y - z %*% weights)^2) - exhaustive_simplex(z, y)$loss, abs(sum(weights) - 1),
      -min(weights)
    )
  })
  expect_lt(max(excess), 1e-10)
})

test_that("the simplex is not rescaled NNLS", {
  z <- cbind(c(2, 4, 6), c(1.2, 1.8, 3.1))
  expect_equal(fitted_weights(combine_nnls(), z, 1:3), c(0.5, 0))
  expect_equal(fitted_weights(combine_simplex(), z, 1:3), c(0, 1))
})

test_that("all weights are zero when no candidate beats zero", {
  held <- as_held(cbind(-(1:4), c(-1, 0, 0, 0)), 1:4)
  blend <- fit_combiner(combine_nnls(), held)
  expect_identical(blend$used, integer())
  expect_identical(blend_values(blend, held), matrix(0, 4, 1))
})

test_that("a constant response is reproduced", {
  for (combiner in list(combine_nnls(), combine_simplex(), combine_ols())) {
    for (value in c(0, 0.1, 1e9)) {
      held <- as_held(matrix(value, 7, 3), rep(value, 7))
      expect_equal(blend_values(fit_combiner(combiner, held), held), held$y, tolerance = 1e-15)
    }
  }
})

test_that("free weights agree with lm.fit() and the ridge formula", {
  set.seed(3)
  problem <- forecast_problem(50, 5)
  z <- cbind(problem$z, problem$z[, 1] + problem$z[, 2], rnorm(50))
  expected <- unname(lm.fit(z, problem$y)$coefficients)
  expect_equal(fitted_weights(combine_ols(), z, problem$y), replace(expected, 6L, 0))
  ridge <- solve(crossprod(z) + 3 * diag(7), crossprod(z, problem$y))
  expect_equal(fitted_weights(combine_ols(3), z, problem$y), drop(ridge))
  wide <- forecast_problem(5, 12)
  expect_equal(drop(wide$z %*% fitted_weights(combine_ols(), wide$z, wide$y)), wide$y)
})

test_that("every combiner gives probabilities for classes", {
  set.seed(4)
  combiners <- list(
    combine_nnls(), combine_simplex(), combine_ols(), combine_best(), combine_mean(2),
    combine_fixed(c(2, -1, 0, 1)), combine_fixed(numeric(4))
  )
  for (classes in c(2L, 4L)) {
    held <- class_problem(60, 4, classes)
    for (combiner in combiners) {
      p <- blend_values(check_blend(fit_combiner(combiner, held), 4L, held$outputs), held)
      expect_true(all(p >= 0 & p <= 1) && (classes == 2L || all(abs(rowSums(p) - 1) < 1e-12)))
    }
  }
})

test_that("a tall problem is solved although its first rows mislead", {
  set.seed(5)
  problem <- forecast_problem(33000, 40)
  problem$z[1:2100, 1:30] <- 0
  problem$z[-(1:2100), 31:40] <- rnorm(309000)
  weights <- rexp(33000)
  x <- fitted_weights(combine_nnls(), problem$z, problem$y, weights)
  slope <- crossprod(problem$z, weights * (problem$y - problem$z %*% x)) / 33000
  expect_lt(max(slope, abs(slope[x > 0])), 1e-12)
})

test_that("candidates at the edge of double precision still get sound weights", {
  set.seed(6)
  y <- rnorm(5)
  expect_identical(fitted_weights(combine_simplex(), matrix(3e-308, 7, 2), numeric(7)), c(1, 0))
  expect_identical(fitted_weights(combine_simplex(), matrix(mean(y) + 1e-15 * rnorm(5)), y), 1)
  expect_identical(fitted_weights(combine_nnls(), cbind(3e-308 * y, 0), 1e9 * y), c(1, 0))
  flat <- cbind(0.4 + 1e-15 * rnorm(5))
  expect_equal(fitted_weights(combine_nnls(), flat, c(0, 1, 0, 1, 0)), 1, tolerance = 1e-12)
})

test_that("columns are placed well although the rows that are glanced at mislead", {
  set.seed(1)
  problem <- forecast_problem(1600, 4)
  glanced <- seq(1, 1600, 101)
  rare <- replace(problem$y, glanced, 0)
  for (unit in c(1, 1e-90, 1e90)) {
    z <- cbind(problem$z, rare * unit)
    expected <- exhaustive_search(cbind(problem$z, rare), problem$y)$x / c(1, 1, 1, 1, unit)
    expect_equal(fitted_weights(combine_nnls(), z, problem$y) / expected, expected / expected)
  }
  weights <- replace(rep(1e-12, 1600), 2:50, 1)
  shifted <- lapply(problem, function(values) values + 1e6 * (weights == 1))
  expect_equal(
    fitted_weights(combine_nnls(), shifted$z, shifted$y, weights),
    exhaustive_search(sqrt(weights) * shifted$z, sqrt(weights) * shifted$y)$x,
    tolerance = 1e-6
  )
})
