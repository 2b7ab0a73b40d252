# Generators of messy jobs and damaged fits. A case is rebuilt from its seed alone:
# `messy_outcome(17)`. STACKREG_CASES="first:last" runs other seeds than the default ones.

case_seeds <- function(default) {
  range <- as.integer(strsplit(Sys.getenv("STACKREG_CASES", paste0("1:", default)), ":")[[1]])
  range[1]:range[2]
}

one_of <- function(...) ...elt(sample.int(...length(), 1))
sometimes <- function(chance, value, otherwise = NULL) if (runif(1) < chance) value else otherwise
draw_from <- function(values, count) values[sample.int(length(values), count, TRUE)]

messy_column <- function(rows, signal) {
  column <- one_of(
    rnorm(rows), signal + rnorm(rows), round(signal), rexp(rows)^6, rpois(rows, 0.2), rep(1, rows),
    signal * 10^sample(-90:90, 1), 1e9 + signal, c(1e12, rnorm(rows - 1)), signal > 0,
    rep(NA, rows),
    draw_from(letters[1:3], rows), draw_from(c("a", "A ", "", "\u00e9"), rows), 1 + signal * 1e-15,
    factor(draw_from(1:40, rows), 1:45), cut(signal, c(-Inf, -1, 0, 1, Inf), ordered_result = TRUE),
    as.Date("2020-01-01") + draw_from(1:900, rows), as.difftime(signal, units = "mins"),
    I(cbind(signal, rnorm(rows))), factor(rep("one", rows)),
    paste(ifelse(signal > 0, "good", "bad"), draw_from(state.name, rows)),
    as.POSIXct("2020-03-01", "America/New_York") + 3600 * draw_from(1:900, rows),
    sometimes(0.2, otherwise = signal, one_of(
      paste0("id", seq_len(rows)), paste0(seq_len(rows), ",5"), c(Inf, signal[-1]),
      I(as.list(signal)), signal * 1i
    ))
  )
  if (is.null(dim(column))) column[runif(rows) < one_of(0, 0, 0.05, 0.5, 0.95)] <- NA
  column
}

messy_table <- function() {
  rows <- one_of(sample(2:12, 1), sample(13:60, 1), sample(13:60, 1), sample(61:300, 1))
  signal <- rnorm(rows)
  data <- data.frame(x1 = signal + rnorm(rows))
  for (j in seq_len(one_of(0, 1, 3, 6, sometimes(0.3, 30, 9)))) {
    name <- sometimes(0.3, one_of("Y", "a b", "weights"), paste0("x", j + 1))
    data[[name]] <- messy_column(rows, signal)
  }
  data$y <- one_of(
    signal, signal, 1e9 + signal, signal * 10^sample(-90:90, 1), rep(2, rows), rpois(rows, 0.1),
    signal > 0, as.double(signal > 1),
    rpois(rows, exp(signal)), exp(3 * signal), pmax(signal, 0) * 1e6, plogis(signal),
    signal > 2, draw_from(letters[1:sample(12, 1)], rows), cut(signal, c(-Inf, -2, 0, 1, Inf))
  )
  data$y[runif(rows) < one_of(0, 0, 0.2)] <- NA
  data[sometimes(0.15, draw_from(seq_len(rows), rows), seq_len(rows)), , drop = FALSE]
}

