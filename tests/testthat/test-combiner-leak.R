noise <- function(rows, classes = FALSE) {
  data <- data.frame(a = rnorm(rows), b = rnorm(rows), y = rnorm(rows, 2))
  if (classes) data$y <- factor(data$y > 2)
  data
}
smooth_learners <- list(learn_mean(), learn_ridge(), learn_tree(1:3))

test_that("on noise and small folds no meta-model beats the mean, and intervals cover", {
  withr::local_seed(1)
  data <- transform(noise(60), pair = rep(1:30, 2))
  new <- noise(500)
  combiners <- list(
    combine_learner(learn_ridge()), combine_learner(learn_tree()), combine_gated(~a)
  )
  for (folds in list(folds_loo(), 30, folds_cv(10, 8), folds_loo(~pair))) {
    fit <- stackreg(y ~ a + b, data, smooth_learners, folds)
    for (combiner in combiners) {
      fit <- suppressWarnings(recombine(fit, combiner, data), "stackreg_warning_folds")
      expect_gt(mean(residuals(fit)^2), 0.8 * var(data$y))
      bounds <- predict(fit, new, interval = "prediction")
      expect_gt(mean(new$y > bounds[, "lwr"] & new$y < bounds[, "upr"]), 0.85)
    }
  }
})

test_that("a combiner that reads classes out of the mean gives way to the default", {
  withr::local_seed(2)
  data <- noise(60, classes = TRUE)
  plain <- stackreg(y ~ ., data, smooth_learners, folds_loo())
  for (combiner in list(combine_learner(learn_tree()), combine_logistic(lambda = 1e-6))) {
    expect_warning(fit <- recombine(plain, combiner), class = "stackreg_warning_folds")
    expect_identical(predict(fit, data), predict(plain, data))
  }
})

test_that("a gain too large for the folds to explain is kept", {
  withr::local_seed(3)
  data <- transform(noise(300), y = a + b + 2 * abs(a + b) + rnorm(300, sd = 0.1))
  fit <- expect_silent(stackreg(y ~ ., data, learn_linear(), 10, combine_learner(learn_mars())))
  expect_lt(mean(residuals(fit)^2), 0.3 * mean(residuals(lm(y ~ ., data))^2))
})
