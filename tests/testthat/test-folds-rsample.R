skip_if_not_installed("rsample")

test_that("rsample sets serve as folds, rolling ones included", {
  withr::local_seed(1)
  data <- transform(toy_table(), id = rep(1:12, 5))
  sets <- list(
    rsample::vfold_cv(data, 3), rsample::group_vfold_cv(data, "id", 3),
    rsample::rolling_origin(data, 20, 10, cumulative = FALSE, skip = 9)
  )
  for (set in sets) {
    expected <- rep(NA_real_, 60)
    for (split in set$splits) {
      expected[as.integer(split, data = "assessment")] <- mean(rsample::analysis(split)$y)
    }
    expect_equal(level_one(stackreg(y ~ ., data, learn_mean(), set))[, 1], expected)
  }
  expect_false("id" %in% stackreg(y ~ ., data, learn_mean(), sets[[2]])$blueprints[[1]]$inputs)
  expect_error(stackreg(y ~ ., rbind(data, data), learn_mean(), sets[[1]]), "made for 60 rows")
})

test_that("a set follows its rows when the data is sorted or changed, and refuses other data", {
  withr::local_seed(1)
  data <- transform(toy_table(), id = rep(1:12, 5))[c(1:57, 1:3), ]
  set <- rsample::group_vfold_cv(data, "id", 3)
  held_out <- function(data) unname(level_one(stackreg(y ~ a, data, learn_mean(), set))[, 1])
  sorted <- order(data$b)
  changed <- transform(data, a = exp(a), g = as.character(g), extra = 1)[sorted, ]
  expect_equal(held_out(changed), held_out(data)[sorted])
  from_matrix <- stackreg(as.matrix(data[sorted, 1:2]), data$y[sorted], learn_mean(), set)
  expect_equal(unname(level_one(from_matrix)[, 1]), held_out(data)[sorted])
  expect_error(held_out(toy_table(seed = 2)), "other data", class = "stackreg_error_folds")
  expect_error(stackreg(data[sorted, "g", drop = FALSE], data$y, learn_mean(), set), "other data")
})

test_that("lagged and apparent splits hold out only rows that they do not train on", {
  withr::local_seed(1)
  data <- toy_table()
  tests <- function(set) fold_splits(stackreg(y ~ a, data, learn_mean(), set))$test
  expect_equal(tests(rsample::rolling_origin(data, 40, 10, skip = 9, lag = 3)), list(41:50, 51:60))
  expect_length(tests(rsample::bootstraps(data, 3, apparent = TRUE)), 3)
})

test_that("sets in time keep their time and their gap, also in an assessment's inner folds", {
  withr::local_seed(1)
  data <- data.frame(day = as.Date("2024-01-01") + 0:119, when = 1:120, y = rnorm(120))
  leads <- NULL
  spy <- learn_custom(function(x, y, weights) max(x$when), function(model, x) {
    if (nrow(x) > 3) leads <<- c(leads, min(x$when) - model)
    numeric(nrow(x))
  })
  sets <- list(
    "1" = rsample::rolling_origin(data, 80, 20, skip = 19),
    "1" = rsample::sliding_period(data, day, "month", lookback = 1),
    "5" = rsample::sliding_index(
      data, day, lookback = 79, assess_start = 5, assess_stop = 20, step = 20
    )
  )
  for (i in seq_along(sets)) {
    leads <- NULL
    assess(y ~ when, data[sample(120), ], list(spy, learn_mean()), 3, outer = sets[[i]])
    expect_equal(min(leads), as.double(names(sets)[i]))
  }
  fit <- stackreg(y ~ when, data, learn_mean(), sets[[2]])
  expect_equal(fold_splits(fit)$time, as.double(data$day))
})
