two_learner_fit <- function(...) {
  stackreg(mpg ~ ., mtcars, list(learn_mean(), learn_tree(leaves = 2:5)), rep(1:4, 8), ...)
}

test_that("recombining equals fitting with that combiner", {
  changed <- recombine(two_learner_fit(), combine_mean(top = 2))
  direct <- two_learner_fit(combiner = combine_mean(top = 2))
  expect_identical(predict(changed, mtcars), predict(direct, mtcars))
  expect_identical(fitted(changed), fitted(direct))
  expect_identical(changed$call$combiner, quote(combine_mean(top = 2)))
})

test_that("a stack can be restricted to some candidates, and freed again", {
  fit <- two_learner_fit()
  trees <- recombine(fit, learners = "tree")
  expect_equal(coef(trees), c(mean = 0, coef(solve_nnls(level_one(fit)[, -1L], mtcars$mpg))))
  expect_identical(coef(recombine(fit, candidates = 2:5)), coef(trees))
  expect_identical(coef(recombine(trees)), coef(fit))
  one <- recombine(fit, combine_best(), candidates = "tree_3")
  expect_equal(predict(one, mtcars), predict(fit, mtcars, type = "candidates")[, "tree_3"])
  expect_identical(summary(one)$theory$best, "tree_3")
})

test_that("bad arguments are named", {
  fit <- two_learner_fit()
  expect_error(recombine(fit, "best"), "`combiner`", class = "stackreg_error_argument")
  expect_error(recombine(fit, learners = "ridge"), "\"tree\"", class = "stackreg_error_argument")
  expect_error(recombine(fit, candidates = 9), "`candidates`", class = "stackreg_error_argument")
  expect_error(
    recombine(fit, NULL, NULL, 1, "tree"), "no candidate",
    class = "stackreg_error_argument"
  )
  expect_error(recombine(fit, combine_gated(~wt)), "`data`", class = "stackreg_error_argument")
})

test_that("a gate is not learned from reordered data", {
  data <- toy_table()
  fit <- stackreg(y ~ ., data, quick_learners())
  expect_error(recombine(fit, combine_gated(~a), data[60:1, 1:3]), "differs")
  expect_s3_class(recombine(fit, combine_gated(~u), cbind(data, u = 1:60)), "stackreg")
})

test_that("fixed weights keep their sum when some candidates are left out", {
  learners <- list(learn_mean(), learn_linear(), learn_tree(2))
  for (weights in list(c(0.5, 0.1, 0.4), c(mean = 0.5, linear = 0.1, tree_2 = 0.4))) {
    fit <- stackreg(y ~ ., toy_table(), learners, combiner = combine_fixed(weights))
    expect_equal(unname(coef(recombine(fit, candidates = 2:3))), c(0, 0.2, 0.8))
  }
  expect_error(recombine(fit, combine_fixed(c(mean = 1)), candidates = 2:3), "is left out")
  z <- cbind(a = c(1, 2, rep(NA, 58)), b = 1:60)
  expect_error(stack_predictions(z, 1:60, combine_fixed(c(a = 1))), "too few forecasts")
  expect_error(stack_predictions(z, 1:60, combine_fixed(1)), "1 weight for 2")
})
