test_that("a custom learner shares the native folds, weights and columns", {
  data <- toy_table()
  fit <- seeded_stack(
    y ~ ., data, list(own = learn_lm(), learn_linear()), folds_cv(4, 2), weights = 1:60
  )
  expect_equal(level_one(fit)[, "own"], level_one(fit)[, "linear"])
  candidates <- predict(fit, data, type = "candidates")
  expect_equal(candidates[, "own"], candidates[, "linear"])
})

test_that("a matrix gives several candidates, even for one row", {
  both <- learn_custom(function(x, y, weights) range(y), function(model, x) {
    cbind(low = rep(model[1], nrow(x)), high = model[2])[seq_len(nrow(x)), ]
  })
  data <- data.frame(x = 1:6, y = c(3, 1, 4, 1.5, 9, 2))
  fit <- stackreg(y ~ x, data, both, folds_loo())
  expect_named(coef(fit), c("custom_low", "custom_high"))
  expect_equal(level_one(fit)[5, ], c(1, 4), ignore_attr = TRUE)
  expect_equal(predict(fit, data[1, ]), sum(coef(fit) * c(1, 9)))
})

test_that("the frame is learned from the training rows", {
  data <- data.frame(n = c(1, 3, NA, 100, 5, NA), g = c("a", "b", "b", "c", "a", NA), y = 1:6)
  seen <- list()
  spy <- function(...) {
    learn_custom(function(x, y, weights) NULL, function(model, x) {
      seen[[length(seen) + 1]] <<- x
      rep(1, nrow(x))
    }, ...)
  }
  stackreg(y ~ ., data, list(spy(), spy(factors = TRUE, impute = FALSE)), folds_manual(1:3, 4:6))
  expect_identical(seen[[2]], data.frame(n = c(100, 5, 2), n_missing = c(0, 0, 1), gb = c(1, 0, 1)))
  expect_identical(
    seen[[4]], data.frame(n = c(100, 5, NA), g = factor(c(NA, "a", NA), c("a", "b")))
  )
})

test_that("class probabilities are matched by name", {
  reversed <- function(x, y, weights) rev(c(proportions(table(droplevels(y)))))
  shares <- learn_custom(reversed, function(model, x) {
    matrix(model, nrow(x), length(model), TRUE, list(NULL, names(model)))
  })
  for (y in list(rep(c("u", "v"), c(20, 40)), rep(c("u", "v", "w"), c(1, 20, 39)))) {
    z <- unname(level_one(seeded_stack(toy_table()[1:2], y, list(shares, learn_mean()), turns(y))))
    z <- array(z, c(60, 2, length(z) / 120))
    expect_equal(z[, 1, ], z[, 2, ])
  }
})

test_that("a failing learner is dropped with its name, fold and cause", {
  data <- transform(toy_table(), a = 1:60)
  failing <- function(result) {
    learn_custom(function(x, y, weights) 0, function(model, x) if (7 %in% x$a) result(x) else x$b)
  }
  causes <- list(
    "no luck" = function(x) stop("no luck"), "missing or infinite" = function(x) x$a * NA,
    "2 predictions for 15 rows" = function(x) 1:2, "instead of numbers" = function(x) letters[x$a]
  )
  alone <- stackreg(y ~ ., data, learn_linear(), turns(data))
  for (cause in names(causes)) {
    learners <- list(bad = failing(causes[[cause]]), learn_linear())
    expect_warning(
      fit <- stackreg(y ~ ., data, learners, turns(data)),
      paste0("`bad` failed in fold 3: .*", cause),
      class = "stackreg_warning_learner"
    )
    expect_identical(predict(fit, data), predict(alone, data))
  }
  expect_error(
    stackreg(y ~ ., data, lapply(unname(causes[1:2]), failing), turns(data)),
    "no luck.*missing or infinite",
    class = "stackreg_error_learner"
  )
  honest <- suppressWarnings(assess(y ~ ., data, learners))
  expect_identical(honest$table$method[-(1:3)], "linear")
})

test_that("add_learners() equals one fit, refits nothing and refuses other data", {
  data <- toy_table()
  data$y[4] <- NA
  fits <- 0
  counting <- learn_custom(function(x, y, weights) {
    fits <<- fits + 1
    mean(y)
  }, function(model, x) rep(model, nrow(x)))
  more <- list(learn_tree(1:3), with_terms(learn_linear(), ~ poly(a, 2)))
  weights <- rep(0:2, 20)
  first <- seeded_stack(y ~ ., data, list(counting, learn_tree(4)), 5, weights = weights)
  added <- add_learners(first, more, data)
  expect_identical(fits, 6)
  whole <- seeded_stack(y ~ ., data, c(list(counting, learn_tree(4)), more), 5, weights = weights)
  expect_equal(level_one(added), level_one(whole))
  expect_equal(predict(added, data), predict(whole, data))
  edited <- list(transform(data, y = y + 1), transform(data, a = replace(a, 9, 0)))
  for (other in c(list(data[60:1, ], data[-1, ]), edited)) {
    expect_error(add_learners(first, more, other), class = "stackreg_error_data")
  }
  by_matrix <- stackreg(as.matrix(mtcars[-1]), mtcars$mpg, learn_mean())
  expect_named(
    coef(add_learners(by_matrix, learn_linear(), as.matrix(mtcars[-1]))), c("mean", "linear")
  )
})

test_that("the name of a lone row is not taken for a class", {
  data <- with_classes(toy_table(20)[c("b", "y")], 2)
  logistic <- learn_custom(
    function(x, y, weights) glm(y ~ ., binomial, cbind(x, y = y)),
    function(model, x) predict(model, x, type = "response")
  )
  values <- function(data) level_one(stackreg(y ~ ., data, logistic, folds_loo()))
  expect_equal(values(transform(data, y = factor(as.integer(y)))), values(data))
})

test_that("add_learners() refuses sparse data whose values are in other columns", {
  skip_if_not_installed("Matrix")
  one_hot <- function(level) Matrix::sparseMatrix(seq_along(level), level, x = 1)
  level <- rep(1:3, 10)
  fit <- stackreg(one_hot(level), level + sin(1:30), learn_ridge())
  expect_error(add_learners(fit, learn_mean(), one_hot(rev(level))), "differs")
  expect_s3_class(add_learners(fit, learn_mean(), one_hot(level)), "stackreg")
  fit$cases$fingerprint <- fit$cases$fingerprint[1] # as 0.1.0 saved it
  expect_s3_class(add_learners(fit, learn_mean(), one_hot(level)), "stackreg")
})
