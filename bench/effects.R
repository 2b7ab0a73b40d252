# What the simulations of a causal effect share.

# A treatment `a` whose effect on `y` is 1. Both depend on the covariates, and not linearly.
confounded_rows <- function(n) {
  w <- data.frame(
    w1 = rnorm(n), w2 = rnorm(n), w3 = rbinom(n, 1, 0.5), w4 = runif(n, -2, 2), w5 = rnorm(n)
  )
  a <- rbinom(n, 1, true_propensity(w))
  y <- a + true_control(w) + rnorm(n, sd = 1.5)
  data.frame(w, a, y)
}

true_propensity <- function(w) {
  plogis(-0.4 + 0.6 * w$w1 - 0.4 * w$w2 + 0.5 * w$w3 + 0.3 * (w$w4^2 - 1.33))
}

true_control <- function(w) w$w1 + 0.5 * w$w2^2 - 0.5 * w$w2 + 0.7 * w$w3 + 0.6 * w$w4^2

# Runs are kept as they finish, so that a long simulation can be made in parts.
add_run <- function(run, file) {
  is_new <- !file.exists(file)
  write.table(run, file, append = !is_new, sep = ",", row.names = FALSE, col.names = is_new)
}

describe_effects <- function(estimate, se) {
  sprintf(
    "%d runs: coverage %.3f, bias %.3f, root mean squared error %.3f, mean standard error %.3f",
    length(estimate), mean(abs(estimate - 1) <= qnorm(0.975) * se), mean(estimate - 1),
    sqrt(mean((estimate - 1)^2)), mean(se)
  )
}
