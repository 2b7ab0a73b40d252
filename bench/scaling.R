# Figures that need no peer: growth with the rows, two threads, overheads, workers and saved size.
#
#   OPENBLAS_NUM_THREADS=1 Rscript bench/scaling.R [growth|threads|overhead|workers|size]

here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "harness.R"))

# Stopping early is off, so that all sizes do the same number of steps.
learners <- alist(
  default = default_learners(), mean = learn_mean(), linear = learn_linear(), ridge = learn_ridge(),
  lasso = learn_lasso(), subsets = learn_subsets(), subtrees = learn_tree(),
  forest = learn_forest(trees = 10), boosting = learn_boost(rounds = 50, patience = 0),
  MARS = learn_mars(degree = 2), kernel = learn_kernel(), network = learn_net()
)

fit_on <- function(data, learner, threads = 1) {
  learner <- eval(learner)
  function() stackreg(y ~ ., data, learner, threads = threads)
}

growth <- function() {
  sizes <- 10^(3:6)
  files <- vapply(sizes, function(rows) save_from_child(friedman(rows, 20)), "")
  cost <- function(file, learner) {
    in_child(with_stackreg({
      data <- readRDS(file)
      fit_on(data[1:50, ], learner)() # so that loading code does not count
      unlist(time_and_memory(fit_on(data, learner))[c("seconds", "mb")])
    }))
  }
  rows <- lapply(names(learners), function(name) {
    costs <- vapply(files, cost, numeric(2), learners[[name]])
    steps <- costs[, -1] / costs[, -ncol(costs)]
    cells <- paste0(duration(costs[1, ]), ", ", round(costs[2, ]), " MB")
    memory <- ifelse(costs[2, -ncol(costs)] < 1, "", sprintf(", %.1fx", steps[2, ]))
    cells[-1] <- sprintf("%s (%.1fx%s)", cells[-1], steps[1, ], memory)
    c(name, cells)
  })
  columns <- asplit(do.call(rbind, rows), 2)
  print_table(stats::setNames(columns, c("Learner", paste(figures(sizes, 1), "rows"))))
}

threads <- function() {
  sizes <- list("50 x 5" = c(50, 5), "2,000 x 20" = c(2000, 20), "20,000 x 20" = c(2e4, 20))
  timed <- alist(
    default = default_learners(), subtrees = learn_tree(), forest = learn_forest(trees = 20),
    boosting = learn_boost(rounds = 100, patience = 0)
  )
  gains <- lapply(sizes, function(size) {
    data <- friedman(size[1], size[2])
    vapply(timed, function(learner) {
      # In turns, so that a change in the machine's speed falls on both.
      seconds <- replicate(7, vapply(1:2, function(threads) {
        measure(fit_on(data, learner, threads), 0.3)$seconds
      }, 0))
      sprintf("%.2f", median(seconds[1, ] / seconds[2, ]))
    }, "")
  })
  print_table(c(list(Learner = names(timed)), gains))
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
  # Growth comes first, while this process is still fresh enough to fork from.
  result <- if (part == "growth") growth() else with_stackreg(get(part)())
  if (!is.null(result)) print(result, digits = 3)
}
