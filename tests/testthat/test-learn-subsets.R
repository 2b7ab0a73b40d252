leaps_subsets <- function(sizes, method, intercept = TRUE) {
  function(x, y, w, new) {
    colnames(x) <- colnames(new) <- paste0("x", seq_len(ncol(x)))
    found <- leaps::regsubsets(x, y, w, nvmax = max(sizes), method = method, intercept = intercept)
    new <- cbind(`(Intercept)` = 1, new)
    vapply(coef(found, sizes), function(b) drop(new[, names(b), drop = FALSE] %*% b), new[, 1L])
  }
}

test_that("subsets are those of leaps", {
  skip_if_not_installed("leaps")
  set.seed(1)
  for (rows in c(60, 400)) {
    x <- random_matrix(rows, 15, 0.6) + 1
    y <- drop(x %*% rnorm(15, sd = 0.3)) + rnorm(rows)
    w <- rexp(rows)
    fold <- rep_len(1:5, rows)
    for (direction in c("backward", "forward")) {
      for (intercept in c(TRUE, FALSE)) {
        expect_equal(
          held_out(x, y, learn_subsets(1:15, direction, intercept), fold, weights = w),
          plain_level_one(x, y, fold, leaps_subsets(1:15, direction, intercept), w)
        )
      }
    }
  }
})

test_that("with more columns than rows, selection is forward", {
  set.seed(2)
  x <- random_matrix(30, 200)
  y <- x[, 150] - x[, 7] + rnorm(30)
  chosen <- integer()
  for (k in 1:4) {
    rss <- vapply(1:200, function(j) sum(lm.fit(cbind(1, x[, c(chosen, j)]), y)$residuals^2), 0)
    chosen <- c(chosen, which.min(rss))
  }
  expected <- vapply(1:4, function(k) unname(fitted(lm(y ~ x[, chosen[1:k]]))), y)
  expect_equal(fitted_candidates(x, y, learn_subsets(1:4)), expected)
})

test_that("sizes may come in any order, be zero, or exceed the features", {
  z <- fitted_candidates(mtcars[-1], mtcars$mpg, learn_subsets(c(99, 0, 1)))
  expected <- cbind(fitted(lm(mpg ~ ., mtcars)), mean(mtcars$mpg), fitted(lm(mpg ~ wt, mtcars)))
  expect_equal(z, unname(expected))
})

test_that("a copied column does not count towards a size", {
  x <- cbind(mtcars[-1], again = mtcars$wt)
  for (direction in c("backward", "forward")) {
    learner <- learn_subsets(1:10, direction)
    expect_equal(
      fitted_candidates(x, mtcars$mpg, learner), fitted_candidates(x[1:10], mtcars$mpg, learner)
    )
  }
})

test_that("a subset of classes is fitted by logistic regression", {
  set.seed(3)
  x <- random_matrix(300, 6)
  y <- factor(rbinom(300, 1, plogis(2 * x[, 4] - x[, 2])))
  expected <- lapply(list(c(2, 4), 4, 1:6), function(j) fitted(glm(y ~ x[, j], family = binomial)))
  expect_equal(
    fitted_candidates(x, y, learn_subsets(c(2, 1, 6))), unname(do.call(cbind, expected)),
    tolerance = 1e-4
  )
})

test_that("the default sizes reach the full model, unless features outnumber rows", {
  expect_equal(default_sizes(list(rows = 60, columns = 40, width = 40)), 1:40)
  expect_equal(default_sizes(list(rows = 500, columns = 55, width = 55)), c(1:40, 50, 62))
  expect_equal(default_sizes(list(rows = 30, columns = 500, width = 500)), 1:15)
  expect_error(learn_subsets(1.5), "sizes", class = "stackreg_error_argument")
  expect_error(learn_subsets(direction = "both"), "direction", class = "stackreg_error_argument")
})

test_that("backward deletion from hundreds of features drops the one with the least t value", {
  set.seed(4)
  x <- random_matrix(700, 530)
  y <- rnorm(700)
  inverse <- solve(crossprod(scale(x, scale = FALSE)))
  weakest <- which.min(drop(inverse %*% crossprod(x, y - mean(y)))^2 / diag(inverse))
  expected <- lm.fit(cbind(1, x[, -weakest]), y)$fitted.values
  expect_equal(drop(fitted_candidates(x, y, learn_subsets(529, "backward"))), expected)
})
