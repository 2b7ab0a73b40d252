test_that("the elastic net is glmnet's", {
  skip_if_not_installed("glmnet")
  set.seed(1)
  lambda <- c(0.5, 0.1, 0.02)
  variants <- list(list(), list(alpha = 0.4, standardize = FALSE), list(intercept = FALSE))
  for (shape in list(c(60, 10), c(400, 10), c(50, 400))) {
    x <- 3 * random_matrix(shape[1L], shape[2L], 0.4) + 1
    y <- x[, 1L] - x[, 2L] + 2 * rnorm(shape[1L])
    w <- rexp(shape[1L])
    fold <- rep_len(1:4, shape[1L])
    for (settings in variants) {
      peer <- function(x, y, w, new) {
        fit <- do.call(converged_glmnet, c(list(x, y, weights = w, lambda = lambda), settings))
        predict(fit, new)
      }
      learner <- do.call(learn_lasso, c(list(lambda = lambda), settings))
      expect_equal(
        held_out(x, y, learner, fold, weights = w), plain_level_one(x, y, fold, peer, w),
        tolerance = 1e-3
      )
    }
  }
})

test_that("the logistic and multinomial forms are glmnet's", {
  skip_if_not_installed("glmnet")
  set.seed(2)
  lambda <- c(0.1, 0.01)
  for (alpha in c(1, 0.5)) {
    expect_glmnet_classes(function(w) learn_lasso(alpha, lambda), alpha = alpha, lambda = lambda)
  }
})

test_that("the optimality conditions hold on nearly collinear and copied columns", {
  set.seed(3)
  x <- random_matrix(100, 30, 0.9999)
  x[, 30L] <- x[, 1L]
  y <- 100 * (x[, 1L] - x[, 2L]) + x[, 3L] + rnorm(100, sd = 0.1)
  standardised <- scale(x) * sqrt(100 / 99)
  for (lambda in c(1e-2, 1e-4, 1e-5)) {
    fit <- stackreg(x, y, learners = learn_lasso(lambda = lambda), combiner = combine_best())
    pull <- drop(crossprod(standardised, y - predict(fit, x))) / 100
    slopes <- coef(as_linear(fit))[colnames(x)]
    expect_lt(max(abs(pull)), lambda * 1.01)
    expect_equal(pull[slopes != 0], lambda * sign(slopes[slopes != 0]), tolerance = 0.01)
  }
})

test_that("a working set too large for cross-products reaches the optimum too", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("glmnet")
  set.seed(5)
  x <- Matrix::rsparsematrix(1200, 2500, nnz = 3e4)
  y <- as.vector(x[, 1:300] %*% rnorm(300)) + rnorm(1200)
  lambda <- 0.2 * 0.85^(1:20)
  peer <- converged_glmnet(x, y, lambda = lambda)
  expect_gt(max(peer$df), 700)
  expect_equal(
    fitted_candidates(x, y, learn_lasso(lambda = lambda)), unname(predict(peer, x)),
    tolerance = 5e-3
  )
})

test_that("the default path is relative to the penalty at which the first feature enters", {
  x <- as.matrix(mtcars[-1])
  y <- mtcars$mpg
  largest <- max(abs(cor(x, y))) * sqrt(mean((y - mean(y))^2))
  expect_equal(
    fitted_candidates(x, y, learn_lasso(steps = 4)),
    fitted_candidates(x, y, learn_lasso(lambda = largest * 10^-(1:4))),
    tolerance = 1e-6
  )
})

test_that("the ends are the mean and least squares", {
  z <- fitted_candidates(mtcars[-1], mtcars$mpg, learn_lasso(lambda = c(0, 100)))
  expect_equal(z, unname(cbind(fitted(lm(mpg ~ ., mtcars)), mean(mtcars$mpg))), tolerance = 1e-6)
})

test_that("a sparse matrix too large to be made dense is fitted", {
  skip_if_not_installed("Matrix")
  set.seed(4)
  rows <- 2e4
  x <- Matrix::sparseMatrix(
    c(sample(rows, 4e4, TRUE), 1:2000), c(sample(2:5e4, 4e4, TRUE), rep(1, 2000)),
    x = 1, dims = c(rows, 5e4)
  )
  y <- 5 * x[, 1L] + rnorm(rows)
  fit <- stackreg(x, y, learners = learn_lasso(lambda = c(0.5, 0.05)), folds = 3)
  expect_equal(predict(fit, x[c(1, rows), ]), c(5, 0), tolerance = 0.05, ignore_attr = TRUE)
})

test_that("bad arguments are named", {
  expect_error(learn_lasso(2), "alpha", class = "stackreg_error_argument")
  expect_error(learn_lasso(lambda = 1, steps = 3), "steps", class = "stackreg_error_argument")
})
