# The default stack gives no absurd answer, whatever one cell holds and however little the rows say.

mixed_table <- function(family, seed) {
  data <- withr::with_seed(seed, transform(
    toy_table(150, seed),
    count = rpois(150, 2), flag = runif(150) < 0.3, day = as.Date("2024-01-01") + sample(150),
    size = ordered(sample(3, 150, TRUE)), rare = c(0.01, numeric(149)),
    one = 1 + 1e-16 * (1:150 %% 3)
  ))
  if (family == "multinomial") {
    with_classes(data, 3)
  } else if (family == "gaussian") {
    data
  } else {
    with_family(data, family, seed)
  }
}

wild_values <- function(column) {
  if (is.factor(column)) c(NA, "unseen") else if (is.logical(column)) NA else c(NA, -9999, 1e12)
}

with_cell <- function(data, column, value) {
  if (is.character(value) && !is.na(value)) {
    levels(data[[column]]) <- c(levels(data[[column]]), value)
  }
  data[[column]][1] <- if (inherits(data[[column]], "Date")) .Date(value / 1e3) else value
  data
}

for (family in c("gaussian", "binomial", "multinomial", "poisson", "gamma", "tweedie")) {
  test_that(paste("one wild or missing cell leaves a stack within reach; family:", family), {
    data <- mixed_table(family, nchar(family))
    fit_on <- function(data) suppressWarnings(seeded_stack(y ~ ., data, folds = 4, family = family))
    fit <- fit_on(data)
    ends <- if (is.factor(data$y)) 0:1 else range(data$y)
    for (column in setdiff(names(data), "y")) {
      for (value in wild_values(data[[column]])) {
        predicted <- suppressWarnings(predict(fit, with_cell(data[2, ], column, value)))
        expect_true(all(abs(predicted - mean(ends)) <= diff(ends) * (1 + 1e-12)))
        expect_identical(within_range(predicted, fit$response), predicted)
      }
    }
    clean <- predict(fit, data[-1, ])
    for (column in c("a", "count", "day")) {
      dirty <- predict(fit_on(with_cell(data, column, -9999)), data[-1, ])
      expect_lt(sqrt(mean((dirty - clean)^2)), 0.3 * sd(clean))
    }
  })
}

test_that("predict() names the far columns in one warning, and still follows a trend", {
  data <- transform(toy_table(200), y = 10 * b + 0.1 * y)
  fit <- seeded_stack(y ~ ., data, folds = 4)
  said <- capture_warnings(predict(fit, data.frame(a = c(9999, 0), b = c(0.5, -999), g = "p")))
  expect_length(said, 1)
  expect_match(said, "`a`, `b`")
  beyond <- expect_no_warning(predict(fit, data.frame(a = 0, b = c(1, 1.3), g = "p")))
  expect_gt(diff(beyond), 1.5)
})

test_that("a wild response is named by its row, and a heavy tail is not", {
  data <- toy_table(100)
  data$y[c(5, 77)] <- c(NA, -9999)
  expect_warning(stackreg(y ~ a, data, learn_mean()), "row 77,", class = "stackreg_warning_data")
  for (seed in 1:20) {
    data$y <- withr::with_seed(seed, exp(1.5 * rnorm(100)) * rbinom(100, 1, 0.7))
    expect_no_warning(stackreg(y ~ a, data, learn_mean()))
  }
})

test_that("on pure noise the default stack is about as good as the mean", {
  draws <- list(
    function(rows) 5 + rnorm(rows), function(rows) exp(1.5 * rnorm(rows)),
    function(rows) as.double(seq_len(rows) %% 15 == 0)
  )
  for (draw in draws) {
    errors <- vapply(1:4, function(seed) {
      data <- withr::with_seed(seed, data.frame(matrix(rnorm(650 * 8), 650), y = draw(650)))
      predicted <- predict(seeded_stack(y ~ ., data[1:150, ], folds = 5), data[-(1:150), ])
      mean((predicted - mean(data$y[1:150]))^2) / var(data$y[1:150])
    }, 0)
    expect_lt(mean(errors), 0.03)
  }
})

test_that("bagged weights are non-negative, sum to one, and leave the user's seed alone", {
  data <- toy_table(100)
  fit <- seeded_stack(y ~ ., data, quick_learners(), combiner = combine_bagged())
  expect_gte(min(coef(fit)), 0)
  expect_equal(sum(coef(fit)), 1)
  withr::local_seed(2)
  before <- .Random.seed
  expect_identical(coef(recombine(fit)), coef(fit))
  expect_identical(.Random.seed, before)
})

test_that("bagged weights give way to strong evidence", {
  data <- transform(toy_table(100), y = a + 1e-3 * y)
  fit <- seeded_stack(
    y ~ a, data, list(learn_mean(), learn_linear(), learn_tree()), 5, combine_bagged()
  )
  expect_gt(coef(fit)[["linear"]], 0.99)
})

test_that("a date that stands for \"never\" draws a warning, and the coming years do not", {
  data <- transform(toy_table(), day = as.Date("2024-01-01") + 1:60)
  fit <- stackreg(y ~ a + day, data, learn_ridge(), 3)
  for (day in list(as.Date("9999-12-31"), "1900-01-01", as.POSIXct("9999-12-31", "UTC"))) {
    expect_warning(predict(fit, data.frame(a = 0, day)), "`day` has values far")
  }
  expect_no_warning(predict(fit, data.frame(a = 0, day = as.Date(c("2050-01-01", NA)))))
})

test_that("a wild cell leaves cross-fitted predictions within reach", {
  data <- toy_table(120)
  crossed <- withr::with_seed(1, cross_fit(y ~ ., data, folds = 3, outer = 2, effort = "quick"))
  said <- capture_warnings(predicted <- predict(crossed, transform(data, a = 9999)))
  expect_match(said, "`a` has values far")
  expect_length(said, 1)
  expect_true(all(abs(predicted - mean(range(data$y))) <= diff(range(data$y)) * (1 + 1e-12)))
})