messy_learner <- function() {
  some <- function(values) sort(unique(draw_from(values, 3)))
  learner <- one_of(
    learn_mean(), learn_linear(), learn_plain(), learn_kernel(), learn_net(),
    learn_tree(some(1:60), min_split = sample(2:12, 1), min_leaf = sample(5, 1)),
    learn_subsets(
      sometimes(0.5, some(1:12)), one_of("backward", "forward"), intercept = runif(1) < 0.8
    ),
    learn_ridge(sometimes(0.5, some(c(0, 1e-12, 1, 1e12))), runif(1) < 0.8, runif(1) < 0.8),
    learn_lasso(alpha = one_of(1, 0.5, 0.01)), learn_knn(some(1:70)),
    learn_mars(degree = sample(3, 1)),
    learn_forest(
      sample(9, 1), sometimes(0.5, sample(40, 1)), sample(9, 1), one_of("best", "random")
    ),
    learn_boost(
      sample(30, 1), sample(8, 1), runif(1, 0.01), sample(9, 1), runif(1, 0.01), runif(1, 0.01)
    ),
    sometimes(0.5, default_learners(), learn_tree())
  )
  one_of(
    learner, learner, learner, learner, with_screen(learner, one_of(1, 0.5, 100)),
    with_terms(learner, one_of(~ scale(x1), ~1, ~ . - x1)), with_features(learner)
  )
}

messy_folds <- function(rows) {
  group <- draw_from(seq_len(sample(rows, 1)), rows)
  one_of(
    sample(2:5, 1), 3, 10, draw_from(1:3, rows), if (rows < 30) folds_loo() else 2,
    folds_cv(3, sample(2, 1), sometimes(0.5, group), sometimes(0.5, ~x1)),
    folds_holdout(runif(1, 0.01, 0.99), sometimes(0.5, group), runif(1) < 0.5),
    folds_time(
      group, group + rpois(rows, 0.3), runif(1), sample(3, 1), one_of(Inf, 10), one_of(0, 1)
    ),
    folds_manual(test = list(draw_from(seq_len(rows), 3), draw_from(seq_len(rows), rows %/% 2)))
  )
}

messy_combiner <- function() {
  sometimes(0.6, one_of(
    combine_nnls(), combine_simplex(), combine_best(), combine_mean(top = 3),
    combine_mean(within = 0.2),
    combine_ols(), combine_ols(1), combine_logistic(), combine_logloss(), combine_gated(~x1),
    combine_deviance(), combine_bagged(),
    combine_learner(one_of(learn_ridge(), learn_tree(1:4)))
  ))
}

messy_arguments <- function(data) {
  rows <- nrow(data)
  exposure <- exp(runif(rows, -3, 3))
  inputs <- one_of(
    list(y ~ ., data), list(y ~ ., data), list(data[names(data) != "y"], data$y),
    list(one_of(y ~ . + poly(x1, 2), y ~ x1 * ., y ~ 1, y ~ . + offset(x1)), data),
    list(y ~ . - exposure + offset(log(exposure)), cbind(data, exposure))
  )
  monotone <- sometimes(0.12, c(x1 = one_of(1, -1)))
  learners <- if (is.null(monotone)) {
    replicate(sample(3, 1), messy_learner(), FALSE)
  } else {
    one_of(default_learners(), list(learn_boost(20), with_features(learn_lasso()), learn_mars()))
  }
  c(inputs, list(
    learners = learners, folds = messy_folds(rows), combiner = messy_combiner(),
    threads = sample(2, 1), monotone = monotone,
    effort = one_of("quick", "quick", "standard", sometimes(0.3, "best", "quick")),
    family = sometimes(0.3, one_of("binomial", "poisson", "gamma", "tweedie", "gaussian")),
    weights = sometimes(0.3, one_of(rexp(rows), rpois(rows, 1), 10^runif(rows, -8, 8)))
  ))
}

