# The AIPW estimate of an effect of 1 from 500 rows, with outcome and propensity cross-fitted on
# five folds: by cross_fit(), and by SuperLearner's six learners on the same rows and folds.
#
#   Rscript bench/aipw.R METHOD FIRST LAST RESULTS.csv    adds those seeds' runs to the file
#   Rscript bench/aipw.R RESULTS.csv                      reports on it
#
# METHOD is stackreg, superlearner, or truth, which shows what the true functions reach on the same
# samples. Seconds are processor time on one thread.

library(stackreg)
options(stackreg.threads = 1)
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "peers-superlearner.R"))
source(file.path(here, "effects.R"))

# A method gives each row's `propensity`, and its outcome if `treated` and if `control`.
by_stackreg <- function(data, fold) {
  outcome <- cross_fit(y ~ ., data, outer = fold)
  data.frame(
    propensity = fitted(cross_fit(a ~ . - y, data, outer = fold)),
    treated = predict(outcome, transform(data, a = 1)),
    control = predict(outcome, transform(data, a = 0))
  )
}

by_superlearner <- function(data, fold) {
  unsplit(lapply(split(seq_along(fold), fold), superlearner_fold, data), fold)
}

by_truth <- function(data, fold) {
  control <- true_control(data)
  data.frame(propensity = true_propensity(data), treated = control + 1, control)
}

superlearner_fold <- function(test, data) {
  learn <- function(y, x, new_x, family) {
    drop(SuperLearner::SuperLearner(
      y, x, new_x, family, six_learners, env = asNamespace("SuperLearner")
    )$SL.predict)
  }
  x <- data[names(data) != "y"]
  w <- x[names(x) != "a"]
  both <- rbind(transform(x[test, ], a = 1), transform(x[test, ], a = 0))
  outcomes <- matrix(learn(data$y[-test], x[-test, ], both, gaussian()), ncol = 2)
  data.frame(
    propensity = learn(data$a[-test], w[-test, ], w[test, ], binomial()),
    treated = outcomes[, 1], control = outcomes[, 2], row.names = test
  )
}

aipw <- function(data, fit) {
  propensity <- pmin(pmax(fit$propensity, 0.025), 0.975)
  scores <- fit$treated - fit$control + ifelse(
    data$a == 1, (data$y - fit$treated) / propensity, (fit$control - data$y) / (1 - propensity)
  )
  list(estimate = mean(scores), se = sd(scores) / sqrt(nrow(data)))
}

one_run <- function(seed, method) {
  set.seed(seed)
  data <- confounded_rows(500)
  fold <- sample(rep_len(1:5, nrow(data)))
  learn <- switch(method, stackreg = by_stackreg, superlearner = by_superlearner, truth = by_truth)
  seconds <- system.time(fit <- learn(data, fold), gcFirst = FALSE)[["user.self"]]
  data.frame(method, seed, aipw(data, fit), seconds)
}

report <- function(runs) {
  for (own in split(runs, runs$method)) {
    cat(sprintf("%-13s", own$method[1]), describe_effects(own$estimate, own$se), sprintf(
      "; %.2f s a run\n", mean(own$seconds)
    ), sep = "")
  }
}

arguments <- commandArgs(trailingOnly = TRUE)
file <- arguments[length(arguments)]
if (length(arguments) == 4) {
  if (arguments[1] == "superlearner") {
    for (peer in c("SuperLearner", "glmnet", "earth", "ranger", "xgboost")) loadNamespace(peer)
  }
  for (seed in as.integer(arguments[2]):as.integer(arguments[3])) {
    add_run(one_run(seed, arguments[1]), file)
  }
} else {
  runs <- read.csv(file)
  report(runs)
  cat("On the seeds that all ran:\n")
  report(runs[runs$seed %in% Reduce(intersect, split(runs$seed, runs$method)), ])
}
