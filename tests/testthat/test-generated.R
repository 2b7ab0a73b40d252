test_that("messy jobs end in finite predictions or one of our own errors", {
  seeds <- case_seeds(if (identical(Sys.getenv("NOT_CRAN"), "true")) 400 else 60)
  outcomes <- vapply(seeds, messy_outcome, "")
  expect_identical(paste(seeds, outcomes)[!outcomes %in% c("finite", "refused")], character())
  expect_gt(mean(outcomes == "finite"), 0.5)
})

test_that("a logistic fit past double precision comes to an end", {
  # Ridge without an intercept, on columns whose means are 1e15 times their spread.
  expect_identical(messy_outcome(2302), "finite")
})

test_that("damaged fits end in a prediction or an R error", {
  # A check on R 4.2 would abort where R itself gives a warning or an error.
  withr::local_envvar("_R_CHECK_LENGTH_1_LOGIC2_" = "true", "_R_CHECK_LENGTH_1_CONDITION_" = "true")
  data <- transform(toy_table(), a = replace(a, 1:5, NA), h = ordered(1:3))
  libraries <- c(every_learner(FALSE), list(with_screen(learn_ridge(), 2)))
  fits <- lapply(c(0, 2, 3), function(classes) {
    lapply(libraries, function(learner) {
      fit <- seeded_stack(y ~ ., with_classes(data, classes), learner, 2)
      # With every candidate in use, every array is walked.
      recombine(fit, combine_mean())
    })
  })
  others <- list(NULL, combine_gated(~b), combine_learner(learn_tree(2:3)))
  fits <- c(do.call(c, fits), lapply(others, function(combiner) {
    seeded_stack(y ~ . + poly(b, 2), data, quick_learners(), 3, combiner)
  }))
  data$day <- as.Date("2024-01-01") + 1:60
  data$title <- paste(c("red", "tan", "blue"), c("ant", "bee", "cat", "dog", "eel"))
  fits <- c(fits, rep(list(seeded_stack(y ~ ., data, with_features(learn_ridge(1)), 2)), 4))
  rising <- list(learn_mars(), learn_boost(10), learn_ridge(1, clip = TRUE))
  fits <- c(fits, rep(list(
    seeded_stack(y ~ a + b + g, data, rising, 2, combine_mean(), monotone = c(b = 1)),
    seeded_stack(abs(y) ~ a + g + offset(log(b)), data, rising, 2, family = "tweedie")
  ), 3))
  paths <- lapply(fits, element_paths)
  outcomes <- vapply(case_seeds(400), damaged_outcome, "", fits, paths, data)
  expect_setequal(outcomes, c("predicted", "error"))
})

test_that("learn_linear() equals lm() on random formulas, weights and subsets", {
  expect_identical(oracle_failures(lm_oracle, 150), character())
})

test_that("the container changes nothing", {
  for (package in c("tibble", "data.table", "xts")) skip_if_not_installed(package)
  expect_identical(oracle_failures(container_oracle, 50), character())
})

test_that("the locale and the spelling of names and levels change nothing", {
  expect_identical(oracle_failures(spelling_oracle, 120), character())
})

test_that("a future plan changes nothing", {
  skip_on_cran()
  skip_if_not_installed("future")
  workers <- parallel::makeCluster(2)
  withr::defer(parallel::stopCluster(workers))
  former <- future::plan("cluster", workers = workers)
  withr::defer(future::plan(former))
  expect_identical(oracle_failures(plan_oracle, 8), character())
})

test_that("changing the input after the fit changes nothing", {
  skip_if_not_installed("data.table")
  expect_identical(oracle_failures(mutation_oracle, 15), character())
})

test_that("no folds, combiner or copies make pure noise look predictable", {
  expect_identical(oracle_failures(noise_oracle, 100), character())
})