# A fit's values on new rows, once they are seen to keep its promises.
messy_values <- function(fit, data, monotone) {
  utils::capture.output(print(fit), print(summary(fit)))
  new <- data[draw_from(seq_len(nrow(data)), one_of(0, 1, 9, 9)), , drop = FALSE]
  blank <- draw_from(names(new), 1)
  if (nrow(new) > 0 && !blank %in% c(fit$offsets$inputs, names(monotone))) new[[blank]][1] <- NA
  values <- predict(fit, new)
  slimmed <- slim(fit)
  stopifnot(identical(predict(slimmed, new), values), values == within_range(values, fit$response))
  if (!is.null(monotone)) {
    moved <- predict(fit, replace(new, "x1", list(new$x1 + monotone * rexp(nrow(new)))))
    stopifnot(moved >= values - 1e-9 * abs(values))
  }
  if (has_ranges(fit$response)) {
    # Few rows give infinite ends, but never missing or crossed ones.
    ends <- predict(slimmed, new, interval = "prediction", level = runif(1))
    quantiles <- predict(fit, new, type = "quantile", probs = sort(runif(2)))
    stopifnot(ends[, "lwr"] <= values, values <= ends[, "upr"], quantiles[, 1] <= quantiles[, 2])
  }
  c(coef(fit), values, predict(fit, new, type = "candidates"))
}

# "finite", "refused", or what went wrong.
messy_outcome <- function(seed) {
  withr::local_seed(seed)
  run <- function() {
    arguments <- messy_arguments(messy_table())
    data <- Find(is.data.frame, arguments)
    sometimes(0.85, messy_values(do.call(stackreg, arguments), data, arguments$monotone), one_of(
      as.data.frame(do.call(assess, c(arguments, outer = 2)))$loss,
      stats::na.omit(predict(do.call(cross_fit, c(arguments, outer = 2)), data))
    ))
  }
  tryCatch(
    if (all(is.finite(suppressWarnings(run())))) "finite" else "not finite",
    # These kinds mean that the package's own code went wrong.
    stackreg_error_damaged = conditionMessage, stackreg_error_solver = conditionMessage,
    stackreg_error_learner = conditionMessage,
    stackreg_error = function(e) "refused", error = conditionMessage
  )
}

# Paths to every element of a nested list.
element_paths <- function(x, path = integer()) {
  if (!is.list(x)) {
    return(list())
  }
  do.call(
    c,
    lapply(seq_along(x), function(i) c(list(c(path, i)), element_paths(.subset2(x, i), c(path, i))))
  )
}

damaged_value <- function(x) {
  if (!is.numeric(x) || length(x) == 0 || runif(1) < 0.1) {
    return(one_of(NULL, NA, "text", list(), 1L, -1, TRUE, raw(3), x[0], c(x, x)))
  }
  at <- sample.int(length(x), min(length(x), one_of(1, 1, 3, length(x))))
  wild <- if (is.integer(x)) {
    one_of(
      NA, 0L, -1L, 1L, .Machine$integer.max, -.Machine$integer.max, sample(-300:300, 1),
      x[at] %/% 2L, x[at] - 1L
    )
  } else {
    one_of(NaN, NA, Inf, -Inf, 0, 1e308, -x[at], 5e-324)
  }
  one_of(
    replace(x, at, wild), replace(x, at, wild), replace(x, at, wild), replace(x, at, x[rev(at)]),
    x[-1], x[-length(x)], x[0], rep(x, 2), rev(x),
    if (is.integer(x)) as.double(x) else as.integer(x)
  )
}

# "predicted" or "error": anything but a crash or a hang.
damaged_outcome <- function(seed, fits, paths, data) {
  withr::local_seed(seed)
  which <- sample(length(fits), 1)
  fit <- fits[[which]]
  in_models <- Filter(
    function(path) length(path) == 6 && names(fit)[path[1]] == "members", paths[[which]]
  )
  suppressWarnings(tryCatch(error = function(e) "error", {
    for (path in draw_from(sometimes(0.7, in_models, paths[[which]]), one_of(1, 1, 2))) {
      fit[[path]] <- damaged_value(fit[[path]])
    }
    for (use in list(as_tree, as_linear, function(fit) predict(fit, data, type = "candidates"))) {
      try(predict(use(fit), data), silent = TRUE)
    }
    if (runif(1) < 0.2) try(predict(slim(fit), data, interval = "prediction"), silent = TRUE)
    predict(fit, data)
    "predicted"
  }))
}
