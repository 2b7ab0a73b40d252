# Leave-one-out must give each fold's own fit.

expect_refits <- function(x, y, learners, rows, w = rep(1, length(y)), tolerance = 1e-4) {
  train <- lapply(rows, function(row) seq_along(y)[-row])
  of_rows <- function(folds) {
    z <- held_out(x, y, learners, folds, weights = w, combiner = combine_best())
    matrix(z, length(y))[rows, , drop = FALSE]
  }
  expect_lt(max(abs(of_rows(folds_loo()) - of_rows(folds_manual(train, as.list(rows))))), tolerance)
}

test_that("logistic values are those of glm() without the row", {
  set.seed(1)
  x <- random_matrix(300, 4, 0.5)
  x[1L, ] <- 8 * x[1L, ]
  y <- random_classes(x, 2)
  w <- sample(3, 300, TRUE)
  expected <- vapply(1:20, function(i) {
    b <- glm.fit(cbind(1, x[-i, ]), y[-i], w[-i], family = binomial())$coefficients
    plogis(sum(c(1, x[i, ]) * b))
  }, 0)
  z <- held_out(x, y, learn_linear(), folds_loo(), weights = w)
  expect_lt(max(abs(z[1:20, ] - expected)), 1e-6)
})

test_that("every learner agrees with refits, with gaps, rare levels and weights", {
  set.seed(2)
  for (rows in c(90, 270)) {
    d <- messy_linear_data(rows)
    learners <- list(
      learn_linear(), learn_subsets(1:4), learn_ridge(), learn_lasso(steps = 6),
      without = learn_ridge(c(1, 9), intercept = FALSE),
      mixed = learn_lasso(0.5, c(0.1, 0.003), standardize = FALSE)
    )
    for (classes in 2:3) {
      y <- cut(rank(d$y + 2 * rnorm(rows)), classes)
      expect_refits(d$x, y, learners, 1:12, d$w, 1e-3)
    }
  }
})

test_that("wide and sparse data agree with refits", {
  skip_if_not_installed("Matrix")
  set.seed(3)
  x <- random_matrix(40, 200)
  sparse <- Matrix::Matrix(x * (abs(x) > 1), sparse = TRUE)
  learners <- list(learn_subsets(1:2), learn_ridge(c(1, 30)), learn_lasso(steps = 8))
  for (y in list(x[, 1L] + rnorm(40), random_classes(x, 2), random_classes(x, 3))) {
    expect_refits(x, y, learners, 1:10, tolerance = 2e-3)
    expect_refits(sparse, y, learners, 1:10, tolerance = 2e-3)
  }
})

test_that("the lasso on many levels, which has no cross-products to share, agrees with refits", {
  set.seed(6)
  x <- data.frame(a = rnorm(450), f = gl(150, 3))
  y <- 1e3 + x$a + rnorm(150)[x$f] + rnorm(450)
  expect_refits(x, y, learn_lasso(lambda = c(0.3, 0.1)), 1:10)
})

test_that("a row that alone has a class, an outlier or most of the weight is left out whole", {
  set.seed(4)
  x <- random_matrix(80, 3)
  y <- factor(replace(as.integer(cut(x[, 1L] + 2 * rnorm(80), 2)), 1L, 3L))
  x[2L, 2L] <- 1e12
  learners <- list(learn_linear(), learn_ridge(c(0.1, 10)), learn_lasso(steps = 4))
  expect_refits(x, y, learners, 1:6)
  expect_refits(x, y, learners, 1:6, replace(rep(1, 80), 3L, 1e12), 1e-3)
})

test_that("a row's own class does not reach its values, even where it alone stops separation", {
  set.seed(5)
  x <- random_matrix(200, 3)
  row <- which.min(abs(x[, 1L] - 0.3))
  for (noise in c(1, 0)) {
    y <- x[, 1L] + noise * rnorm(200) > 0
    of_row <- function(y) held_out(x, factor(y), linear_learners(), folds_loo())[row, ]
    expect_identical(of_row(replace(y, row, TRUE)), of_row(replace(y, row, FALSE)))
  }
})

test_that("nor does it where rare levels and separable classes leave the objective nearly flat", {
  set.seed(1)
  x <- matrix(rnorm(600), 150)
  y <- cut(rank(10 * x[, 1L] + rnorm(150)), 5)
  x <- data.frame(x, g = factor(sample(12, 150, TRUE, 1 / (1:12)^2)))
  values <- function(y) {
    held_out(x, y, list(learn_subsets(), learn_lasso()), folds_loo(), combiner = combine_best())
  }
  before <- values(y)
  for (row in c(31, 116)) {
    after <- values(replace(y, row, levels(y)[as.integer(y[row]) %% 5L + 1L]))
    expect_identical(after[row, , ], before[row, , ])
  }
})

test_that("a row's own wild response costs its value no digits", {
  set.seed(6)
  x <- random_matrix(50, 3)
  y <- rnorm(50)
  learners <- list(learn_linear(), learn_ridge(1, standardize = FALSE))
  first <- function(y) held_out(x, y, learners, folds_loo())[1L, ]
  for (wild in c(1e4, 1e9, 1e20)) {
    expect_warning(values <- first(replace(y, 1L, wild)), "row 1,")
    expect_equal(values, first(y), tolerance = 1e-9)
  }
})
