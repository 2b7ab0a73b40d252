test_that("held-out values are lm's, alone and from shared blocks", {
  set.seed(1)
  for (rows in c(80, 600)) {
    d <- messy_linear_data(rows)
    d$w[c(2, 11)] <- 0
    expected <- plain_level_one(d$x, d$y, d$fold, plain_least_squares, d$w)
    actual <- held_out(d$x, d$y, learn_linear(), d$fold, weights = d$w)
    expect_equal(actual[d$w > 0, ], expected[d$w > 0, ], tolerance = 1e-10)
  }
})

test_that("without an intercept, a constant column and a full set of levels stand in for it", {
  set.seed(2)
  for (rows in c(50, 500)) {
    d <- data.frame(a = rnorm(rows, 5), one = 1, f = gl(5, rows / 5), y = rnorm(rows, 3))
    for (columns in list("a", c("a", "one"), c("a", "f"))) {
      expected <- fitted(lm(reformulate(columns, "y", intercept = FALSE), d))
      actual <- fitted_candidates(d[columns], d$y, learn_linear(intercept = FALSE))
      expect_equal(drop(actual), unname(expected))
    }
  }
})

test_that("leave-one-out agrees with refits, by leverages and when a row has a level to itself", {
  set.seed(3)
  d <- messy_linear_data(300)
  for (x in list(d$x[c("a", "b", "g")], d$x)) {
    rows <- c(1:8, 150, 300)
    expected <- vapply(rows, function(i) {
      features <- function(new) plain_features(x[-i, ], new, d$w[-i])
      plain_least_squares(features(x[-i, ]), d$y[-i], d$w[-i], features(x[i, ]))
    }, 0)
    expect_equal(held_out(x, d$y, learn_linear(), folds_loo(), weights = d$w)[rows, ], expected)
  }
})

test_that("shared blocks serve repeats and overlapping training sets", {
  set.seed(4)
  d <- messy_linear_data(600)
  refit <- function(train, test) {
    features <- function(rows) plain_features(d$x[train, ], d$x[rows, ], rep(1, length(train)))
    drop(plain_least_squares(features(train), d$y[train], rep(1, length(train)), features(test)))
  }
  test <- unname(split(101:600, rep(1:5, each = 100)))
  train <- lapply(test, function(rows) max(rows[1L] - 250, 1):(rows[1L] - 8))
  actual <- held_out(d$x, d$y, learn_linear(), folds_manual(train, test))
  expect_equal(actual[101:600, ], unlist(Map(refit, train, test)))

  test <- unname(c(split(1:600, d$fold), split(1:600, sample(d$fold))))
  train <- lapply(test, function(rows) setdiff(1:600, rows))
  expected <- tapply(unlist(Map(refit, train, test)), unlist(test), mean)
  expect_equal(
    drop(held_out(d$x, d$y, learn_linear(), folds_manual(train, test))), c(unname(expected))
  )
})

test_that("logistic and multinomial fits are the maximum likelihood ones", {
  set.seed(5)
  x <- random_matrix(300, 5, 0.5)
  w <- sample(3, 300, TRUE)
  y <- random_classes(x, 2)
  expected <- fitted(glm(y ~ x, family = binomial, weights = w))
  expect_equal(
    drop(fitted_candidates(x, y, learn_linear(), weights = w)), unname(expected), tolerance = 1e-6
  )

  y <- random_classes(x, 4)
  p <- fitted_candidates(x, y, learn_linear(), weights = w)[, 1L, ]
  score <- crossprod(cbind(1, x), w * (outer(as.integer(y), 1:4, "==") - p)) / sum(w)
  expect_lt(max(abs(score)), 1e-6)
})

test_that("separable classes, and a class that a fold never sees, give probabilities", {
  set.seed(6)
  x <- random_matrix(60, 3)
  x[, 1L] <- x[, 1L] + 3 * sign(x[, 1L])
  y <- factor(x[, 1L] > 0)
  fold <- rep_len(1:3, 60)
  z <- held_out(x, y, linear_learners(), fold)
  expect_true(all(z >= 0 & z <= 1))
  expect_equal(z[, 1L] > 0.5, y == "TRUE")

  z <- held_out(x, factor(replace(2 * (y == "TRUE"), 1L, 1)), linear_learners(), fold)
  expect_equal(apply(z, 1:2, sum), matrix(1, 60, ncol(z)))
  expect_lt(max(z[fold == 1L, , 2L]), 1e-10)
})

test_that("nearly separable classes reach the optimum, whatever the weights", {
  set.seed(14)
  x <- random_matrix(800, 10, 0.5)
  y <- cut(rank(x[, 1L] + x[, 2L] + rnorm(800, sd = 0.02)), 8)
  for (w in list(rep(1, 800), exp(rnorm(800, sd = 3)))) {
    fit <- stackreg(
      x, y, learners = learn_linear(), folds = 2, weights = w, combiner = combine_best()
    )
    residuals <- w / sum(w) * (outer(y, levels(y), "==") - predict(fit, x))
    spread <- sqrt(diag(cov.wt(x, w, method = "ML")$cov))
    penalty <- 1e-6 / 800 * spread * coef(as_linear(fit))[-1L, ]
    expect_lt(max(abs(crossprod(x, residuals) / spread - penalty)), 1e-8)
  }
})

