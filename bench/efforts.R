# The default stack's test loss and time at one effort, over recorded losses of other tools:
#
#   Rscript bench/efforts.R TABLES PEERS EFFORT [PATTERN]
#
# TABLES is an .rds file of named data frames, each with the response `y` and the flag `.test`.
# PEERS is a .csv file with the columns `dataset`, `peer` and `loss`.

library(stackreg)
arguments <- c(commandArgs(TRUE), "")
tables <- readRDS(arguments[1])
peers <- read.csv(arguments[2])
recorded <- tapply(peers$loss, peers[c("dataset", "peer")], identity)

results <- t(sapply(grep(arguments[4], names(tables), value = TRUE), function(name) {
  parts <- split(tables[[name]][names(tables[[name]]) != ".test"], tables[[name]]$.test)
  y <- parts$`TRUE`$y
  set.seed(1)
  time <- system.time(suppressWarnings({
    fit <- stackreg(y ~ ., parts$`FALSE`, threads = 1, effort = arguments[3])
    type <- if (is.factor(y)) "prob" else "response"
    predicted <- predict(fit, parts$`TRUE`, type, threads = 1)
  }))
  loss <- if (is.factor(y)) {
    mean(-log(pmin(pmax(predicted[cbind(seq_along(y), y)], 1e-3), 0.999)))
  } else {
    mean((predicted - y)^2)
  }
  c(loss / recorded[name, ], seconds = time[["elapsed"]])
}))
print(round(results, 3))
ratios <- results[, -ncol(results), drop = FALSE]
print(round(apply(ratios, 2, function(ratio) {
  c(geometric_mean = exp(mean(log(ratio), na.rm = TRUE)), quantile(ratio, c(0.5, 1), na.rm = TRUE))
}), 3))
cat(round(sum(results[, "seconds"])), "s in all\n")
