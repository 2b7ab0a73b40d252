data <- toy_table()
fits <- list(
  formula = seeded_stack(y ~ ., data, every_learner(), 3),
  xy = seeded_stack(data[1:3], data$y, every_learner(), 3),
  terms = seeded_stack(y ~ log(b) + a * g + as.numeric(g), data, every_learner(), 3),
  classes = seeded_stack(y ~ ., with_classes(data, 3), every_learner(), 3)
)
all_of <- function(fit, new) unname(predict(fit, new, type = "candidates"))

test_that("the order of columns and levels, extra columns and text categories change nothing", {
  for (fit in fits) {
    expected <- all_of(fit, data)
    expect_identical(all_of(fit, cbind(extra = "e", data[3:1])), expected)
    expect_identical(all_of(fit, transform(data, g = factor(g, c("r", "s", "q", "p")))), expected)
    expect_identical(all_of(fit, transform(data, g = as.character(g))), expected)
  }
  by_matrix <- stackreg(as.matrix(mtcars[-1]), mtcars$mpg, quick_learners())
  expect_identical(predict(by_matrix, as.matrix(rev(mtcars))), predict(by_matrix, mtcars))
})

test_that("a missing column is an error even if the workspace has that name", {
  assign("b", data$b, globalenv())
  withr::defer(rm("b", envir = globalenv()))
  for (fit in fits) {
    expect_error(predict(fit, data[-2]), "no column `b`", class = "stackreg_error_data")
  }
})

test_that("numbers arriving as text, a factor or a date are an error", {
  for (fit in fits) {
    for (wrong in list(as.character(data$b), factor(data$b), Sys.Date() + 1:60)) {
      expect_error(
        predict(fit, transform(data, b = wrong)), "`b` held numbers", class = "stackreg_error_data"
      )
    }
  }
})

test_that("missing values give finite predictions, however they are typed", {
  for (fit in fits) {
    typed <- all_of(fit, transform(data, b = NA_real_, g = factor(NA, levels(g))))
    expect_true(all(is.finite(typed)))
    expect_identical(all_of(fit, transform(data, b = NA, g = NA)), typed)
  }
})

test_that("an unseen level is missing, with one warning", {
  new <- transform(data, g = replace(as.character(g), 1:2, c("zz", "")))
  for (fit in fits[c("formula", "xy", "classes")]) {
    warnings <- capture_warnings(values <- all_of(fit, new))
    expect_length(warnings, 1)
    expect_match(warnings, "\"zz\" in `g`")
    expect_identical(values, all_of(fit, transform(data, g = replace(g, 1:2, NA))))
  }
})

test_that("one row gives one value, and no rows give none", {
  for (fit in fits[1:3]) {
    expect_equal(predict(fit, data[7, ]), predict(fit, data)[7], tolerance = 1e-6)
    expect_identical(predict(fit, data[0, ]), numeric())
  }
  expect_identical(dim(predict(fits$classes, data[7, ])), c(1L, 3L))
  expect_identical(dim(predict(fits$classes, data[0, ])), c(0L, 3L))
  expect_length(predict(fits$classes, data[0, ], type = "class"), 0)
})
