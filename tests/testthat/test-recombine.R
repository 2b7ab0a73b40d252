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
