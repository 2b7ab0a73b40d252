test_that("each repeat partitions the rows into even folds", {
  splits <- withr::with_seed(1, fold_splits(folds_cv(4, repeats = 3), toy_table(30)))
  expect_true(all(lengths(splits$test) %in% 7:8))
  for (r in 0:2) expect_identical(sort(unlist(splits$test[4 * r + 1:4])), 1:30)
  expect_false(identical(splits$test[1:4], splits$test[5:8]))
})

test_that("repeats average a row's held-out predictions", {
  data <- toy_table(30)
  fit <- seeded_stack(y ~ ., data, list(learn_mean(), with_screen(learn_mean(), 1)), folds_cv(3, 2))
  splits <- fold_splits(fit)
  expected <- vapply(1:30, function(row) {
    mean(
      mapply(
        function(train, test) if (row %in% test) mean(data$y[train]) else NA, splits$train,
        splits$test
      ), na.rm = TRUE
    )
  }, 0)
  expect_equal(level_one(fit), cbind(expected, expected), ignore_attr = TRUE)
})

test_that("groups stay whole and strata spread evenly, also together", {
  for (seed in 1:10) {
    withr::local_seed(seed)
    data <- data.frame(group = sample(60, 300, TRUE))
    data$stratum <- ifelse(data$group <= 10, "rare", "common")
    by_strata <- table(first_fold(fold_splits(folds_cv(5, strata = ~stratum), data)), data$stratum)
    expect_lte(max(apply(by_strata, 2, function(counts) diff(range(counts)))), 1)
    fold <- first_fold(fold_splits(folds_cv(5, group = ~group, strata = ~stratum), data))
    expect_true(all(tapply(fold, data$group, function(f) length(unique(f))) == 1))
    expect_true(all(table(fold, data$stratum) > 0))
    expect_lte(diff(range(table(fold))), 15)
  }
})

test_that("classification is stratified by default", {
  data <- toy_table(100)
  data$y <- rep(c(TRUE, FALSE), c(10, 90))
  splits <- fold_splits(seeded_stack(y ~ ., data, learn_mean()))
  expect_true(all(vapply(splits$test, function(rows) sum(data$y[rows]), 0) == 1))
})

test_that("a sum of columns is a group for each combination", {
  data <- expand.grid(site = c("a", "b"), year = 1:3, visit = 1:4)
  splits <- fold_splits(folds_loo(group = ~ site + year), data)
  expect_identical(first_fold(splits), rep(1:6, 4))
})

test_that("given rows are numbered as in the data", {
  data <- toy_table(12)
  data$y[2] <- NA
  fit <- stackreg(
    y ~ a, data, learn_mean(), folds_manual(list(1:4, 1:8), list(5:8, 9:10)), na.action = na.exclude
  )
  means <- c(mean(data$y[1:4], na.rm = TRUE), mean(data$y[1:8], na.rm = TRUE))
  expect_equal(level_one(fit)[, 1], rep(c(NA, means, NA), c(4, 4, 2, 2)), ignore_attr = TRUE)
})

test_that("time folds train on exactly the labels that had ended", {
  for (seed in 1:10) {
    withr::local_seed(seed)
    start <- list(0, as.Date("2024-01-01"), as.POSIXct("2024-01-01", tz = "UTC"))[[seed %% 3 + 1]]
    data <- data.frame(time = start + sample(100, 200, TRUE))
    data$end <- data$time + sample(0:8, 200, TRUE)
    window <- if (seed > 5) 25 else Inf
    splits <- fold_splits(folds_time(~time, ~end, 0.4, 4, window, gap = 2), data)
    for (s in 1:4) {
      begins <- min(data$time[splits$test[[s]]])
      expect_identical(
        splits$train[[s]], which(data$end + 2 < begins & data$time >= begins - 2 - window)
      )
    }
    fold <- first_fold(splits)
    expect_false(is.unsorted(fold[order(data$time)]))
    expect_true(all(tapply(fold, data$time, function(f) length(unique(f))) == 1))
  }
})

test_that("spans may be difftimes, and blocks may be given by their starts", {
  data <- data.frame(time = as.POSIXct("2024-03-01", tz = "UTC") + 3600 * 0:47)
  hours <- function(count) as.difftime(count, units = "hours")
  splits <- fold_splits(
    folds_time(~time, blocks = data$time[c(25, 37)], window = hours(6), gap = hours(1)), data
  )
  expect_identical(splits$test, list(25:36, 37:48))
  expect_identical(splits$train[[1]], 18:23)
  expect_identical(splits$pool, 43:48)
  expect_output(print(splits), "2024-03-02")
})

test_that("the refit stops at the cut-off, and warm-up rows have no values", {
  data <- data.frame(time = 1:40, end = 1:40 + 3, x = 0, y = (1:40)^2)
  fit <- stackreg(y ~ x, data, learn_mean(), folds_time(~time, ~end, 10, 2, cutoff = 30))
  expect_equal(predict(fit, data[1, "x", drop = FALSE], type = "candidates")[1], mean((1:27)^2))
  expect_identical(which(!is.na(level_one(fit))), 11:27)
})

test_that("a holdout keeps its own fit unless it refits", {
  data <- toy_table(40)
  kept <- seeded_stack(
    y ~ ., data, list(learn_forest(trees = 5), learn_lm()), folds_holdout(0.25, refit = FALSE)
  )
  held <- fold_splits(kept)$test[[1]]
  expect_length(held, 10)
  expect_equal(predict(kept, data, type = "candidates")[held, ], level_one(kept)[held, ])
  refitted <- stackreg(y ~ a, data, learn_mean(), folds_holdout(0.25, time = 40:1))
  expect_equal(level_one(refitted)[, 1], rep(c(mean(data$y[11:40]), NA), c(10, 30)))
  expect_equal(predict(refitted, data, type = "candidates")[1], mean(data$y))
})

test_that("the parts of a sum are combined as they are written", {
  data <- data.frame(site = rep(1:2, 30), day = 0:59)
  for (group in c(~ site + I(day %/% 20), ~ (site:floor(day / 20)))) {
    splits <- fold_splits(folds_loo(group = group), data)
    expect_setequal(splits$test, unname(split(1:60, paste(data$site, data$day %/% 20))))
  }
})
