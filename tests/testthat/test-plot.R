# What a plot drew, as the arguments of one graphics routine.
drawn <- function(code, routine) {
  withr::local_pdf(NULL)
  grDevices::dev.control("enable")
  margins <- graphics::par("mar", "mfrow")
  force(code)
  expect_identical(graphics::par("mar", "mfrow"), margins)
  calls <- lapply(grDevices::recordPlot()[[1]], function(entry) as.list(entry[[2]]))
  lapply(Filter(function(call) identical(call[[1]]$name, routine), calls), `[`, -1)
}

test_that("the panels show the fit's own numbers", {
  data <- toy_table()
  fit <- seeded_stack(y ~ ., data, quick_learners())
  points <- function(type) drawn(plot(fit, type), "C_plotXY")[[1]][[1]]
  expect_equal(points("weights")$x, sort(coef(fit)[coef(fit) > 0], TRUE), ignore_attr = TRUE)
  expect_equal(points("observed")[1:2], list(x = fitted(fit), y = data$y))
  expect_equal(drawn(plot(fit, "paths"), "C_abline")[[1]][[3]], mean(residuals(fit)^2))
  expect_identical(drawn(plot(fit, "correlation"), "C_text")[[1]][[2]][c(1, 5, 9)], rep("1.00", 3))
  for (classes in c(0, 2, 3)) {
    expect_length(
      drawn(plot(seeded_stack(y ~ ., with_classes(data, classes), learn_mean())), "C_plot_new"), 4
    )
  }
})

test_that("assessments and folds plot", {
  honest <- withr::with_seed(1, assess(y ~ ., toy_table(), quick_learners()))
  expect_equal(drawn(plot(honest), "C_plotXY")[[1]][[1]]$x, honest$table$difference[-1])
  blocks <- drawn(plot(folds_time(1:20, initial = 10, blocks = 2, gap = 2)), "C_rect")
  expect_equal(unlist(lapply(blocks[1:2], `[`, c(1, 3))), c(1, 9, 11, 16), ignore_attr = TRUE)
})

test_that("permutation importance is the rise in loss, for the original columns", {
  test <- transform(toy_table(2000, 2), noise = cos(1:2000))
  fit <- seeded_stack(
    y ~ a + I(b^2) + g + noise, transform(toy_table(300), noise = sin(1:300)), learn_linear()
  )
  ranking <- withr::with_seed(1, permutation_importance(fit, test))
  expect_identical(ranking$column, c("a", "b", "g", "noise"))
  expect_equal(ranking$importance[1:2], 2 * c(var(2 * test$a), var(3 * test$b^2)), tolerance = 0.1)
  expect_lt(abs(ranking$importance[4]), 0.01)
  expect_equal(drawn(plot(ranking), "C_plotXY")[[1]][[1]]$x, ranking$importance)
})
