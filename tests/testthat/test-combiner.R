test_that("a damaged blend is refused", {
  set.seed(1)
  held <- class_problem(50, 3)
  data <- data.frame(x = rnorm(50))
  for (combiner in list(combine_nnls(), combine_logistic(), combine_gated(~x))) {
    blend <- check_blend(fit_combiner(combiner, held, data), 3L, 1L)
    optional <- c("calibration", "honest", if (blend$kind == "gated") "least")
    for (part in setdiff(names(blend), optional)) {
      for (value in list(NULL, NA, c(7L, 7L), c("a", "b"))) {
        damaged <- replace(blend, part, list(value))
        expect_error(check_blend(damaged, 3L, 1L), class = "stackreg_error_damaged")
      }
    }
    expect_error(check_blend(blend, 4L), class = "stackreg_error_damaged")
  }
})

test_that("a row's prediction does not depend on the rows beside it", {
  set.seed(2)
  held <- class_problem(700, 5, 3L)
  for (combiner in list(combine_nnls(), combine_logloss())) {
    blend <- fit_combiner(combiner, held)
    rows <- c(699L, 2L, 513L)
    expect_identical(blend_values(blend, held_rows(held, rows)), blend_values(blend, held)[rows, ])
    expect_identical(dim(blend_values(blend, held_rows(held, integer()))), c(0L, 3L))
  }
})

test_that("a combiner's folds keep groups whole and never look ahead", {
  held <- as_held(matrix(0, 60, 1), 1:60, folds = 1L)
  grouped <- replace(held, "group", list(rep(1:12, 5)))
  timed <- replace(held, c("time", "label_end"), list(60:1, 60:1 + 4))
  expect_length(combiner_splits(as_held(held$z, 1:60, folds = 60L)), 10L)
  expect_length(combiner_splits(grouped), 10L)
  expect_length(combiner_splits(timed), 9L)
  for (split in combiner_splits(grouped)) {
    expect_false(any(grouped$group[split$train] %in% grouped$group[split$test]))
  }
  for (split in combiner_splits(timed)) {
    expect_lt(max(timed$label_end[split$train]), min(timed$time[split$test]))
  }
})

test_that("a combiner prints its settings", {
  expect_output(print(combine_mean(top = 5)), "combiner: mean.*top: 5")
  expect_output(print(combine_gated(~temp)), "terms: ~temp")
})

test_that("rows given as weights are the same as copies, and other rows count for nothing", {
  set.seed(1)
  for (columns in c(5, 80)) {
    problem <- forecast_problem(300, columns)
    problem$z[1:20, ] <- 1e90
    problem$y[1:20] <- -1e90
    held <- as_held(problem$z, problem$y, runif(300))
    rows <- sample(21:300, 300, replace = TRUE)
    for (combiner in list(combine_nnls(), combine_simplex(), combine_best())) {
      expect_equal(fit_on_rows(combiner, held, rows), fit_combiner(combiner, held_rows(held, rows)))
    }
  }
})
