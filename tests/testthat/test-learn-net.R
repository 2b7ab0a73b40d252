# The loss of 16 hidden units; `x` has a column for each row.
plain_net_loss <- function(parameters, x, y, w, classification) {
  first <- seq_len(16 * nrow(x))
  z <- matrix(parameters[first], 16) %*% x
  scores <- crossprod(rbind(z * stats::plogis(z), 1), matrix(parameters[-first], 17))
  if (!classification) {
    return(sum(w * (scores - y)^2) / 2)
  }
  sum(w * (log(rowSums(exp(scores)) + (ncol(y) == 1)) - rowSums(y * scores)))
}

test_that("the loss is the plain one, and the gradient its numerical derivative", {
  withr::local_seed(1)
  x <- rbind(matrix(rnorm(28), 4), 1)
  w <- runif(7)
  responses <- list(cbind(rnorm(7)), cbind(rep_len(0:1, 7) + 0), diag(3)[rep_len(1:3, 7), ])
  for (kind in 1:3) {
    y <- responses[[kind]]
    parameters <- rnorm(16 * 5 + 17 * ncol(y), sd = 0.5)
    loss <- function(shift) plain_net_loss(parameters + shift, x, y, w, kind > 1)
    slopes <- apply(diag(1e-5, length(parameters)), 1, function(h) (loss(h) - loss(-h)) / 2e-5)
    ours <- function() .Call(C_net_gradient, parameters, x, y, w, kind > 1)
    expect_equal(ours(), c(loss(0), slopes), tolerance = 1e-6)
    expect_equal(with_narrow_kernels(ours()), ours(), tolerance = 1e-6)
  }
})

test_that("a smooth function is learned to well below the noise", {
  fit <- smooth_fit(even_table(1000), learn_net())
  expect_lt(least_error(fit, even_table(500, seed = 2, noise = 0)), 0.2^2 / 5)
})

test_that("class probabilities come close to the truth", {
  for (count in 2:3) {
    fit <- smooth_fit(class_table(1500, count), learn_net())
    expect_lt(min(excess_log_loss(fit, class_table(500, count, seed = 2))), 0.015)
  }
})

test_that("case weights decide between rows that disagree", {
  data <- data.frame(x = rep(seq(0, 1, length.out = 100), each = 2), y = c(0, 1))
  learner <- learn_net(epochs = 100)
  fit <- seeded_stack(y ~ x, data, learner, folds = 3, weights = rep(c(1, 3), 100))
  expect_equal(drop(candidates_on(fit, data)), rep(0.75, 200), tolerance = 0.03)
})

test_that("later checkpoints do not change earlier ones", {
  data <- even_table(100)
  run <- function(epochs) level_one(smooth_fit(data, learn_net(epochs = epochs, patience = 0)))
  expect_identical(run(c(2, 5, 20))[, 1:2], run(c(2, 5)))
})

test_that("only the units asked for are trained", {
  model <- smooth_fit(even_table(100), learn_net(5, epochs = 10))$members[[1]]$fits[[1]]$model
  expect_identical(rowSums(matrix(model$parameters[1:64], 16) != 0), rep(c(4, 0), c(5, 11)))
})

test_that("bad settings are refused", {
  for (bad in list(list(hidden = 0), list(epochs = 0), list(decay = -1), list(rate = 2))) {
    expect_error(do.call(learn_net, bad), names(bad), class = "stackreg_error_argument")
  }
})
