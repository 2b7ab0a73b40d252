both_methods <- c("lawson-hanson", "projected-gradient")

awkward_problem <- function() {
  rows <- sample(1:9, 1L)
  columns <- sample(1:6, 1L)
  a <- matrix(rnorm(rows * columns, sample(c(0, 3), 1L)), rows)
  if (runif(1L) < 0.3) a <- round(a)
  last <- switch(sample(6L, 1L),
    a[, 1L],
    -a[, 1L],
    0,
    2,
    rowSums(a),
    a[, 1L] + 1e-7 * rnorm(rows)
  )
  a <- cbind(a, last)[, sample(columns + 1L), drop = FALSE]
  b <- switch(sample(4L, 1L),
    rnorm(rows),
    rnorm(rows, 3),
    a %*% runif(ncol(a)),
    rep(1, rows)
  )
  list(a = unname(a), b = drop(b))
}

test_that("the worked case gives (0, 8/13)", {
  for (method in both_methods) {
    fit <- solve_nnls(cbind(f1 = c(1, 1), f2 = c(3, 2)), c(2, 1), method)
    expect_equal(coef(fit), c(f1 = 0, f2 = 8 / 13))
    expect_equal(fit$residual_norm^2, 1 / 13)
    expect_lt(fit$kkt_violation, 1e-14)
    expect_gt(fit$iterations, 0L)
  }
  expect_output(print(fit), "solved in .*1 of 2 coefficients")
})

test_that("awkward small problems agree with exhaustive search", {
  set.seed(1)
  worst <- replicate(150L, {
    problem <- awkward_problem()
    best <- exhaustive_search(problem$a, problem$b)$loss
    vapply(both_methods, function(method) {
      fit <- solve_nnls(problem$a, problem$b, method)
      loss <- sum((problem$b - problem$a %*% fit$x)^2)
      if (!fit$converged || any(fit$x < 0)) {
        Inf
      } else {
        max(loss - best, abs(fit$residual_norm^2 - loss))
      }
    }, 0)
  })
  expect_lt(max(worst), 1e-7)
})

test_that("tall and wide problems meet the optimality conditions", {
  set.seed(2)
  for (shape in list(c(3000, 120), c(33000, 12), c(60, 80), c(20, 400))) {
    problem <- forecast_problem(shape[1L], shape[2L])
    for (method in both_methods) {
      x <- coef(solve_nnls(problem$z, problem$y, method))
      slope <- crossprod(problem$z, problem$y - problem$z %*% x) / shape[1L]
      expect_lt(max(slope, abs(slope[x > 0])), 1e-12)
      expect_gte(min(x), 0)
    }
  }
})

test_that("extreme scales give the same solution in the new units", {
  set.seed(3)
  problem <- forecast_problem(40, 6)
  plain <- solve_nnls(problem$z, problem$y)
  units <- 10^c(160, -160, 0, 100, -100, 9)
  for (method in both_methods) {
    for (scale in c(1e160, 1e-160)) {
      fit <- solve_nnls(problem$z * scale, problem$y * scale, method)
      expect_equal(fit$x, plain$x, tolerance = 1e-12)
      expect_equal(fit$residual_norm / scale, plain$residual_norm)
    }
    fit <- solve_nnls(problem$z * rep(units, each = 40), problem$y, method)
    expect_equal(fit$x * units, plain$x, tolerance = 1e-12)
  }
})

test_that("a shift of 1e9 loses no digits", {
  set.seed(4)
  for (trial in 1:5) {
    problem <- lapply(forecast_problem(30, 6), function(values) values + 1e9 - 1e9)
    # So large a shift forces the weights to sum to one, which frees the residuals' mean.
    centred <- exhaustive_simplex(scale(problem$z, scale = FALSE), problem$y - mean(problem$y))
    for (method in both_methods) {
      fit <- solve_nnls(problem$z + 1e9, problem$y + 1e9, method)
      expect_equal(fit$x, centred$x, tolerance = 1e-8)
      expect_equal(fit$residual_norm^2, centred$loss, tolerance = 1e-8)
      only_a <- solve_nnls(problem$z + 1e9, problem$y, method)
      expect_true(only_a$converged)
      expect_identical(which(only_a$x > 0), which.max(cov(problem$z, problem$y)))
    }
  }
})

test_that("columns that differ in the ninth digit are told apart", {
  set.seed(5)
  common <- rnorm(50)
  detail <- rnorm(50)
  for (method in both_methods) {
    a <- unname(cbind(common, common + 1e-9 * detail))
    expect_equal(coef(solve_nnls(a, a %*% c(0.3, 0.7), method)), c(0.3, 0.7), tolerance = 1e-5)
    opposed <- solve_nnls(unname(cbind(common, 1e-9 * detail - common)), detail, method)
    expect_equal(opposed$x, c(1e9, 1e9), tolerance = 1e-5)
    expect_lt(opposed$residual_norm, 1e-4)
  }
})

test_that("a solution past the range of doubles is not called a success", {
  expect_warning(
    fit <- solve_nnls(c(1e-200, 2e-200), c(1e200, 2e200)),
    class = "stackreg_warning_solver"
  )
  expect_false(fit$converged)
})

test_that("bad input is named", {
  a <- cbind(u = 1:3, v = c(1, NA, 2))
  expect_error(solve_nnls(a, 1:3), "NA in row 2 of column `v`", class = "stackreg_error_data")
  expect_error(solve_nnls(1:3, c(1, 2, Inf)), "`b` has Inf in row 3", class = "stackreg_error_data")
  expect_error(solve_nnls(a, 1:2), "3 numbers", class = "stackreg_error_argument")
  expect_error(solve_nnls(iris, 1:150), "`Species`", class = "stackreg_error_data")
  expect_error(solve_nnls(matrix(0, 0, 2), numeric()), class = "stackreg_error_argument")
  expect_error(solve_nnls(1:3, 1:3, "newton"), "`method`", class = "stackreg_error_argument")
  expect_error(solve_nnls(matrix(1, 1, 10001), 1, "projected"), class = "stackreg_error_limit")
})
