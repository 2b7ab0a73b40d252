# tools/save-fixture.R makes a fixture. Once its format is released, it is never made again.
test_that("fits saved in every released format open whole", {
  fixtures <- list.files(test_path("fixtures"), "^format-[0-9]+.*[.]rds$", full.names = TRUE)
  expect_gte(length(fixtures), 1)
  for (saved in lapply(fixtures, readRDS)) {
    level <- if (is.null(saved$others)) 0.8 else 0.6
    for (other in saved$others) {
      expect_equal(do.call(predict, other$call), other$predictions, tolerance = 1e-5)
      expect_output(print(other$call[[1]]))
    }
    for (case in saved$cases) {
      fit <- case$fit
      expect_equal(predict(fit, saved$data), case$predictions, tolerance = 1e-5)
      expect_identical(coef(fit), case$weights)
      expect_output(print(summary(fit)), "best single candidate")
      if (!is.null(case$candidates)) {
        expect_equal(
          predict(fit, saved$data[1:5, ], type = "candidates"), case$candidates, tolerance = 1e-5
        )
        expect_identical(level_one(fit), case$level_one)
        if (!is.null(case$fitted)) expect_equal(fitted(fit), case$fitted)
        expect_equal(sum(coef(recombine(fit, combine_best()))), 1)
      }
      if (!is.null(case$interval)) {
        expect_equal(
          predict(fit, saved$data, interval = "prediction", level = level), case$interval,
          tolerance = 1e-5
        )
      }
    }
  }
})

test_that("a saved fit predicts in a new process, and holds nothing of its maker's", {
  data <- toy_table()
  make <- function() {
    secret <- paste(rep("do-not-save", 10), collapse = "")
    power <- 3
    bend <- function(x) abs(x)^power
    by_formula <- learn_custom(
      function(x, y, weights) lm(y ~ bend(a), x), function(model, x) predict(model, x)
    )
    learners <- c(every_learner(), list(by_formula, with_terms(learn_ridge(), ~ splines::ns(b, 2))))
    list(
      stackreg(y ~ bend(a) + ., data, learners, folds_cv(3, strata = ~g), combine_mean()),
      do.call(
        stackreg,
        list(
          y ~ ., cbind(data, unused = secret)[names(data)], learn_ridge(), 3,
          combine_gated(~ bend(b))
        )
      )
    )
  }
  fits <- make()
  bytes <- serialize(fits, NULL)
  expect_length(grepRaw("do-not-save", bytes, fixed = TRUE), 0)
  file <- withr::local_tempfile()
  saveRDS(list(fits, data), file)
  run_fresh(bquote({
    saved <- readRDS(.(file))
    saveRDS(lapply(saved[[1]], predict, saved[[2]]), .(file))
  }))
  expect_identical(readRDS(file), lapply(fits, predict, data))
})

test_that("a native fit holds no environment and no predictors", {
  data <- toy_table()
  fit <- do.call(
    stackreg, list(y ~ . + poly(b, 2), data, quick_learners(), folds_cv(3, group = ~g))
  )
  environments <- 0
  serialize(fit, NULL, refhook = function(e) {
    environments <<- environments + 1
    NULL
  })
  expect_identical(environments, 0)
  expect_length(
    grepRaw(writeBin(data$a[2:3], raw(), endian = "big"), serialize(fit, NULL), fixed = TRUE), 0
  )
})

test_that("slim() predicts the same from less", {
  data <- toy_table(500)
  fit <- seeded_stack(y ~ ., data, every_learner(), 3)
  small <- slim(fit)
  expect_identical(
    predict(small, data, interval = "prediction"), predict(fit, data, interval = "prediction")
  )
  expect_identical(capture.output(print(small)), capture.output(print(fit)))
  expect_lt(length(serialize(small, NULL)), length(serialize(fit, NULL)) / 2)
  expect_error(level_one(small), "slim")
})

test_that("a newer format and a damaged fit are errors of their own class", {
  fit <- stackreg(mpg ~ ., mtcars, learn_tree(2:3))
  expect_error(
    predict(replace(fit, "format", 99L), mtcars), "newer", class = "stackreg_error_damaged"
  )
  for (part in c("members", "blend", "blueprints", "candidates")) {
    expect_error(predict(replace(fit, part, list(NULL)), mtcars), class = "stackreg_error_damaged")
  }
  fit$members[[1]]$fits[[1]]$model[[1]] <- "text"
  expect_error(predict(fit, mtcars), class = "stackreg_error_damaged")
})
