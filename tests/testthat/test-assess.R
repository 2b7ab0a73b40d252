test_that("assess() equals stacks fitted by hand on the outer folds", {
  data <- toy_table(60)
  data$w <- rep(1:3, 20)
  inner <- rep(1:5, each = 12)
  outer <- turns(data, 3)
  result <- assess(y ~ ., data, quick_learners(), inner, weights = w, outer = outer)
  stack <- best <- average <- numeric(60)
  for (k in 1:3) {
    fit <- stackreg(y ~ ., data[outer != k, ], quick_learners(), inner[outer != k], weights = w)
    z <- predict(fit, data[outer == k, ], type = "candidates")
    stack[outer == k] <- predict(fit, data[outer == k, ])
    best[outer == k] <- z[, which.min(summary(fit)$candidates$loss)]
    average[outer == k] <- rowMeans(z)
  }
  expect_equal(predict(result), stack)
  expect_equal(predict(result, method = "best"), best)
  table <- as.data.frame(result)
  expect_identical(table$method, c("stack", "best", "average", "mean", "ridge", "tree"))
  expect_equal(table$loss[3], weighted.mean((data$y - average)^2, data$w))
  expect_output(print(result), "plain average")
})

test_that("standard errors are those of paired differences, by cluster under groups", {
  data <- toy_table(60)
  data$id <- rep(1:15, each = 4)
  differences <- function(result) {
    (data$y - predict(result, method = "mean"))^2 - (data$y - predict(result))^2
  }
  plain <- withr::with_seed(1, assess(y ~ . - id, data, quick_learners()))
  expect_equal(plain$table$difference_se[4], sd(differences(plain)) / sqrt(60))
  grouped <- withr::with_seed(1, assess(y ~ ., data, quick_learners(), folds_cv(3, group = ~id)))
  expect_equal(
    grouped$table$difference_se[4], sd(tapply(differences(grouped), data$id, mean)) / sqrt(15)
  )
})

test_that("standard errors in time grow with serial correlation", {
  withr::local_seed(1)
  design <- list(weights = rep(1, 1000), time = 1:1000, label_end = 1:1000 + 9)
  values <- replicate(200, stats::filter(rnorm(1009), rep(1, 10), sides = 1)[-(1:9)])
  result <- mean_and_error(values, design)
  expect_equal(mean(result$se), sd(result$mean), tolerance = 0.15)
})

test_that("groups and time reach the inner folds", {
  data <- toy_table(80)
  data$id <- rep(1:20, each = 4)
  data$tag <- data$id
  honest <- function(allowed) {
    learn_custom(function(x, y, weights) x$tag, function(model, x) {
      if (!all(x$tag %in% utils::head(model, 3)) && !allowed(model, x$tag)) stop("leak")
      rep(1, nrow(x))
    })
  }
  apart <- honest(function(train, test) !any(test %in% train))
  later <- honest(function(train, test) max(train) + 1 < min(test))
  expect_no_error(assess(y ~ tag, data, apart, outer = folds_cv(4, group = ~id)))
  expect_no_error(assess(y ~ tag, data, later, outer = folds_time(~id, ~ id + 1, 0.6, 2)))
  walk <- assess(y ~ tag, data, later, folds_time(~id, gap = 1, blocks = 2))
  expect_identical(which(is.na(predict(walk))), 1:40)
  expect_error(assess(y ~ tag, data, apart), "leak")
})

test_that("pure noise shows no gain over the mean", {
  gains <- vapply(1:6, function(seed) {
    withr::local_seed(seed)
    data <- data.frame(matrix(rnorm(500), 100), y = rnorm(100, 5))
    table <- assess(
      y ~ ., data, c(quick_learners(), list(learn_knn(), learn_forest(trees = 20)))
    )$table
    table$difference[table$method == "mean"] / table$loss[1]
  }, 0)
  expect_lt(mean(gains), 0.005)
  expect_gt(mean(gains), -0.1)
})

test_that("a class that an outer fold lacks keeps its column", {
  data <- with_classes(toy_table(45), 2)
  data$y <- factor(replace(as.character(data$y), 1, "lone"))
  result <- withr::with_seed(1, assess(data[1:3], data$y, quick_learners(), outer = 3))
  expect_identical(colnames(predict(result)), c("a", "b", "lone"))
  expect_equal(rowSums(predict(result)), rep(1, 45))
})

test_that("the interval covers a true loss that two standard errors miss", {
  withr::local_seed(1)
  losses <- matrix(rlnorm(100 * 2000, sdlog = 2), 100)
  table <- compare_losses(losses, seq_len(2000), list(), NULL)
  expect_lt(mean(abs(table$loss - exp(2)) < 2 * table$se), 0.8)
  expect_gt(mean(table$lower < exp(2) & exp(2) < table$upper), 0.93)
})

test_that("on many even losses the interval is the normal one with twice the variance", {
  losses <- cbind(withr::with_seed(1, rnorm(1e4, 10)))
  table <- compare_losses(losses, "stack", list(), NULL)
  margin <- 1.96 * sqrt(2) * sd(losses) / 100
  expect_equal(c(table$lower, table$upper) - mean(losses), c(-margin, margin), tolerance = 0.01)
  exact <- compare_losses(cbind(numeric(5), 2), c("stack", "best"), list(), NULL)
  expect_equal(c(exact$lower, exact$upper), c(0, 2, 0, 2))
})

test_that("the lower limit follows the learning curve, which neither rises nor plunges", {
  curve <- function(power) list(inner = 0.9^-power, seen = -log(0.9), ahead = -log(0.8))
  gains <- vapply(c(-1, 0.5, 3), function(power) final_gain(1, curve(power)), 0)
  expect_equal(exp(-gains), c(1, sqrt(0.8), 0.8))
})
