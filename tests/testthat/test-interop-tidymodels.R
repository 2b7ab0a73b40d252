test_that("tidy, glance and augment describe a fit", {
  skip_if_not_installed("generics")
  fit <- seeded_stack(Ozone ~ ., airquality, quick_learners())
  expect_identical(generics::tidy(fit)$estimate, unname(coef(fit)))
  expect_equal(generics::glance(fit)$level_one_loss, mean(residuals(fit)^2))
  own <- generics::augment(fit, airquality)
  expect_equal(own$.resid[!is.na(airquality$Ozone)], residuals(fit), ignore_attr = TRUE)
  expect_identical(
    generics::augment(fit, newdata = airquality[-1])$.fitted, predict(fit, airquality)
  )
  flowers <- generics::augment(seeded_stack(Species ~ ., iris, learn_tree(3)), newdata = iris)
  expect_gt(mean(flowers$.pred_setosa[1:50]), 0.9)
  expect_gt(mean(flowers$.pred_class == iris$Species), 0.9)
})

test_that("rsample sets serve as folds, rolling ones included", {
  skip_if_not_installed("rsample")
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

test_that("parsnip models and workflows are learners", {
  for (package in c("parsnip", "rpart", "workflows")) skip_if_not_installed(package)
  data <- toy_table()
  flow <- workflows::workflow(y ~ a + log(b), parsnip::linear_reg())
  learners <- list(
    learn_parsnip(parsnip::linear_reg()), learn_linear(), learn_parsnip(flow),
    with_terms(learn_linear(), ~ a + log(b))
  )
  fit <- stackreg(y ~ ., data, learners, turns(data), weights = 1:60)
  for (z in list(level_one(fit), predict(fit, data, type = "candidates"))) {
    expect_equal(z[, c(1, 3)], z[, c(2, 4)], ignore_attr = TRUE)
  }
  depth <- 2
  flowers <- seeded_stack(
    Species ~ ., iris, learn_parsnip(parsnip::decision_tree(tree_depth = depth)), 3
  )
  expect_gt(mean(predict(flowers, iris, type = "class") == iris$Species), 0.9)
})

test_that("caret models are learners", {
  skip_if_not_installed("caret")
  skip_on_cran()
  data <- toy_table()
  none <- caret::trainControl("none")
  fit <- stackreg(
    y ~ ., data, list(learn_caret("lm", trControl = none), learn_linear()), turns(data),
    weights = 1:60
  )
  expect_equal(level_one(fit)[, 1], level_one(fit)[, 2])
  flowers <- seeded_stack(Species ~ ., iris, learn_caret("knn"), 2)
  expect_gt(mean(predict(flowers, iris, type = "class") == iris$Species), 0.9)
})

test_that("stackreg is a parsnip engine, in workflows and with case weights", {
  for (package in c("parsnip", "workflows", "tune", "rsample")) skip_if_not_installed(package)
  skip_on_cran()
  data <- transform(toy_table(), weights = cos(1:60), a = replace(a, 1, NA))
  direct <- seeded_stack(y ~ ., data, quick_learners(), 4, weights = 1:60)
  data$w <- parsnip::importance_weights(1:60)
  spec <- stacked_model("regression", learners = quick_learners(), folds = 4)
  flow <- workflows::add_case_weights(workflows::workflow(y ~ a + b + g + weights, spec), w)
  fitted <- withr::with_seed(1, parsnip::fit(flow, data))
  expect_equal(predict(fitted, data)$.pred, predict(direct, data))
  bounds <- predict(fitted, data, type = "pred_int", level = 0.8)
  expect_equal(
    bounds$.pred_upper, predict(direct, data, interval = "prediction", level = 0.8)[, "upr"]
  )
  resampled <- withr::with_seed(1, tune::fit_resamples(flow, rsample::vfold_cv(data, 3)))
  metrics <- tune::collect_metrics(resampled)
  expect_gt(metrics$mean[metrics$.metric == "rsq"], 0.8)

  spec <- stacked_model("classification", learners = quick_learners())
  for (flowers in list(iris, droplevels(iris[51:150, ]))) {
    model <- withr::with_seed(1, parsnip::fit(spec, Species ~ ., flowers))
    expect_gt(mean(predict(model, flowers)$.pred_class == flowers$Species), 0.9)
    expect_gt(
      mean(predict(model, flowers, type = "prob")$.pred_virginica[flowers$Species == "virginica"]),
      0.8
    )
  }
})
