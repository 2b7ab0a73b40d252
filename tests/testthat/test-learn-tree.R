test_that("subtrees agree with rpart on Boston", {
  skip_if_not_installed("rpart")
  skip_if_not_installed("MASS")
  boston <- data.frame(MASS::Boston[c(1:11, 13)], y = MASS::Boston$medv)
  expect_equal(refit_candidates(learn_tree(), boston), rpart_subtrees(full_rpart(boston), 1:50))
})

test_that("subtrees agree with rpart under factors, ties, weights and size limits", {
  skip_if_not_installed("rpart")
  for (seed in 1:6) {
    set.seed(seed)
    data <- droplevels(na.omit(mixed_frame(200)))
    weights <- if (seed %% 2) rexp(nrow(data))
    min_leaf <- c(1, 3, 7)[seed %% 3 + 1]
    expect_equal(
      refit_candidates(learn_tree(1:20, 8, min_leaf), data, weights = weights),
      rpart_subtrees(full_rpart(data, weights, 8, min_leaf), 1:20)
    )
  }
})

test_that("level-one values are rpart's predictions from the other folds", {
  skip_if_not_installed("rpart")
  set.seed(1)
  data <- friedman_frame(300)
  fold <- rep(1:3, 100)
  z <- level_one(stackreg(y ~ ., data, learn_tree(1000, 40, 15), folds = fold))
  for (k in 1:3) {
    expected <- predict(full_rpart(data[fold != k, ], NULL, 40, 15), data[fold == k, ])
    expect_equal(unname(z[fold == k, 1]), unname(expected))
  }
})

test_that("a subtree does not depend on which others are requested", {
  for (seed in 1:10) {
    set.seed(seed)
    data <- mixed_frame(300)
    if (seed > 5) data$y <- sign(data$number) * (data$tied %% 2 - 0.5) + rnorm(300, sd = 0.3)
    all <- refit_candidates(learn_tree(c(1:30, 1000), min_split = 2), data)
    k <- sample(2:20, 1)
    expect_identical(refit_candidates(learn_tree(k, min_split = 2), data)[, 1], all[, k])
    expect_true(all(apply(all[, 1:30], 2, function(fitted) length(unique(fitted))) <= 1:30))
  }
})

test_that("missing values go to the side that fits them, or to their own", {
  set.seed(1)
  x <- c(runif(60), rep(NA, 20))
  for (level in c(0, 1, 5)) {
    data <- data.frame(x = x, y = ifelse(is.na(x), level, x > 0.4) + rnorm(80, sd = 0.05))
    fitted <- refit_candidates(learn_tree(c(2, 3), min_split = 80), data)
    expect_equal(fitted[, 1], best_stump(data["x"], data$y))
  }
})

test_that("the best split is found among columns with different numbers of missing values", {
  for (seed in 1:12) {
    set.seed(seed)
    data <- friedman_frame(40, noise = 10)
    data[1:6] <- lapply(data[1:6], function(x) replace(x, sample(40, sample(0:25, 1)), NA))
    weights <- if (seed %% 2) rexp(40)
    expect_equal(
      refit_candidates(learn_tree(2, min_split = 40), data, weights = weights)[, 1],
      best_stump(data[1:6], data$y, if (seed %% 2) weights else rep(1, 40))
    )
  }
})

test_that("a value or level that training lacked goes to the heavier side", {
  for (x in list(1:30, factor(rep(1:3, each = 10)), ordered(rep(1:3, each = 10)))) {
    for (y in list(rep(c(1, 2), c(10, 20)), rep(c(2, 1), c(20, 10)))) {
      new <- data.frame(x = if (is.factor(x)) c(NA, "unseen") else c(NA, NaN))
      expect_equal(refit_candidates(learn_tree(2), data.frame(x, y), new)[, 1], c(2, 2))
    }
  }
})

test_that("class trees make rpart's Gini splits", {
  skip_if_not_installed("rpart")
  for (classes in c(2, 4)) {
    set.seed(classes)
    data <- data.frame(a = rnorm(400), b = factor(sample(7, 400, TRUE)))
    data$y <- factor((as.integer(data$b) + (data$a > 0) + (runif(400) < 0.2)) %% classes)
    control <- rpart::rpart.control(60, 20, cp = -1, 0, 0, xval = 0)
    expected <- unname(predict(rpart::rpart(y ~ ., data, control = control), data))
    found <- drop(refit_candidates(learn_tree(1000, 60, 20), data))
    expect_equal(found, if (classes == 2) expected[, 2] else expected)
  }
})

test_that("many levels are split by the share of each class", {
  data <- data.frame(x = factor(rep(1:30, 10)))
  data$y <- factor(as.integer(data$x) %% 3)
  expect_equal(drop(refit_candidates(learn_tree(3), data)), diag(3)[as.integer(data$y), ])
})

test_that("values that differ only in their last digits are sorted and separated", {
  set.seed(1)
  data <- data.frame(x = c(-1e50, 1e50, -0, 0, 1 + sample(200) * .Machine$double.eps))
  data$y <- as.double(data$x > 1 + 77 * .Machine$double.eps)
  expect_identical(refit_candidates(learn_tree(2), data)[, 1], data$y)
})

test_that("learn_tree() names a bad argument", {
  expect_error(learn_tree(0), "`leaves`", class = "stackreg_error_argument")
  expect_error(learn_tree(min_split = 1), "`min_split`", class = "stackreg_error_argument")
  expect_error(learn_tree(min_leaf = 1.5), "`min_leaf`", class = "stackreg_error_argument")
  expect_identical(learn_tree(c(5, 2, 5))$settings$leaves, c(2L, 5L))
})
