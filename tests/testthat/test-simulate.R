test_that("the design has the stated clusters, correlations and signal", {
  design <- breiman_design(-0.7, 2)
  b <- unname(design$coefficients)
  expect_equal(b / b[9L], replace(numeric(40), c(9:11, 19:21, 29:31), c(1, 4, 1)))
  expect_equal(design$covariance[3L, 5:6], c(x5 = 0.49, x6 = -0.343))

  set.seed(1)
  data <- breiman_sample(breiman_design(-0.7, 2, rows = 2e4))
  expect_lt(max(abs(cov(data[1:40]) - design$covariance)), 0.05)
  signal <- drop(as.matrix(data[1:40]) %*% b)
  expect_equal(c(var(signal), var(data$y - signal)), c(1, 1), tolerance = 0.03)
})

test_that("model error is the rows times the excess squared error", {
  design <- breiman_design(0.7, 3)
  b <- design$coefficients
  estimates <- cbind(exact = b, none = 0, off = b + c(1, -1, numeric(38)))
  expect_equal(model_error(estimates, design), c(exact = 0, none = 60, off = 60 * (2 - 1.4)))
  expect_error(model_error(c(1, b), design), "intercept", class = "stackreg_error_argument")
  expect_error(breiman_design(1, 1), "`r`", class = "stackreg_error_argument")
  expect_error(breiman_sample(list()), "`design`", class = "stackreg_error_argument")
})

test_that("a repetition scores what the public interface gives", {
  set.seed(2)
  results <- breiman_simulation(1, r = 0.7, h = 2, folds = 60, threads = 1)
  set.seed(2)
  set.seed(draw_seeds(1L))
  design <- breiman_design(0.7, 2)
  learners <- list(learn_subsets(intercept = FALSE), learn_ridge(0.1 * (1:40)^2, FALSE, FALSE))
  fit <- stackreg(y ~ ., breiman_sample(design), learners = learners, folds = folds_loo())
  errors <- vapply(simulation_methods(), function(method) {
    model <- as_linear(recombine(fit, method$combiner, candidates = method$candidates))
    model_error(coef(model)[-1L], design)
  }, 0)
  expect_equal(setNames(results$error, results$method), errors)
  expect_equal(results$members[results$method == "stacked both"], sum(coef(fit) > 0))
})

test_that("results do not depend on the number of processes", {
  run <- function(threads) {
    set.seed(3)
    breiman_simulation(2, r = c(0, 0.7), h = 1:2, threads = threads)
  }
  results <- run(1)
  expect_identical(run(2), results)
  expect_true(all(table(results[c("r", "h", "repetition", "folds", "method")]) == 1L))
})
