# Candidates whose mean squared errors are these.
with_losses <- function(combiner, losses) {
  fitted_weights(combiner, matrix(sqrt(losses), 2L, length(losses), TRUE), c(0, 0))
}

test_that("the best candidates share the weight equally", {
  losses <- c(9, 2, 1, 1, 4, 11)
  expect_equal(with_losses(combine_best(), losses), c(0, 0, 1, 0, 0, 0))
  expect_equal(with_losses(combine_mean(), losses), rep(1 / 6, 6))
  expect_equal(with_losses(combine_mean(top = 3), losses), c(0, 1, 1, 1, 0, 0) / 3)
  expect_equal(with_losses(combine_mean(top = 30), losses), rep(1 / 6, 6))
})

test_that("`within` is measured toward the last candidate, and widens if too few qualify", {
  losses <- c(90, 2, 1, 1, 4, 11)
  expect_equal(with_losses(combine_mean(within = 0.2), losses), c(0, 1, 1, 1, 0, 0) / 3)
  expect_equal(with_losses(combine_mean(within = c(0.2, 0.4)), losses), c(0, 1, 1, 1, 1, 0) / 4)
  expect_equal(with_losses(combine_mean(2, c(0.2, 0.4), 3), losses), c(0, 0, 1, 1, 0, 0) / 2)
})

test_that("a fixed blend learns nothing", {
  held <- as_held(cbind(0.2, 0.7), 1, family = "binomial")
  expect_equal(drop(blend_values(fit_combiner(combine_fixed(c(0.6, 0.4)), held), held)), 0.4)
  expect_equal(fit_combiner(combine_fixed(c(c2 = 1)), held)$weights, c(0, 1))
  expect_error(fit_combiner(combine_fixed(1), held), "1 weight for 2", class = "stackreg_error")
  expect_error(fit_combiner(combine_fixed(c(c3 = 1)), held), "`c3`", class = "stackreg_error")
  expect_error(combine_fixed(c(a = 1, 2)), class = "stackreg_error_argument")
  expect_error(combine_fixed(NA), class = "stackreg_error_argument")
})
