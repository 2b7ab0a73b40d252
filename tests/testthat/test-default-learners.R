default_kinds <- function(rows, columns = 20, outputs = 1, classes = outputs > 1, sparse = FALSE) {
  shape <- list(
    rows = rows, columns = columns, width = columns, classification = classes, outputs = outputs,
    sparse = sparse, folds = 10
  )
  learners <- default_library(shape)
  structure(
    vapply(learners, `[[`, "", "kind"),
    candidates = sum(vapply(learners, function(x) plan_learner(x, shape)$candidates, 0)),
    screened = vapply(learners, function(x) !is.null(x$screen), NA)
  )
}

test_that("nothing whose cost is quadratic in the rows is used on many of them", {
  expect_true("kernel" %in% default_kinds(3000))
  expect_false("kernel" %in% default_kinds(3000, outputs = 10))
  expect_true(all(c("net", "knn") %in% default_kinds(5000, classes = TRUE)))
  large <- default_kinds(1e6, classes = TRUE)
  expect_setequal(large, c("mean", "lasso", "mars", "boost", "net"))
  expect_lt(attr(large, "candidates"), 30)
})

test_that("wide data is screened for all but the linear learners, and sparse data stays sparse", {
  wide <- default_kinds(200, 5000)
  expect_identical(attr(wide, "screened"), !wide %in% c("mean", "lasso", "ridge"))
  expect_setequal(default_kinds(1e4, 1e5, sparse = TRUE), c("mean", "lasso"))
})

test_that("every shape gets a library that can be planned", {
  for (rows in c(2, 29, 30, 3001, 1e5 + 1, 1e8)) {
    for (columns in c(1, 301)) expect_gt(attr(default_kinds(rows, columns), "candidates"), 10)
  }
})

test_that("the default stack learns a smooth function among noise columns", {
  new <- even_table(500, 10, seed = 2, noise = 0)
  error <- function(rows) {
    mean((predict(seeded_stack(y ~ ., even_table(rows, 10), folds = 5), new) - new$y)^2)
  }
  expect_lt(error(30), var(new$y))
  expect_lt(error(400), 0.2^2 / 3)
  expect_lt(error(3200), 0.2^2 / 10)
})

test_that("on pure noise the default stack is as good as the mean", {
  noise <- function(rows, seed) {
    withr::with_seed(seed, data.frame(matrix(rnorm(rows * 8), rows), y = 5 + rnorm(rows)))
  }
  new <- noise(2000, 0)
  ratios <- vapply(1:4, function(seed) {
    data <- noise(200, seed)
    predicted <- predict(seeded_stack(y ~ ., data, folds = 5), new)
    mean((predicted - new$y)^2) / mean((mean(data$y) - new$y)^2)
  }, 0)
  expect_lt(mean(ratios), 1.03)
})
