# Test Brier scores of the default stack, beside coxph() and ranger's survival forest.
#   Rscript bench/survival.R [sets] [splits]
# `sets` are names joined by commas. Each split trains on 70% of the rows. The score is the mean of
# the censoring-weighted Brier scores at the three quartiles of the training rows' event times.
# Missing numbers are filled with training medians for the peers, which cannot take them.

library(stackreg)
library(survival)

as_set <- function(data, time, event, drop = NULL) {
  x <- data[setdiff(names(data), c(all.vars(substitute(c(time, event))), drop))]
  x[] <- lapply(x, function(column) if (is.character(column)) factor(column) else column)
  cbind(x, time = eval(substitute(time), data), event = as.integer(eval(substitute(event), data)))
}

survival_sets <- list(
  veteran = as_set(veteran, time, status),
  lung = as_set(lung, time, status == 2, "inst"),
  melanoma = as_set(MASS::Melanoma, time, status == 1),
  pbc = as_set(transform(pbc, sex = as.integer(sex)), time, status == 2, "id"),
  gbsg = as_set(gbsg, rfstime, status, "pid"),
  colon = as_set(colon[colon$etype == 2, ], time, status, c("id", "study", "etype")),
  mgus2 = as_set(mgus2, futime, death, c("id", "ptime", "pstat")),
  cats = as_set(as.data.frame(modeldata::cat_adoption), time, event),
  rotterdam = as_set(rotterdam, dtime, death, c("pid", "rtime", "recur")),
  nwtco = as_set(nwtco, edrel, rel, c("seqno", "in.subcohort"))
)

brier <- function(curves, test, times) {
  mean(vapply(seq_along(times), function(k) {
    riskRegression::Score(
      list(1 - curves[, k]), Surv(time, event) ~ 1, test,
      times = times[k], metrics = "brier", null.model = FALSE, se.fit = FALSE
    )$Brier$score$Brier
  }, 0))
}

filled <- function(data, train) {
  for (name in names(data)[vapply(data, anyNA, NA)]) {
    data[[name]][is.na(data[[name]])] <- median(train[[name]], na.rm = TRUE)
  }
  data
}

methods <- list(
  stack = function(train, test, times) {
    fit <- stackreg(Surv(time, event) ~ ., train, threads = 1)
    predict(fit, test, type = "survival", times = times)
  },
  cox = function(train, test, times) {
    fit <- coxph(Surv(time, event) ~ ., filled(train, train), model = TRUE)
    t(summary(survfit(fit, filled(test, train), se.fit = FALSE), times, extend = TRUE)$surv)
  },
  forest = function(train, test, times) {
    fit <- ranger::ranger(
      Surv(time, event) ~ ., filled(train, train), num.threads = 1, verbose = FALSE
    )
    curves <- predict(fit, filled(test, train), num.threads = 1)$survival
    curves[, findInterval(times, fit$unique.death.times)]
  }
)

#' @return The score, and the processor seconds of one fit and prediction.
run_split <- function(method, data, seed) {
  set.seed(seed)
  rows <- sample(nrow(data), 0.7 * nrow(data))
  times <- quantile(data$time[rows][data$event[rows] == 1], 1:3 / 4, names = FALSE)
  took <- system.time(curves <- suppressWarnings(method(data[rows, ], data[-rows, ], times)))
  c(brier = brier(curves, data[-rows, ], times), seconds = sum(took[1:2]))
}

if (sys.nframe() == 0L) {
  arguments <- commandArgs(TRUE)
  sets <- if (length(arguments)) strsplit(arguments[1], ",")[[1]] else names(survival_sets)
  seeds <- 100 + seq_len(if (length(arguments) > 1) as.integer(arguments[2]) else 5)
  results <- t(vapply(survival_sets[sets], function(data) {
    means <- sapply(methods, function(method) {
      rowMeans(sapply(seeds, run_split, method = method, data = data))
    })
    c(
      means["brier", ], ratio = means["brier", 1] / min(means["brier", -1]),
      seconds = means["seconds", 1], ten_forests = 10 * means["seconds", 3]
    )
  }, numeric(6)))
  print(round(results, 4))
  cat("Geometric mean of the ratio:", exp(mean(log(results[, "ratio"]))), "\n")
}
