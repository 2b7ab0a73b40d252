# Coverage of tmle's 95% interval for an effect of 1, with SL.stackreg for outcome and propensity.
#
#   Rscript bench/tmle.R FIRST LAST RESULTS.csv    adds those seeds' runs to the file
#   Rscript bench/tmle.R RESULTS.csv               reports on it

library(stackreg)
suppressMessages(library(SuperLearner))
options(stackreg.threads = 1)
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "effects.R"))

one_run <- function(seed) {
  set.seed(seed)
  data <- confounded_rows(500)
  effect <- tmle::tmle(
    data$y, data$a, data[1:5],
    Q.SL.library = "SL.stackreg", g.SL.library = "SL.stackreg", V.Q = 5, V.g = 2, evalATT = FALSE
  )$estimates$ATE
  data.frame(seed, estimate = effect$psi, se = sqrt(effect$var.psi))
}

arguments <- commandArgs(trailingOnly = TRUE)
file <- arguments[length(arguments)]
if (length(arguments) == 3) {
  for (seed in as.integer(arguments[1]):as.integer(arguments[2])) add_run(one_run(seed), file)
} else {
  with(read.csv(file), writeLines(describe_effects(estimate, se)))
}
