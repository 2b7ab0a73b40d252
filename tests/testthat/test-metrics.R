by_yardstick <- function(truth, predicted, weights = NULL) {
  ask <- function(metric, estimate = predicted, ...) {
    metric <- getExportedValue("yardstick", paste0(metric, "_vec"))
    metric(truth, unname(estimate), case_weights = weights, ...)
  }
  if (is.numeric(truth)) {
    return(c(rmse = ask("rmse"), mae = ask("mae"), r_squared = ask("rsq_trad")))
  }
  each <- if (is.matrix(predicted)) predicted else cbind(1 - predicted, predicted)
  if (!is.matrix(predicted)) predicted <- 1 - predicted
  c(
    log_loss = ask("mn_log_loss"), auc = ask("roc_auc"), brier = ask("brier_class"),
    accuracy = ask("accuracy", factor(levels(truth)[max.col(each, "first")], levels(truth)))
  )
}

expect_metrics <- function(metrics, expected) expect_equal(metrics[names(expected)], expected)

noisy_table <- function(rows, seed, classes) {
  data <- toy_table(rows, seed)
  data$y <- data$y + withr::with_seed(seed + 10, rnorm(rows, sd = 2))
  with_classes(data, classes)
}

test_that("metrics agree with yardstick, on held-out and new rows, with ties", {
  skip_if_not_installed("yardstick")
  for (classes in c(0, 2, 3)) {
    data <- noisy_table(150, 1, classes)
    new <- noisy_table(90, 2, classes)
    for (learners in list(quick_learners(), learn_tree(3))) {
      fit <- seeded_stack(y ~ ., data, learners)
      expect_metrics(stack_metrics(fit), by_yardstick(data$y, fitted(fit)))
      expect_metrics(stack_metrics(fit, new), by_yardstick(new$y, predict(fit, new)))
      expect_identical(stack_metrics(slim(fit)), stack_metrics(fit))
      expect_identical(stack_metrics(slim(fit), new), stack_metrics(fit, new))
    }
  }
})

test_that("case weights count as copies of a row, and agree with yardstick", {
  skip_if_not_installed("yardstick")
  for (classes in c(0, 2, 3)) {
    data <- transform(noisy_table(120, 1, classes), w = 0:3)
    fit <- withr::with_seed(1, stackreg(y ~ a + b + g, data, quick_learners(), weights = w))
    copies <- data[rep(1:120, data$w), ]
    expect_equal(stack_metrics(fit, data, weights = w), stack_metrics(fit, copies))
    held_out <- take_rows(fitted(fit), rep(1:120, data$w))
    expect_metrics(stack_metrics(fit), by_yardstick(copies$y, held_out))
    # yardstick has no weighted form of the area over pairs, and its Brier score takes exp(w).
    expected <- by_yardstick(data$y, fitted(fit), data$w)
    shared <- setdiff(names(expected), c("brier", if (classes == 3) "auc"))
    expect_metrics(stack_metrics(fit), expected[shared])
  }
})

test_that("the calibration slope and the deviance are glm()'s, and offsets count", {
  data <- noisy_table(200, 1, 2)
  fit <- seeded_stack(y ~ ., data, learn_linear())
  slope <- coef(glm(data$y ~ qlogis(fitted(fit)), binomial()))[[2]]
  expect_equal(stack_metrics(fit)[["calibration_slope"]], slope, tolerance = 1e-6)
  data$y <- withr::with_seed(1, rpois(200, data$b * exp(1 + data$a / 2)))
  fit <- seeded_stack(y ~ a + offset(log(b)), data, learn_linear())
  deviance_of <- function(means) mean(poisson()$dev.resids(data$y, means, 1))
  expect_metrics(stack_metrics(fit), c(
    deviance = deviance_of(fitted(fit)), rmse = sqrt(mean(residuals(fit)^2)),
    deviance_explained = 1 - deviance_of(fitted(fit)) / deviance_of(rep(mean(data$y), 200))
  ))
  expect_metrics(stack_metrics(fit, data), c(deviance = deviance_of(predict(fit, data))))
  fit <- seeded_stack(y ~ a + offset(5 * b), data, learn_linear())
  expect_metrics(stack_metrics(fit), c(r_squared = 1 - sum(residuals(fit)^2) / var(data$y) / 199))
})

test_that("counts of events have the metrics of their trials", {
  counts <- data.frame(x = 1:30, yes = withr::with_seed(1, rbinom(30, 8, plogis((1:30 - 15) / 6))))
  fit <- seeded_stack(cbind(yes, 8 - yes) ~ x, counts, learn_linear())
  event <- as.vector(outer(1:8, counts$yes, `<=`))
  trials <- stack_predictions(cbind(rep(fitted(fit), each = 8)), event, combine_mean())
  expect_equal(stack_metrics(fit), stack_metrics(trials))
})

test_that("rows without a held-out value or a response are left out, and undefined is NA", {
  data <- transform(toy_table(100), day = 1:100)
  fit <- stackreg(y ~ ., data, quick_learners(), folds_time(~day))
  expect_metrics(stack_metrics(fit), c(mae = mean(abs(residuals(fit)), na.rm = TRUE)))
  gappy <- transform(data, y = replace(y, 1:9, NA))
  expect_equal(stack_metrics(fit, gappy), stack_metrics(fit, data[-(1:9), ]))
  expect_metrics(stack_metrics(fit, transform(data, y = 1)), c(r_squared = NA_real_))
  data <- noisy_table(60, 1, 2)
  one_class <- stack_metrics(seeded_stack(y ~ ., data, learn_linear()), data[data$y == "a", ])
  expect_named(which(is.na(one_class)), c("auc", "calibration_slope"))
  expect_error(stack_metrics(fit, y = 1:100), "need `newdata`")
  expect_error(stack_metrics(lm(y ~ a, toy_table())), class = "stackreg_error_argument")
})

