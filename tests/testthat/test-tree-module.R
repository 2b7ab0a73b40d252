# What the three tree learners have in common.

tree_learners <- function() {
  list(
    tree = learn_tree(c(3, 12)),
    forest = learn_forest(5, shrinkage = c(0, 5)),
    extra = learn_forest(5, splits = "random"),
    boost = learn_boost(c(5, 20), sample_rows = 0.7, sample_columns = 0.7, patience = 0)
  )
}

tree_stack <- function(data, ..., learners = tree_learners()) {
  set.seed(1)
  fold <- rep_len(1:3, nrow(data))
  stackreg(data[names(data) != "y"], data$y, learners, folds = fold, ...)
}

with_classes <- function(data, classes) {
  if (classes > 0) data$y <- cut(rank(data$y), classes, letters[1:classes])
  data
}

test_that("a row's level-one values depend on no other held-out row", {
  for (classes in c(0, 2, 3)) {
    set.seed(classes)
    data <- changed <- with_classes(mixed_frame(240), classes)
    others <- seq(4, 240, 3)
    changed[others, ] <- data[sample(240, length(others)), ]
    changed$number[others] <- rnorm(length(others), 5)
    changed$y[1] <- changed$y[which(changed$y != changed$y[1])[1]]
    levels(changed$many) <- c(levels(changed$many), "0")
    changed$many[others[1:5]] <- "0"
    first_row <- function(data) matrix(level_one(tree_stack(data)), 240)[1, ]
    expect_identical(first_row(changed), first_row(data))
  }
})

test_that("results do not depend on threads or on the vector instructions", {
  for (classes in c(0, 3)) {
    set.seed(2)
    data <- with_classes(mixed_frame(3000), classes)
    expected <- level_one(tree_stack(data, threads = 1))
    expect_identical(level_one(tree_stack(data, threads = 2)), expected)
    use_wide_kernels(FALSE)
    narrow <- level_one(tree_stack(data))
    use_wide_kernels(TRUE)
    expect_equal(narrow, expected)
  }
})

test_that("a single fit is the same when threads share it", {
  for (classes in c(0, 3)) {
    set.seed(2)
    data <- with_classes(
      cbind(constant = 1, friedman_frame(40000)[1:4], mixed_frame(40000)), classes
    )
    held_out <- function(threads) {
      set.seed(1)
      folds <- folds_holdout(0.1, refit = FALSE)
      learners <- c(tree_learners()[1:2], list(learn_boost(c(1, 3))))
      level_one(stackreg(y ~ ., data, learners, folds, combine_best(), threads = threads))
    }
    expect_identical(held_out(2), held_out(1))
  }
})

test_that("units of the predictors, response and weights do not matter", {
  set.seed(3)
  data <- mixed_frame(300)
  data[c("number", "y")] <- round(data[c("number", "y")] * 1024) / 1024
  w <- rexp(300)
  expected <- level_one(tree_stack(data, weights = w))
  for (unit in c(1e-9, 1e9)) {
    scaled <- transform(data, number = number * unit, y = y * unit)
    expect_equal(level_one(tree_stack(scaled, weights = w * unit)) / unit, expected)
  }
  shifted <- transform(data, number = number + 1e9, y = y + 1e9)
  expect_equal(level_one(tree_stack(shifted, weights = w)) - 1e9, expected, tolerance = 1e-5)
})

test_that("the stack's prediction is the weighted sum of its candidates, row by row", {
  set.seed(4)
  data <- mixed_frame(200)
  weights <- c(0.1, 0.3, 0.2, 0.1, 0.2, 0.4, 0.3)
  fit <- tree_stack(data, combiner = combine_fixed(weights))
  candidates <- predict(fit, data, type = "candidates")
  expect_equal(predict(fit, data), drop(candidates %*% weights), tolerance = 1e-12)
  expect_identical(predict(fit, data[7, ], type = "candidates"), candidates[7, , drop = FALSE])
})

test_that("degenerate data give the mean", {
  y <- c(1, 2, 3, 6)
  learners <- tree_learners()
  learners$forest <- learners$boost <- NULL
  learners$boost <- learn_boost(3, checkpoints = 1)
  flat <- data.frame(constant = 1, empty = NA_real_, level = factor("a"), y = y)
  expect_equal(c(predict(tree_stack(flat, learners = learners), flat, "candidates")), rep(3, 16))
  constant <- transform(mixed_frame(50), y = 1e9 + 0.1)
  expect_true(all(level_one(tree_stack(constant)) == 1e9 + 0.1))
})

test_that("a class that a fold lacks, and extreme weights, give probabilities", {
  set.seed(5)
  data <- mixed_frame(90)
  data$y <- factor(c("rare", sample(c("a", "b"), 89, TRUE)))
  z <- level_one(tree_stack(data, weights = 10^runif(90, -14, 14)))
  expect_true(all(z >= 0 & z <= 1))
  expect_equal(c(rowSums(z, dims = 2)), rep(1, 90 * 7))
})

test_that("a factor with many levels is used if it matters, and does little harm if not", {
  set.seed(6)
  both <- friedman_frame(2000)
  both$level <- factor(sample(100, 2000, TRUE))
  error <- function(learner, data) {
    predicted <- refit_candidates(learner, data[1:1000, ], data[-(1:1000), ])
    mean((predicted[, ncol(predicted)] - data$y[-(1:1000)])^2)
  }
  effect <- rnorm(100, sd = 5)
  for (learner in list(learn_forest(50, 4), learn_boost(c(1, 150), 3))) {
    plain <- error(learner, both[names(both) != "level"])
    expect_lt(error(learner, both), 1.15 * plain)
    expect_lt(error(learner, transform(both, y = y + effect[level])), plain + 0.4 * var(effect))
  }
})

test_that("a damaged model gives a prediction or an error", {
  set.seed(7)
  data <- mixed_frame(900)
  learners <- c(tree_learners(), list(deep = learn_forest(2, min_leaf = 1)))
  fit <- tree_stack(data, learners = learners)
  for (trial in 1:300) {
    damaged <- fit
    member <- sample(length(learners), 1)
    model <- fit$members[[member]]$fits[[1]]$model
    field <- sample(which(lengths(model) > 0), 1)
    wrong <- if (is.integer(model[[field]])) c(NA, -1L, 0L, 1L, 300L, 2147483647L) else c(NaN, Inf)
    model[[field]][sample(length(model[[field]]), 1)] <- sample(wrong, 1)
    if (trial %% 5 == 0) model[[field]] <- model[[field]][-1]
    damaged$members[[member]]$fits[[1]]$model <- model
    rows <- seq_len(sample(c(1, 100), 1))
    result <- tryCatch(
      predict(damaged, data[rows, ], type = sample(c("response", "candidates"), 1)),
      stackreg_error = function(error) 0
    )
    if (!all(is.finite(result))) break
  }
  expect_true(all(is.finite(result)))
})

test_that("leaves that are not finite are reported as damage", {
  set.seed(8)
  data <- friedman_frame(60)
  for (learner in tree_learners()) {
    fit <- tree_stack(data, learners = learner)
    fit$members[[1]]$fits[[1]]$model$value[] <- NaN
    expect_error(predict(fit, data), class = "stackreg_error_damaged")
  }
})
