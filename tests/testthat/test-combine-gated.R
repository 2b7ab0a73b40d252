# The first forecaster is good below zero and the second above.
two_regimes <- function(rows) {
  data <- data.frame(temp = runif(rows, -1, 1), other = rnorm(rows), y = rnorm(rows, 3))
  cold <- data$temp < 0
  z <- data$y + cbind(
    cold = rnorm(rows, sd = 1 - 0.9 * cold), warm = rnorm(rows, sd = 0.1 + 0.9 * cold)
  )
  list(held = as_held(z, data$y), data = data)
}

test_that("gating finds who is good where, and beats constant weights on new rows", {
  set.seed(1)
  train <- two_regimes(1500)
  test <- two_regimes(1500)
  error <- function(blend) mean((test$held$y - blend_values(blend, test$held, test$data))^2)
  constant <- error(fit_combiner(combine_nnls(), train$held))
  for (terms in c(~temp, ~ other + temp, ~ factor(temp < 0))) {
    blend <- fit_combiner(combine_gated(terms), train$held, train$data)
    expect_lt(error(blend), 0.3 * constant)
    weights <- weights_by_row(blend, data.frame(temp = c(-50, 0.8, NA), other = 0))
    expect_lt(max(abs(weights - rbind(1:0, 0:1, 0.5))), 0.1)
    expect_equal(blend$weights, colMeans(weights_by_row(blend, train$data)))
    expect_gte(min(unlist(blend$tables)), 0)
  }
})

test_that("a column that says nothing usually leaves the weights constant", {
  set.seed(2)
  is_constant <- replicate(8L, {
    train <- two_regimes(200)
    blend <- fit_combiner(combine_gated(~other), train$held, train$data)
    isTRUE(
      all.equal(
        weights_by_row(blend, train$data)[1L, ], fit_combiner(combine_nnls(), train$held)$weights
      )
    )
  })
  expect_gte(sum(is_constant), 6L)
})

test_that("shifts and scales change nothing, and the weights are continuous", {
  set.seed(3)
  train <- two_regimes(400)
  weights <- function(held, temp) {
    blend <- fit_combiner(combine_gated(~temp), held, data.frame(temp))
    weights_by_row(blend, data.frame(temp = seq(min(temp), max(temp), length.out = 500L)))
  }
  plain <- weights(train$held, train$data$temp)
  expect_lt(max(abs(diff(plain))), 0.01)
  expect_equal(
    weights(as_held(train$held$z / 1e9, train$held$y / 1e9), train$data$temp + 1e9), plain,
    tolerance = 1e-5
  )
  expect_lt(
    max(abs(weights(as_held(train$held$z + 1e9, train$held$y + 1e9), train$data$temp) - plain)),
    0.03
  )
})

test_that("classes are gated on their logits", {
  set.seed(4)
  held <- class_problem(900, 2, 3L)
  side <- data.frame(side = rep(c("a", "b"), 450))
  held$z[side$side == "a", 1:3] <- held$z[sample(900, 450), 1:3]
  held$z[side$side == "b", 4:6] <- held$z[sample(900, 450), 4:6]
  blend <- fit_combiner(combine_gated(~side), held, side)
  weights <- weights_by_row(blend, side)
  expect_true(weights[1L, 2L] > 2 * weights[1L, 1L] && weights[2L, 1L] > 2 * weights[2L, 2L])
  z <- pmax(held$z, blend$least)
  odds <- z[, 1:3]^weights[, 1L] * z[, 4:6]^weights[, 2L]
  expect_equal(blend_values(blend, held, side), odds / rowSums(odds))
})

test_that("a gated stack predicts, gives intervals, plots and holds no environment", {
  set.seed(5)
  data <- transform(airquality, Month = factor(Month), flat = 1, empty = NA)
  halve <- function(x) x / 2
  for (terms in c(~ halve(Solar.R) + Month, ~flat, ~ empty + Wind)) {
    fit <- stackreg(
      Ozone ~ Wind + Temp, data, list(learn_mean(), learn_tree(1:4)),
      combiner = combine_gated(terms)
    )
    expected <- rowSums(gate_weights(fit, data) * predict(fit, data, type = "candidates"))
    expect_equal(unname(predict(fit, data, interval = "prediction")[, "fit"]), expected)
    expect_length(predict(fit, data[0L, ]), 0L)
    serialize(fit, NULL, refhook = function(env) fail("The fit holds an environment."))
  }
  pdf(NULL)
  on.exit(dev.off())
  drawn <- plot_gate(fit, "Wind")
  expect_equal(
    unname(rowSums(drawn)[1L]),
    sum(gate_weights(fit, data[which.min(data$Wind + 0 * data$Ozone), ]))
  )
  expect_error(plot_gate(recombine(fit, combine_nnls())), class = "stackreg_error_argument")
  expect_error(combine_gated(~.), class = "stackreg_error_formula")
})
