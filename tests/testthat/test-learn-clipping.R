# Bounds and imputation, in the learners that extrapolate.

clipping_learners <- function() {
  list(
    learn_linear(clip = TRUE), learn_ridge(1e-6, clip = TRUE), learn_subsets(9, clip = TRUE),
    learn_lasso(lambda = 1e-6, clip = TRUE)
  )
}

# The documented rule, for a column with many distinct values.
plain_bounds <- function(x) {
  x <- sort(x)
  low <- min(3 + length(x) %/% 200, 64)
  high <- length(x) + 1 - low
  repeat {
    width <- x[high] - x[low]
    if (high < length(x) && x[high + 1] - x[high] <= width) {
      high <- high + 1
    } else if (low > 1 && x[low] - x[low - 1] <= width) {
      low <- low - 1
    } else {
      return(c(x[low] - width / 2, x[high] + width / 2))
    }
  }
}

test_that("a clipped fit is lm() on winsorised columns, in each fold and for new rows", {
  withr::local_seed(1)
  for (rows in c(30, 900)) {
    data <- data.frame(a = rnorm(rows), b = rcauchy(rows), c = runif(rows))
    data$y <- data$a + tanh(data$b) + data$c + rnorm(rows)
    data$c[7] <- -9999
    plain <- function(train, new) {
      for (name in c("a", "b", "c")) {
        bounds <- plain_bounds(train[[name]])
        train[[name]] <- pmin(pmax(train[[name]], bounds[1]), bounds[2])
        new[[name]] <- pmin(pmax(new[[name]], bounds[1]), bounds[2])
      }
      matrix(predict(lm(y ~ ., train), new), nrow(new), 4)
    }
    new <- data.frame(a = c(0, 1e9, 4), b = c(-1e9, 0, 1), c = c(0.5, 1.3, 9999))
    expect_equal(
      refit_candidates(clipping_learners(), data, new), plain(data, new), tolerance = 1e-4
    )
    z <- level_one(suppressWarnings(stackreg(y ~ ., data, clipping_learners(), turns(data, 5))))
    for (held in split(seq_len(rows), turns(data, 5))) {
      expect_equal(unname(z[held, ]), plain(data[-held, ], data[held, ]), tolerance = 1e-4)
    }
  }
})

test_that("ordinary, skewed and mostly-zero columns are left as they are, dense or sparse", {
  withr::local_seed(2)
  x <- cbind(
    a = rnorm(3000), b = rexp(3000), flag = rep(1:0, c(4, 2996)), rare = c(numeric(2990), 11:20)
  )
  data <- data.frame(x, y = drop(x %*% c(1, 1, 5, 1)) + rnorm(3000))
  expect_equal(
    refit_candidates(learn_linear(clip = TRUE), data)[, 1], unname(fitted(lm(y ~ ., data)))
  )
  skip_if_not_installed("Matrix")
  x[5, "rare"] <- 1e6
  predictions <- lapply(list(x, Matrix::Matrix(x, sparse = TRUE)), function(x) {
    suppressWarnings(predict(seeded_stack(x, data$y, learn_ridge(1, clip = TRUE), 2), 3 * x))
  })
  expect_equal(predictions[[1]], predictions[[2]])
})

test_that("a column that varies by rounding, or in two rows, gets no slope", {
  data <- toy_table(200)
  data$total <- 1 + rep_len(-2:2, 200) * 2^-52
  data$refund <- c(0.01, 0.02, numeric(198))
  learners <- c(clipping_learners(), list(learn_mars(clip = TRUE), learn_knn(3)))
  expect_equal(
    refit_candidates(learners, data, transform(data, total = 0.999, refund = 5)),
    refit_candidates(learners, data[c("a", "b", "g", "y")])
  )
})

test_that("a number that only new rows lack is taken from its neighbours", {
  withr::local_seed(3)
  data <- data.frame(a = rnorm(500), b = rnorm(500), c = rnorm(500))
  data$total <- data$a + data$b + rnorm(500, sd = 0.02)
  data$y <- 50 * (data$total - data$a - data$b) + data$c + rnorm(500, sd = 0.3)
  for (missing in list("a", "total", c("a", "total"))) {
    new <- replace(data, missing, NA_real_)
    errors <- refit_candidates(clipping_learners(), data, new) - data$c
    expect_lt(max(abs(errors)), 1)
  }
})
