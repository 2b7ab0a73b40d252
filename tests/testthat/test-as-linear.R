test_that("one least-squares candidate has lm's coefficients", {
  d <- transform(mtcars, cyl = factor(cyl), am = c("no", "yes")[am + 1])
  formula <- mpg ~ wt + cyl + am + hp
  fit <- stackreg(formula, d, learners = learn_linear(), combiner = combine_best())
  expect_equal(coef(as_linear(fit)), coef(lm(formula, d)))
})

test_that("the coefficients of a mixture give its predictions, missing values included", {
  set.seed(1)
  d <- messy_linear_data(200)
  learners <- list(
    learn_mean(), learn_subsets(2:3), with_screen(learn_ridge(5), 3), learn_lasso(lambda = 0.1),
    with_terms(learn_linear(), ~ b + I(b^2))
  )
  w <- replace(d$w, d$x$f == "rare", 0)
  fit <- stackreg(d$x, d$y, learners = learners, weights = w, combiner = combine_fixed(1:6 / 10))
  model <- as_linear(fit)
  terms <- with(d$x, cbind(
    `(Intercept)` = 1, a, b, c, `I(b^2)` = b^2, gv = g == "v", `is.na(a)` = is.na(a),
    `is.na(c)` = is.na(c), `is.na(g)` = is.na(g), model.matrix(~ f - 1)
  ))
  terms[is.na(terms)] <- 0
  expected <- suppressWarnings(predict(fit, d$x))
  expect_equal(drop(terms[, names(coef(model))] %*% coef(model)), expected, ignore_attr = TRUE)
  expect_identical(suppressWarnings(predict(model, d$x)), expected)
})

test_that("unused columns are zeros, which print leaves out", {
  fit <- stackreg(mpg ~ ., mtcars, learners = learn_subsets(1), combiner = combine_best())
  model <- as_linear(fit)
  expect_named(coef(model), c("(Intercept)", names(mtcars)[-1]))
  expect_equal(coef(model)[coef(model) != 0], coef(lm(mpg ~ wt, mtcars)))
  expect_output(print(model), "Linear model of mpg, from 1 candidate.*wt.*9 zero coefficients")

  nothing <- as_linear(recombine(fit, combine_fixed(0)))
  expect_true(all(coef(nothing) == 0))
  constant <- stackreg(
    mpg ~ ., mtcars, learners = learn_lasso(lambda = 99), combiner = combine_best()
  )
  expect_equal(unname(coef(as_linear(constant))), c(mean(mtcars$mpg), numeric(10)))
})

test_that("one logistic candidate gives its scores", {
  fit <- stackreg(factor(am) ~ wt, mtcars, learners = learn_linear(), combiner = combine_best())
  expect_equal(coef(as_linear(fit)), coef(glm(am ~ wt, binomial, mtcars)), tolerance = 1e-4)

  fit <- stackreg(Species ~ ., iris, learners = learn_ridge(c(1, 9)), combiner = combine_best())
  model <- as_linear(fit)
  odds <- exp(model.matrix(Species ~ ., iris) %*% coef(model))
  expect_equal(odds / rowSums(odds), predict(model, iris), ignore_attr = TRUE)
  expect_identical(predict(model, iris, "class"), predict(fit, iris, "class"))
  expect_error(
    as_linear(recombine(fit, combine_mean())), "combine_best", class = "stackreg_error_argument"
  )
})

test_that("other stacks are refused with the reason", {
  fit <- stackreg(
    mpg ~ ., mtcars, learners = list(learn_ridge(1), learn_tree(3)), combiner = combine_mean()
  )
  expect_error(as_linear(fit), "weight to `tree`", class = "stackreg_error_argument")
  expect_error(as_linear(mtcars), class = "stackreg_error_argument")
  expect_error(
    predict(as_linear(recombine(fit, combine_fixed(1:0)))), "newdata",
    class = "stackreg_error_argument"
  )
})
