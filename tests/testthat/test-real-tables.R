# Raw tables, as a new user would bring them.

expect_beats_mean <- function(formula, data, share) {
  withr::local_seed(1)
  data <- data[sample(nrow(data), min(nrow(data), 500)), ]
  fit <- stackreg(formula, data, folds = 3)
  baseline <- summary(stackreg(formula, data, learn_mean()))$stack_loss
  expect_lt(summary(fit)$stack_loss, share * baseline)
  expect_true(all(is.finite(predict(fit, data))))
}

test_that("airquality works raw", {
  expect_beats_mean(Ozone ~ ., airquality, 0.4)
})

test_that("modeldata's tables work raw", {
  skip_if_not_installed("modeldata")
  skip_on_cran()
  expect_beats_mean(log(Sale_Price) ~ ., modeldata::ames, 0.2)
  expect_beats_mean(Status ~ ., modeldata::credit_data, 0.85)
  expect_beats_mean(species ~ ., modeldata::penguins, 0.1)
  expect_beats_mean(sex ~ ., modeldata::penguins, 0.4)
  expect_beats_mean(ridership ~ ., modeldata::Chicago, 0.2)
})

test_that("a spreadsheet's CSV gives the clean result or names the cause", {
  clean <- transform(toy_table(), day = as.Date("2024-01-01") + 1:60)
  lines <- function(write = write.csv, data = clean) capture.output(write(data, row.names = FALSE))
  stack_from <- function(text) seeded_stack(y ~ ., read.csv(text = text), quick_learners())
  undated <- lines(data = clean[1:4])
  expected <- coef(stack_from(undated))
  expect_identical(coef(stack_from(c(undated[1:9], ",,,", "", undated[-(1:9)], ",,,"))), expected)
  expect_error(stack_from(c("Survey 2024,,,", undated)), "title above the header")
  expect_error(stack_from(gsub(",", ";", undated)), "read.csv2")
  expect_error(
    stack_from(lines(write.csv2, transform(clean[1:4], a = 1:60, b = 60:1))), "read.csv2"
  )
  expect_error(
    stack_from(lines(data = transform(clean[1:4], b = sub(".", ",", b, fixed = TRUE)))),
    "`b`.*`dec`"
  )
  expect_equal(coef(stack_from(lines())), coef(seeded_stack(y ~ ., clean, quick_learners())))
  local_dates <- transform(clean, day = format(day, "%d/%m/%Y"))
  expect_error(stack_from(lines(data = local_dates)), "`day` seems to hold dates")
  expect_error(stack_from(c(undated, undated[1])), "seems to hold numbers")
})