test_that("shifts, scales and the size of the weights change nothing", {
  set.seed(7)
  for (rows in c(60, 500)) {
    d <- messy_linear_data(rows)
    z <- held_out(d$x, d$y, linear_learners(), d$fold, weights = d$w)
    moved <- transform(d$x, a = a * 1e-9, b = b + 1e9, c = c * 1e9)
    expect_equal(
      held_out(moved, d$y + 1e9, linear_learners(), d$fold, weights = d$w) - 1e9, z,
      tolerance = 1e-6
    )
    expect_equal(
      held_out(d$x, d$y * 1e-9, linear_learners(), d$fold, weights = d$w * 1e9) * 1e9, z,
      tolerance = 1e-7
    )
  }
})

test_that("nothing else in a row's fold reaches its held-out values, even by rounding", {
  set.seed(8)
  for (rows in c(60, 500)) {
    d <- messy_linear_data(rows)
    others <- which(d$fold == 1L)[-1L]
    x <- d$x
    x$b[others] <- c(NA, 1e6 * rnorm(length(others) - 1L))
    x$f <- factor(replace(as.character(x$f), others[1:3], "aa"))
    for (y in list(d$y, factor(d$y > 7), cut(rank(d$y), 3))) {
      first_row <- function(x, y) {
        z <- held_out(
          x, y, list(learn_linear(), learn_subsets(1:8), learn_ridge(), learn_lasso()), d$fold
        )
        z[slice.index(z, 1L) == 1L]
      }
      expect_identical(first_row(x, replace(y, d$fold == 1L, y[2L])), first_row(d$x, y))
    }
  }
})

test_that("degenerate data work", {
  set.seed(9)
  x <- data.frame(a = rnorm(12), same = 2, none = NA_real_)
  x$copy <- x$a
  expect_true(all(held_out(x, rep(0.1, 12), linear_learners(), 3) == 0.1))
  y <- rnorm(12)
  expect_equal(drop(fitted_candidates(x, y, learn_linear())), unname(fitted(lm(y ~ x$a))))
  expect_equal(unique(c(fitted_candidates(x[2:3], y, linear_learners()))), mean(y))
  expect_true(all(is.finite(held_out(random_matrix(3, 200), y[1:3], linear_learners(), 3))))
  expect_equal(drop(fitted_candidates(random_matrix(12, 200), y, learn_linear())), y)
})

test_that("with more columns than rows, the first that add something are taken, as in lm()", {
  set.seed(12)
  x <- random_matrix(30, 150)
  y <- rnorm(30)
  w <- rexp(30)
  fold <- rep_len(1:3, 30)
  repeated <- replace(x, col(x) %in% 5:70, x[, 2])
  for (x in list(x, repeated)) {
    expected <- plain_level_one(x, y, fold, plain_least_squares, w)
    expect_equal(held_out(x, y, learn_linear(), fold, weights = w), expected, tolerance = 1e-6)
    classes <- factor(y > 0)
    expect_equal(
      held_out(x, classes, learn_linear(), folds_loo()),
      held_out(x[, !duplicated(t(x))][, 1:29], classes, learn_linear(), folds_loo()),
      tolerance = 1e-4
    )
  }
})

test_that("rare levels past the limit are pooled", {
  set.seed(10)
  f <- factor(c(rep(1:1024, 2), 1025:1100))
  y <- rnorm(length(f))
  actual <- fitted_candidates(data.frame(f), y, learn_linear())
  expect_equal(drop(actual), ave(y, pmin(as.integer(f), 1025L)))
})

test_that("sparse predictors give what dense ones do", {
  skip_if_not_installed("Matrix")
  set.seed(11)
  for (shape in list(c(400, 12), c(40, 300))) {
    x <- random_matrix(shape[1L], shape[2L]) * (runif(prod(shape)) < 0.2)
    x[, 2L] <- 100 + rnorm(shape[1L])
    y <- x[, 1L] + x[, 2L] + rnorm(shape[1L])
    fold <- rep_len(1:4, shape[1L])
    learners <- list(learn_subsets(1:3), learn_ridge(c(1, 100)), learn_lasso())
    for (response in list(y, factor(y > 100))) {
      expect_equal(
        held_out(Matrix::Matrix(x, sparse = TRUE), response, learners, fold),
        held_out(x, response, learners, fold),
        tolerance = 1e-4
      )
    }
  }
})

test_that("the baseline kernels agree with the wide ones", {
  set.seed(12)
  d <- messy_linear_data(400)
  both <- function() {
    lapply(list(d$y, factor(d$y > 7)), function(y) held_out(d$x, y, linear_learners(), d$fold))
  }
  wide <- both()
  use_wide_kernels(FALSE)
  on.exit(use_wide_kernels(TRUE))
  expect_equal(both(), wide, tolerance = 1e-5)
})

test_that("bad arguments and oversized problems are refused", {
  expect_error(learn_linear(intercept = NA), class = "stackreg_error_argument")
  shape <- list(
    rows = 1e5, columns = 2e4, width = 2e4, family = new_family("gaussian"), outputs = 1L
  )
  expect_error(plan_learner(learn_linear(), shape), "learn_ridge", class = "stackreg_error_limit")
  expect_error(plan_learner(learn_subsets(), shape), class = "stackreg_error_limit")
  expect_equal(plan_learner(learn_subsets(1:5, "forward"), shape)$candidates, 5L)
})

test_that("blocks summed slab by slab give the same fit", {
  set.seed(13)
  x <- random_matrix(3e4, 20)
  x[sample(2e4, 500), 1L] <- NA
  x[, 2L] <- sort(x[, 2L])
  y <- x[, 2L] + rnorm(3e4)
  fold <- c(rep(1:2, 1e4), rep(3, 1e4))
  expect_equal(
    held_out(x, y, learn_linear(), fold), plain_level_one(x, y, fold, plain_least_squares)
  )
})
