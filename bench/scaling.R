# Figures that need no peer: growth with the rows, two threads, overheads, workers and saved size.
#
#   OPENBLAS_NUM_THREADS=1 Rscript bench/scaling.R [growth|threads|overhead|workers|size]

library(stackreg)
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "harness.R"))

# Stopping early is off, so that both sizes do the same number of steps.
learners <- list(
  default = default_learners(), mean = learn_mean(), linear = learn_linear(), ridge = learn_ridge(),
  lasso = learn_lasso(), subsets = learn_subsets(), tree = learn_tree(),
  forest = learn_forest(trees = 20),
  boost = learn_boost(rounds = 100, patience = 0), mars = learn_mars(degree = 2),
  kernel = learn_kernel(),
  net = learn_net()
)

fit_on <- function(data, learner, threads = 1) {
  function() stackreg(y ~ ., data, learner, threads = threads)
}

# Peak memory is taken in a fresh process that gives freed memory back, so that none is reused.
peak_in_fresh_process <- function(learner, rows) {
  file <- tempfile()
  code <- sprintf(
    "here <- '%s'; source(file.path(here, 'harness.R')); library(stackreg)
    data <- friedman(%.0f, 20); learner <- readRDS('%s')
    invisible(stackreg(y ~ ., data[1:50, ], learner, threads = 1))
    cat(first_call(function() stackreg(y ~ ., data, learner, threads = 1))$megabytes)",
    here, rows, file
  )
  saveRDS(learner, file)
  rscript <- file.path(R.home("bin"), "Rscript")
  as.double(system2(rscript, c("-e", shQuote(code)), TRUE, env = "MALLOC_MMAP_THRESHOLD_=16384"))
}

growth <- function() {
  cost <- function(rows, learner) {
    data <- friedman(rows, 20)
    c(seconds = measure(fit_on(data, learner))$seconds, mb = peak_in_fresh_process(learner, rows))
  }
  tenfold <- function(learner, rows) {
    base <- cost(rows, learner)
    c(rows = rows, base, times = cost(10 * rows, learner) / base)
  }
  sizes <- c(300, 1000, rep(1e4, length(learners)))
  t(mapply(tenfold, c(rep(learners["default"], 2), learners), sizes))
}

threads <- function() {
  sizes <- list(
    "50 x 5" = friedman(50, 5), "2,000 x 20" = friedman(2000, 20), "20,000 x 20" = friedman(2e4, 20)
  )
  sapply(sizes, function(data) {
    vapply(learners[c("default", "tree", "forest", "boost")], function(learner) {
      measure(fit_on(data, learner, 1), 1)$seconds / measure(fit_on(data, learner, 2), 1)$seconds
    }, 0)
  })
}

# The share of a call's time that is spent outside the fits that it is made of.
overhead <- function() {
  inside <- 0
  timed <- function(fun) {
    force(fun)
    function(...) {
      start <- Sys.time()
      on.exit(inside <<- inside + as.double(Sys.time() - start, units = "secs"))
      fun(...)
    }
  }
  extra <- function(run) {
    run()
    inside <<- 0
    measure(run, 1e-9)$seconds / inside - 1
  }
  wrappers <- lapply(
    list(SuperLearner::SL.glmnet, SuperLearner::SL.ranger), function(f) learn_sl(timed(f))
  )
  outside <- extra(function() stackreg(medv ~ . - black, MASS::Boston, wrappers))
  utils::assignInNamespace("fit_stack", timed(asNamespace("stackreg")$fit_stack), "stackreg")
  c(
    outside_learners = outside,
    assess = extra(function() assess(medv ~ . - black, MASS::Boston, threads = 1))
  )
}

workers <- function() {
  data <- friedman(1200, 20)
  run <- function() {
    stackreg(y ~ ., data, list(learn_sl("SL.ranger"), learn_sl("SL.glmnet")), threads = 1)
  }
  warm_up <- function() {
    stackreg(y ~ ., data[1:50, ], list(learn_sl("SL.ranger"), learn_sl("SL.glmnet")), 3)
  }
  warm_up()
  alone <- measure(run)$seconds
  old <- future::plan(future::multisession, workers = 2)
  on.exit(future::plan(old))
  warm_up()
  shared <- measure(run)$seconds
  c(sequential = alone, two_workers = shared, ratio = alone / shared)
}

size <- function() {
  data <- friedman(2000, 20)
  fit <- stackreg(y ~ ., data)
  fits <- list(whole = fit, slim = slim(fit), SuperLearner = super_learner(data))
  vapply(fits, function(fit) length(serialize(fit, NULL)) / 1e6, 0)
}

parts <- c("growth", "threads", "workers", "size", "overhead")
for (part in grep(command_line()$pattern, parts, value = TRUE)) {
  set.seed(1)
  cat("\n", part, "\n", sep = "")
  print(get(part)(), digits = 3)
}