test_that("assessments, cross-fits and fits from matrices have metrics", {
  data <- toy_table()
  error_of <- function(predicted) c(rmse = sqrt(mean((data$y - predicted)^2)))
  honest <- withr::with_seed(1, assess(y ~ ., data, quick_learners(), outer = 3))
  expect_metrics(stack_metrics(honest), error_of(predict(honest)))
  crossed <- withr::with_seed(1, cross_fit(y ~ ., data, quick_learners(), outer = 3))
  expect_metrics(stack_metrics(crossed), error_of(fitted(crossed)))
  changed <- transform(data, a = 0)
  expect_metrics(stack_metrics(crossed, changed), error_of(predict(crossed, changed)))
  x <- unname(as.matrix(data[1:2]))
  fit <- seeded_stack(x, data$y, learn_linear())
  expect_metrics(stack_metrics(fit, x, data$y), error_of(predict(fit, x)))
})

test_that("combined forecasts are judged under weights that never saw the row", {
  withr::local_seed(1)
  y <- rnorm(50)
  z <- matrix(rnorm(1000), 50)
  error_of <- function(predicted) c(rmse = sqrt(mean((y - predicted)^2, na.rm = TRUE)))
  fit <- stack_predictions(z, y)
  held_out <- numeric(50)
  for (rows in split(1:50, 1:50 %% 10)) {
    held_out[rows] <- predict(stack_predictions(z[-rows, ], y[-rows]), z[rows, ])
  }
  expect_metrics(stack_metrics(fit), error_of(held_out))
  expect_metrics(stack_metrics(fit, z, y), error_of(fitted(fit)))
  rolling <- stack_predictions(z, y, window = 25)
  expect_metrics(stack_metrics(rolling), error_of(fitted(rolling)))
  z[sample(1000, 100)] <- NA
  gappy <- stack_predictions(z, y)
  expect_gt(stack_metrics(gappy)[["rmse"]], error_of(fitted(gappy)))
})

test_that("the chosen threshold is the cheapest on the held-out rows", {
  for (seed in 1:4) {
    data <- transform(noisy_table(160, seed, 0), y = y > 4, w = 1:4)
    learner <- if (seed > 2) learn_tree(4) else learn_linear()
    fit <- withr::with_seed(1, stackreg(y ~ a + b, data, learner, weights = w))
    risks <- fitted(fit)
    for (ratio in c(0.01, 1, 7, 1000)) {
      cost_at <- function(threshold) {
        sum(data$w * ((risks > threshold) != data$y) * ifelse(data$y, ratio, 1))
      }
      every <- vapply(c(0, risks), cost_at, 0)
      expect_equal(cost_at(choose_threshold(fit, ratio)), min(every))
    }
  }
})

test_that("costs may be written in several ways", {
  fit <- seeded_stack(y ~ ., noisy_table(200, 1, 2), learn_linear())
  forms <- list(
    c(2, 10), c(b = 5, a = 1), c(false_negative = 5, false_positive = 1), list(FP = 1, FN = 5),
    c(b = 5), c(false_positives = 0.2)
  )
  for (cost in forms) expect_equal(choose_threshold(fit, cost), choose_threshold(fit, 5))
  expect_lt(choose_threshold(fit, 5), choose_threshold(fit, 1 / 5))
  for (cost in list(0, -1, NA, 1:3, "5", c(c = 1, a = 2), c(fp = 1, false_positive = 2))) {
    expect_error(choose_threshold(fit, cost), "`cost`", class = "stackreg_error_argument")
  }
  expect_error(choose_threshold(slim(fit), 5), "slim")
  expect_error(choose_threshold(seeded_stack(Species ~ ., iris, learn_mean()), 5), "two classes")
})

test_that("probabilities have a column for each class, and the threshold moves the classes", {
  data <- noisy_table(80, 1, 2)
  fit <- seeded_stack(y ~ ., data, learn_linear())
  second <- predict(fit, data)
  expect_equal(predict(fit, data, type = "prob"), cbind(a = 1 - second, b = second))
  expect_identical(dim(predict(fit, data[1, ], type = "prob")), 1:2)
  expect_identical(predict(fit, data, type = "class", threshold = 0.2) == "b", second > 0.2)
  expect_error(predict(fit, data, threshold = 0.2), "`threshold`")
  flowers <- seeded_stack(Species ~ ., iris, learn_tree(3))
  expect_identical(predict(flowers, iris, type = "prob"), predict(flowers, iris))
})

test_that("one new row has metrics", {
  data <- toy_table()
  fit <- stackreg(y ~ ., data, learn_ridge(), 3)
  expect_equal(stack_metrics(fit, data[1, ])[["mae"]], abs(data$y[1] - predict(fit, data[1, ])))
})

test_that("a name that the locale cannot spell draws no warning", {
  data <- stats::setNames(toy_table()[c("a", "y")], c("gr\u00f6\u00dfe", "y"))
  withr::local_locale(c(LC_CTYPE = "C"))
  expect_no_warning(stack_metrics(stackreg(y ~ ., data, learn_ridge(), 3), data))
})
