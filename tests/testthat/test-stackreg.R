test_that("level-one data, weights and predictions equal plain-R refits", {
  data <- toy_table()
  data$w <- seq(0.5, 2, length.out = 60)
  fold <- turns(data)
  fit <- stackreg(y ~ ., data, list(learn_mean(), learn_linear()), fold, weights = w)
  plain <- function(train, test) {
    cbind(weighted.mean(train$y, train$w), predict(lm(y ~ a + b + g, train, weights = w), test))
  }
  z <- matrix(0, 60, 2)
  for (k in 1:4) z[fold == k, ] <- plain(data[fold != k, ], data[fold == k, ])
  expect_equal(level_one(fit), z, ignore_attr = TRUE)
  expect_equal(
    coef(fit), coef(solve_nnls(z * sqrt(data$w), data$y * sqrt(data$w))), ignore_attr = TRUE
  )
  expect_equal(predict(fit, data, type = "candidates"), plain(data, data), ignore_attr = TRUE)
  expect_equal(predict(fit, data), drop(plain(data, data) %*% coef(fit)), ignore_attr = TRUE)
  for (rows in fold_splits(fit)$test) {
    without <- solve_nnls((z * sqrt(data$w))[-rows, ], (data$y * sqrt(data$w))[-rows])
    expect_equal(fitted(fit)[rows], drop(z[rows, ] %*% coef(without)), ignore_attr = TRUE)
  }
  expect_equal(fitted(fit) + residuals(fit), data$y)
  expect_identical(nobs(fit), 60L)
})

test_that("the formula, data frame and matrix interfaces agree", {
  by_formula <- seeded_stack(mpg ~ ., mtcars, quick_learners())
  by_frame <- seeded_stack(mtcars[-1], mtcars$mpg, quick_learners())
  by_matrix <- seeded_stack(unname(as.matrix(mtcars[-1])), mtcars$mpg, quick_learners())
  piped <- withr::with_seed(1, mtcars |> stackreg(formula = mpg ~ ., learners = quick_learners()))
  expect_identical(predict(by_frame, mtcars), predict(by_formula, mtcars))
  expect_identical(predict(by_matrix, as.matrix(mtcars[-1])), predict(by_formula, mtcars))
  expect_identical(coef(piped), coef(by_formula))
})

test_that("names label candidates, and learners keep their order", {
  learners <- list(
    small = learn_tree(2:3), with_screen(learn_linear(), 1), learn_mean(), learn_mean()
  )
  fit <- seeded_stack(y ~ ., toy_table(), learners)
  expect_named(coef(fit), c("small_2", "small_3", "linear", "mean", "mean.1"))
  alone <- seeded_stack(y ~ ., toy_table(), learners[[2]])
  expect_identical(level_one(fit)[, "linear"], level_one(alone)[, 1])
})

test_that("results do not depend on the number of threads", {
  for (classes in c(0, 3)) {
    data <- with_classes(toy_table(400), classes)
    one <- seeded_stack(y ~ ., data, every_learner(FALSE), 4, threads = 1)
    two <- seeded_stack(y ~ ., data, every_learner(FALSE), 4, threads = 2)
    expect_identical(level_one(one), level_one(two))
    many <- data[rep(1:400, 25), ]
    expect_identical(predict(one, many, threads = 1), predict(two, many, threads = 2))
  }
})

test_that("collapsed prediction equals the weighted sum of the candidates", {
  data <- toy_table(150)
  fit <- seeded_stack(y ~ ., data, every_learner(), 3)
  weights <- withr::with_seed(2, runif(length(coef(fit))))
  fit <- recombine(fit, combine_fixed(weights))
  expect_equal(
    predict(fit, data), drop(predict(fit, data, type = "candidates") %*% weights), tolerance = 1e-5
  )
})

test_that("classes come back in the response's own order", {
  data <- iris
  data$Species <- factor(data$Species, c("virginica", "unused", "setosa", "versicolor"))
  fit <- seeded_stack(Species ~ ., data, quick_learners())
  probabilities <- predict(fit, data)
  expect_identical(colnames(probabilities), c("virginica", "setosa", "versicolor"))
  expect_equal(rowSums(probabilities), rep(1, 150))
  expect_gt(mean(predict(fit, data, type = "class") == data$Species), 0.9)
  expect_identical(dim(level_one(fit)), c(150L, length(coef(fit)), 3L))
  two <- seeded_stack(factor(am, 1:0) ~ wt, mtcars, quick_learners())
  expect_gt(cor(predict(two, mtcars), mtcars$am == 0), 0.5)
  expect_gt(
    cor(predict(seeded_stack(am == 1 ~ wt, mtcars, quick_learners()), mtcars), mtcars$am), 0.5
  )
})

test_that("update() changes the formula and the arguments", {
  data <- toy_table()
  fit <- stackreg(y ~ ., data, learn_linear(), folds = turns(data))
  direct <- stackreg(y ~ a + g, data, learn_linear(), folds = turns(data, 3))
  expect_equal(level_one(update(fit, . ~ . - b, folds = turns(data, 3))), level_one(direct))
  expect_equal(formula(fit), y ~ ., ignore_attr = TRUE)
})

test_that("all-zero weights predict zero and say so", {
  data <- data.frame(x = 1:20, y = rep(c(-1, 1), 10))
  fit <- stackreg(y ~ x, data, learn_mean(), folds_loo())
  expect_identical(predict(fit, data), numeric(20))
  expect_output(print(fit), "no candidate beat")
})
