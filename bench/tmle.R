# Coverage of tmle's 95% interval for an effect of 1, with SL.stackreg for outcome and propensity:
#   Rscript bench/tmle.R [RUNS]

library(stackreg)
library(SuperLearner)
options(stackreg.threads = 1)
runs <- as.integer(c(commandArgs(trailingOnly = TRUE), 300)[1])

one_run <- function(seed, n = 500) {
  set.seed(seed)
  w <- data.frame(
    w1 = rnorm(n), w2 = rnorm(n), w3 = rbinom(n, 1, 0.5), w4 = runif(n, -2, 2), w5 = rnorm(n)
  )
  propensity <- with(w, plogis(-0.4 + 0.6 * w1 - 0.4 * w2 + 0.5 * w3 + 0.3 * (w4^2 - 1.33)))
  treated <- rbinom(n, 1, propensity)
  y <- treated + with(w, w1 + 0.5 * w2^2 - 0.5 * w2 + 0.7 * w3 + 0.6 * w4^2) + rnorm(n, sd = 1.5)
  effect <- tmle::tmle(
    y, treated, w,
    Q.SL.library = "SL.stackreg", g.SL.library = "SL.stackreg", V.Q = 5, V.g = 2, evalATT = FALSE
  )$estimates$ATE
  result <- c(estimate = effect$psi, lower = effect$CI[1], upper = effect$CI[2])
  message(seed, ": ", toString(round(result, 3)))
  result
}

results <- as.data.frame(t(vapply(seq_len(runs), one_run, numeric(3))))
with(results, cat(sprintf(
  "%d runs: coverage %.3f, mean estimate %.3f, sd %.3f, mean width %.3f\n",
  runs, mean(lower <= 1 & upper >= 1), mean(estimate), sd(estimate), mean(upper - lower)
)))
