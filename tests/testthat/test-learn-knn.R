test_that("neighbours agree with FNN in few and many dimensions", {
  skip_if_not_installed("FNN")
  k <- c(1, 2, 7, 40)
  for (columns in c(2, 5, 20)) {
    data <- even_table(1111, columns)
    new <- even_table(200, columns, seed = 2)
    for (standardize in c(TRUE, FALSE)) {
      z <- list(x = predictors_of(data), new = predictors_of(new))
      if (standardize) z <- standardised(z$x, z$new)
      expected <- sapply(k, function(k) FNN::knn.reg(z$x, z$new, data$y, k)$pred)
      fit <- smooth_fit(data, learn_knn(k, standardize))
      expect_equal(candidates_on(fit, new), expected)
      expect_equal(with_narrow_kernels(candidates_on(fit, new)), expected)
    }
  }
})

test_that("ties, copies and case weights agree with a plain search", {
  withr::local_seed(1)
  for (trial in 1:30) {
    rows <- sample(c(6, 33, 64, 300), 1)
    columns <- sample(6, 1)
    values <- sample(2:6, 1)
    draw <- function(rows) data.frame(matrix(sample(values, rows * columns, TRUE), rows))
    data <- cbind(draw(rows), y = rnorm(rows))
    new <- draw(25)
    w <- runif(rows, 0.1, 2)
    k <- sort(sample(50, 3))
    expected <- sapply(k, function(k) {
      plain_neighbours(predictors_of(data), data$y, as.matrix(new), k, w)
    })
    expect_equal(candidates_on(smooth_fit(data, learn_knn(k, FALSE), w), new), unname(expected))
  }
})

test_that("a fold is standardised by its own training rows", {
  data <- even_table(80)
  held <- turns(data, 2) == 1
  data$x1[held] <- data$x1[held] / 4
  z <- standardised(predictors_of(data[!held, ]), predictors_of(data[held, ]))
  expected <- plain_neighbours(z$x, data$y[!held], z$new, 3)
  expect_equal(unname(level_one(smooth_fit(data, learn_knn(3)))[held, 1]), unname(expected))
})

test_that("classes get their shares among the neighbours", {
  data <- class_table(200, 3)
  new <- class_table(20, 3, seed = 2)
  expected <- sapply(levels(data$y), function(level) {
    plain_neighbours(predictors_of(data), data$y == level, predictors_of(new), 5)
  })
  shares <- candidates_on(smooth_fit(data, learn_knn(5, FALSE)), new)
  expect_equal(shares[, 1, ], unname(expected))
})

test_that("bad settings are refused", {
  expect_error(learn_knn(0), "`k`", class = "stackreg_error_argument")
  expect_error(learn_knn(standardize = NA), "standardize", class = "stackreg_error_argument")
})
