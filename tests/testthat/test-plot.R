test_that("the panels show the fit's own numbers", {
  data <- toy_table()
  fit <- seeded_stack(y ~ ., data, quick_learners())
  bars <- drawn(plot(fit, "weights"), "C_rect")[[1]][[3]]
  expect_equal(bars, sort(coef(fit)[coef(fit) > 0], TRUE), ignore_attr = TRUE)
  expect_equal(drawn(plot(fit), "C_plotXY")[[1]][[1]][1:2], list(x = fitted(fit), y = data$y))
  expect_equal(drawn(plot(fit, "paths"), "C_abline")[[1]][[3]], summary(fit)$stack_loss)
  expect_identical(drawn(plot(fit, "correlation"), "C_text")[[1]][[2]][c(1, 5, 9)], rep("1.00", 3))
  expect_length(drawn(plot(slim(fit)), "C_plot_new"), 1)
  one_held <- stackreg(y ~ ., data, learn_linear(), folds_manual(1:59, 60))
  expect_length(drawn(plot(one_held), "C_plot_new"), 1)
  expect_error(plot(one_held, "observed"), "No row has both")
  for (classes in c(0, 2, 3)) {
    fit <- seeded_stack(y ~ ., with_classes(data, classes), learn_mean())
    expect_length(drawn(plot(fit), "C_plot_new"), 2 + (classes > 0))
    every <- c("weights", "paths", "correlation", "observed")
    expect_length(drawn(plot(fit, every, main = "Mine"), "C_plot_new"), 4)
  }
})

test_that("a rare class has its ROC curve, and calibration over the risks that occur", {
  data <- toy_table(1000)
  data$y <- withr::with_seed(3, runif(1000) < plogis(data$a / 2 - 3.5))
  fit <- seeded_stack(y ~ ., data, learn_linear())
  curve <- drawn(plot(fit, "roc"), "C_plotXY")[[2]][[1]]
  expect_equal(sum(diff(curve$x) * curve$y[-1]), stack_metrics(fit)[["auc"]])
  calibration <- drawn(plot(fit, "calibration"), "C_plotXY")
  expect_lt(max(calibration[[1]][[1]]$x), 0.2)
  expect_equal(calibration[[2]][[1]]$y, colMeans(matrix(data$y[order(fitted(fit))], 100)))
})

test_that("axes are labelled in plain figures", {
  data <- transform(toy_table(), y = 1e5 * exp(y / 2), a = 1e6 * a)
  fit <- seeded_stack(y ~ ., data, quick_learners())
  axes <- c(
    drawn(plot(fit, c("observed", "paths")), "C_axis"),
    drawn(plot(partial_effect(fit, data, "a")), "C_axis"),
    drawn(plot(permutation_importance(fit, data)), "C_axis")
  )
  is_lettered <- function(axis) {
    !"n" %in% axis[[c("xaxt", "yaxt")[axis[[1]]]]] && !isFALSE(axis[[3]])
  }
  labels <- lapply(Filter(is_lettered, axes), `[[`, 3)
  expect_length(labels, 8)
  expect_true(all(vapply(labels, is.character, NA)))
  expect_no_match(unlist(labels), "e[+]")
  expect_match(unlist(labels), ",000", all = FALSE)
})

test_that("assessments and folds plot", {
  honest <- withr::with_seed(1, assess(y ~ ., toy_table(), quick_learners()))
  errors <- sqrt(honest$table$loss)
  expect_equal(drawn(plot(honest), "C_plotXY")[[1]][[1]]$x, errors[-1] - errors[1])
  blocks <- drawn(plot(folds_time(1:20, initial = 10, blocks = 2, gap = 2)), "C_rect")
  expect_equal(unlist(lapply(blocks[1:2], `[`, c(1, 3))), c(1, 9, 11, 16), ignore_attr = TRUE)
})
