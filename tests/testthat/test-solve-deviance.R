test_that("the deviance's solver converges on a constant response", {
  data <- transform(even_table(60), y = 3)
  for (family in list(poisson(), Gamma("log"), family_tweedie(1.5))) {
    expect_no_warning(fit <- seeded_stack(y ~ ., data, family = family, effort = "quick"))
    expect_equal(unname(predict(fit, data)), data$y, tolerance = 1e-6)
  }
})
