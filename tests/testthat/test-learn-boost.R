exact_boost <- function(rounds, depth = 1, penalty = 0) {
  learn_boost(rounds, depth, 0.5, min_leaf = 1, penalty = penalty, bins = 255, patience = 0)
}

test_that("boosting agrees with an exhaustive search", {
  set.seed(1)
  data <- round(friedman_frame(150, 10), 1)
  data$x1[1:20] <- NA
  data$x4[data$x4 > 0.8] <- NA
  weights <- runif(150, 0.8, 1.2)
  expect_equal(
    refit_candidates(exact_boost(1:3, 2, 2), data, weights = weights),
    plain_boost(data[1:10], data$y, 3, 2, 0.5, weights, 2),
    tolerance = 1e-6
  )
})

test_that("many rows and many columns agree with it too", {
  for (shape in list(c(20000, 5), c(300, 31))) {
    set.seed(1)
    data <- round(friedman_frame(shape[1], shape[2]) * 3)
    x <- rev(data[names(data) != "y"])
    expect_equal(
      refit_candidates(exact_boost(1:2, 2), cbind(x, y = data$y)),
      plain_boost(x, data$y, 2, 2, 0.5, rep(1, shape[1]), 0),
      tolerance = 1e-4
    )
  }
})

test_that("logistic boosting takes Newton steps", {
  set.seed(2)
  data <- round(friedman_frame(150, 5, noise = 3), 1)
  is_high <- as.double(data$y > 14)
  data$y <- factor(is_high)
  expect_equal(
    qlogis(refit_candidates(exact_boost(1:4, 1, 1), data)),
    plain_boost(data[1:5], is_high, 4, 1, 0.5, rep(1, 150), 1, logistic = TRUE),
    tolerance = 1e-6
  )
})

test_that("multinomial boosting converges to the class shares of each group", {
  set.seed(3)
  data <- data.frame(x = rep(1:2, each = 100), y = factor(sample(3, 200, TRUE, 1:3)))
  shares <- unname(unclass(prop.table(table(data), 1)))
  fitted <- refit_candidates(exact_boost(c(1, 40)), data)
  expect_equal(fitted[c(1, 200), 2, ], shares, tolerance = 1e-5)
})

test_that("held-out values are what a fit on the other folds predicts", {
  set.seed(4)
  data <- friedman_frame(200)
  fold <- rep(1:2, 100)
  learner <- exact_boost(c(2, 5), 2, 1)
  z <- level_one(stackreg(y ~ ., data, learner, folds = fold))
  expected <- refit_candidates(learner, data[fold == 2, ], data[fold == 1, ])
  expect_equal(unname(z[fold == 1, ]), expected)
})

test_that("early stopping shortens the path and changes no checkpoint", {
  set.seed(5)
  data <- friedman_frame(200, noise = 10)
  path <- function(rounds, patience) {
    set.seed(1)
    level_one(stackreg(y ~ ., data, learn_boost(rounds, sample_rows = 0.5, patience = patience), 3))
  }
  whole <- path(seq(10, 200, 10), 0)
  stopped <- path(seq(10, 200, 10), 2)
  expect_identical(ncol(whole), 20L)
  expect_lt(ncol(stopped), 10)
  expect_identical(stopped, whole[, seq_len(ncol(stopped))])
  expect_identical(path(c(30, 200), 0), whole[, c(3, 20)])
})

test_that("a leaf has at least `min_leaf` rows, and a tree at most 2^depth leaves", {
  set.seed(6)
  data <- friedman_frame(500)
  sizes <- function(depth) table(refit_candidates(learn_boost(1, depth, min_leaf = 17), data))
  expect_length(sizes(3), 8)
  expect_identical(min(sizes(12)), 17L)
})

test_that("sampled rows and columns and coarse bins still find the function", {
  set.seed(7)
  data <- friedman_frame(1000, 10)
  new <- friedman_frame(500, 10, noise = 0)
  learner <- learn_boost(c(1, 300), 3, sample_columns = 0.5, max_rows = 400, bins = 4)
  expect_lt(mean((refit_candidates(learner, data, new)[, 2] - new$y)^2), 1)
})

test_that("one value of `rounds` gives checkpoints up to it", {
  expect_identical(learn_boost(64, checkpoints = 3)$settings$rounds, c(36L, 48L, 64L))
  expect_identical(learn_boost(64, checkpoints = 1)$settings$rounds, 64L)
  expect_identical(learn_boost(c(20, 10))$settings$rounds, c(10L, 20L))
})

test_that("learn_boost() names a bad argument", {
  bad <- list(rounds = 0, depth = 25, rate = 0, sample_rows = 2, bins = 1, penalty = -1)
  for (name in names(bad)) {
    expect_error(do.call(learn_boost, bad[name]), name, class = "stackreg_error_argument")
  }
})

test_that("random cuts are spread over a column, respect `min_leaf`, and still learn", {
  data <- data.frame(x = 1:200, y = sqrt(1:200))
  left <- vapply(1:40, function(seed) {
    learner <- learn_boost(1, 1, min_leaf = 30, bins = 255, splits = "random")
    stump <- withr::with_seed(seed, refit_candidates(learner, data))
    sum(stump == stump[1])
  }, 0)
  expect_true(all(left >= 30 & left <= 170))
  expect_gt(suppressWarnings(ks.test(left, "punif", 30, 170))$p.value, 0.01)
  data <- withr::with_seed(1, friedman_frame(1000))
  error <- function(splits) {
    mean((fitted(seeded_stack(y ~ ., data, learn_boost(splits = splits), 3)) - data$y)^2)
  }
  expect_lt(error("random"), error("best"))
})

test_that("an averaged plan keeps the very models that gave its level-one values", {
  data <- withr::with_seed(1, friedman_frame(120))
  fit <- stackreg(y ~ ., data, learn_mean(), turns(data))
  x <- list(x = as.matrix(data[1:6]), levels = integer(6), ordered = integer(6))
  target <- list(y = cbind(data$y), family = new_family("gaussian"))
  shape <- list(rows = 120, columns = 6, width = 6, outputs = 1L, family = target$family)
  for (learner in list(learn_boost(300, rate = 0.5), learn_ridge(1:2))) {
    plan <- replace(plan_learner(learner, shape), c("seed", "average"), list(1L, TRUE))
    run <- list(plans = list(plan), encoded = x, splits = fit$folds)
    block <- .Call(C_fit_runs, list(run), target, 1L, NULL)[[1]]
    expect_true(block$averaged)
    reached <- seq_len(block$candidates)
    for (k in 1:4) {
      member <- list(engine = plan$engine, candidates = reached, model = block$models[[1]][[k]])
      z <- .Call(
        C_predict_members, list(member), list(x), reached + 0, FALSE, target$family, 1L, 1L
      )
      expect_equal(z[turns(data) == k, ], block$z[turns(data) == k, reached])
    }
  }
})
