test_that("a member predicts the mean of its fits, each with its own columns and blueprint", {
  learners <- list(learn_tree(2:4), with_screen(learn_linear(), 1), learn_plain(), learn_ridge(1:2))
  for (classes in c(0, 3)) {
    data <- with_classes(toy_table(), classes)
    fit <- seeded_stack(y ~ scale(a) + b, data, learners, 3, combine_mean())
    other <- seeded_stack(y ~ b + scale(a), data[1:40, ], learners, 3, combine_mean())
    both <- fit
    for (m in 1:3) {
      added <- replace(other$members[[m]]$fits[[1]], "blueprint", other$blueprints)
      both$members[[m]]$fits[[2]] <- added
    }
    values <- function(fit) matrix(aperm(predict(fit, data, type = "candidates"), order), 60)
    order <- if (classes) c(1, 3, 2) else 1:2
    averaged <- seq_len(5 * max(classes, 1))
    expected <- values(fit)
    expected[, averaged] <- (expected[, averaged] + values(other)[, averaged]) / 2
    expect_equal(values(both), expected)
    expect_equal(as.vector(predict(both, data)), rowMeans(matrix(expected, ncol = 7)))
    expect_length(predict(both, data[0, ]), 0)
  }
})

test_that("conditions name the user's outermost call, without its data", {
  call_of <- function(code) conditionCall(tryCatch(code, condition = identity))
  fit <- stackreg(y ~ ., toy_table(), learn_linear())
  unseen <- transform(toy_table(), g = "z")
  calls <- alist(
    folds_cv(1), stackreg(y ~ absent, unseen), predict(fit, unseen), level_one(slim(fit)),
    assess(y ~ a, unseen, list()), stackreg::learn_tree(0)
  )
  for (call in calls) expect_identical(call_of(eval(call)), call)
  expect_identical(
    deparse1(call_of(do.call(level_one, list(mtcars)))), "level_one(`<data.frame>`)"
  )
})
