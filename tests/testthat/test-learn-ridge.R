test_that("held-out values are those of the closed form", {
  set.seed(1)
  lambda <- c(3, 0.01, 200)
  for (rows in c(60, 500)) {
    d <- messy_linear_data(rows)
    for (intercept in c(TRUE, FALSE)) {
      for (standardize in c(TRUE, FALSE)) {
        expect_equal(
          held_out(d$x, d$y, learn_ridge(lambda, intercept, standardize), d$fold, weights = d$w),
          plain_level_one(d$x, d$y, d$fold, plain_ridge(lambda, intercept, standardize), d$w)
        )
      }
    }
  }
})

test_that("the dual form and the Lanczos iteration solve the same problem", {
  set.seed(2)
  lambda <- c(0.1, 30)
  wide <- data.frame(random_matrix(40, 150, 0.5), f = factor(sample(10, 40, TRUE)))
  many_levels <- data.frame(a = rnorm(600), f = factor(sample(200, 600, TRUE)))
  many_numbers <- data.frame(random_matrix(630, 410))
  for (x in list(wide, many_levels, many_numbers)) {
    y <- x[[1L]] + rnorm(nrow(x))
    w <- rexp(nrow(x))
    features <- plain_features(x, x, w)
    expect_equal(
      fitted_candidates(x, y, learn_ridge(lambda), weights = w),
      plain_ridge(lambda)(features, y, w, features),
      tolerance = 1e-7
    )
  }
})

test_that("unstandardised columns of very different sizes all count", {
  set.seed(3)
  x <- random_matrix(50, 3, 0.5)
  y <- rowSums(x) + rnorm(50)
  size <- c(1, 1e9, 1)
  expected <- x %*% solve(crossprod(x) + diag(2 / size^2), crossprod(x, y))
  expect_equal(
    fitted_candidates(x * rep(size, each = 50), y, learn_ridge(2, FALSE, FALSE)), expected
  )
})

test_that("leave-one-out agrees with refits", {
  set.seed(4)
  for (shape in list(c(30, 3), c(280, 3), c(25, 200))) {
    rows <- shape[1L]
    x <- random_matrix(rows, shape[2L], 0.5)
    y <- x[, 1L] + rnorm(rows)
    w <- rexp(rows)
    for (standardize in c(TRUE, FALSE)) {
      expect_equal(
        held_out(x, y, learn_ridge(c(1, 20), TRUE, standardize), folds_loo(), weights = w),
        plain_level_one(x, y, seq_len(rows), plain_ridge(c(1, 20), TRUE, standardize), w)
      )
    }
  }
})

test_that("the default path runs from nearly the mean to least squares on collinear features", {
  set.seed(5)
  x <- random_matrix(100, 10, 1 - 1e-6)
  y <- 1e3 * (x[, 1L] - x[, 2L]) + x[, 3L] + rnorm(100, sd = 0.1)
  z <- fitted_candidates(x, y, learn_ridge())
  expect_lt(sd(z[, 1L]), 0.3 * sd(y))
  expect_equal(z[, 20L], unname(fitted(lm(y ~ x))), tolerance = 1e-3)
})

test_that("a zero penalty on dependent columns gives the least-squares fit", {
  x <- data.frame(wt = mtcars$wt, again = mtcars$wt, cyl = factor(mtcars$cyl))
  expected <- unname(fitted(lm(mpg ~ wt + factor(cyl), mtcars)))
  expect_equal(drop(fitted_candidates(x, mtcars$mpg, learn_ridge(0))), expected)
})

test_that("logistic ridge is glmnet's, with few and with many columns", {
  skip_if_not_installed("glmnet")
  set.seed(6)
  lambda <- c(0.5, 0.01)
  expect_glmnet_classes(function(w) learn_ridge(lambda * sum(w)), alpha = 0, lambda = lambda)
})

test_that("hundreds of nearly collinear features and a tiny penalty give the logistic optimum", {
  set.seed(8)
  x <- random_matrix(1500, 520, 0.9999)
  y <- rbinom(1500, 1, 0.5)
  p <- drop(fitted_candidates(x, factor(y), learn_ridge(1e-6)))
  variance <- p * (1 - p)
  newton_step <- lm.wfit(cbind(1, x), (y - p) / variance, variance)$fitted.values
  expect_lt(max(abs(newton_step)), 0.05)
})

test_that("every level of a large category informs ridge and the lasso", {
  set.seed(7)
  f <- factor(rep(1:3000, each = 3))
  signal <- rnorm(3000, sd = 2)[f]
  y <- signal + rnorm(9000, sd = 0.5)
  fold <- rep_len(1:3, 9000)
  for (learner in list(learn_ridge(), learn_lasso(steps = 5))) {
    expect_lt(min(colMeans((held_out(data.frame(f), y, learner, fold) - signal)^2)), 0.2)
  }
  z <- held_out(data.frame(f), factor(y > 0), learn_ridge(1), fold)
  expect_gt(mean((z > 0.5) == (y > 0)), 0.8)
})

test_that("bad arguments are named", {
  expect_error(learn_ridge(-1), "lambda", class = "stackreg_error_argument")
  expect_error(learn_ridge(standardize = "yes"), "standardize", class = "stackreg_error_argument")
})
