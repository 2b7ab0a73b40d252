# Random jobs whose right answer is known. An oracle returns TRUE, or what went wrong.

oracle_failures <- function(oracle, count) {
  seeds <- case_seeds(if (identical(Sys.getenv("NOT_CRAN"), "true")) count else count %/% 5)
  outcomes <- vapply(seeds, function(seed) {
    verdict <- tryCatch(withr::with_seed(seed, oracle()), error = conditionMessage)
    if (isTRUE(verdict)) "ok" else verdict[1]
  }, "")
  paste(seeds, outcomes)[outcomes != "ok"]
}

same_numbers <- function(a, b, tolerance = 1e-10) {
  all.equal(as.vector(a), as.vector(b), tolerance = tolerance)
}

clean_table <- function(rows = 150) {
  data <- data.frame(
    a = rnorm(rows), b = runif(rows, 1, 3), n = rpois(rows, 4), flag = runif(rows) < 0.5,
    g = factor(draw_from(c("p", "q", "r"), rows)), h = draw_from(c("ua", "vb"), rows),
    w = rexp(rows) + 0.1
  )
  data$y <- data$a * (1 + data$flag) + data$b^2 + (data$g == "q") + (data$h == "ua") + rnorm(rows)
  data
}

# No variable is in two terms. Where products overlap, lm() can take a margin to be present that is
# not, and loses a column.
random_formula <- function() {
  variables <- sample(c(
    one_of("a", "I(a^2)", "poly(a, 2)", "scale(a)", "I(a > 0)"),
    one_of("b", "log(b)", "splines::ns(b, 2)"), "n", "flag", one_of("g", "ordered(g)"), "h"
  ))
  terms <- vapply(split(variables, c(1, 1, 2, 2, 3, 4)), function(parts) {
    paste(parts, collapse = one_of(" + ", ":", " * ", " / ", " %in% "))
  }, "")
  terms <- c(sample(terms, sample(4, 1)), sometimes(0.2, "offset(2 * b)"))
  reformulate(
    sometimes(0.2, one_of(". - w", ". - w - g + a:h", "(a + flag + g)^2"), terms),
    one_of(quote(y), quote(y), quote(log(y + 20)))
  )
}

lm_oracle <- function() {
  data <- clean_table(300)
  data$y[runif(300) < one_of(0, 0.05)] <- NA
  new <- clean_table(20)
  formula <- random_formula()
  shared <- list(
    formula, data,
    weights = one_of(NULL, quote(w), quote(1 / b^2), rpois(300, 2)),
    subset = one_of(NULL, quote(n > 1), sample(300, 250), -(1:20))
  )
  fit <- do.call(stackreg, c(shared, list(learners = learn_linear(), folds = 3)))
  # lm() lets rows that it does not fit place the knots and centres, which here would be a leak.
  frame <- model.frame(do.call(lm, shared))
  fitted_rows <- setdiff(rownames(frame), rownames(frame)[model.weights(frame) == 0])
  shared[[1]] <- terms(model.frame(formula, data[fitted_rows, ]))
  expected <- do.call(lm, shared)
  same_numbers(
    c(predict(fit, new, type = "candidates"), nobs(fit), weights(fit)),
    c(suppressWarnings(predict(expected, new)), nobs(expected), weights(expected)), 1e-7
  )
}

# A function of a table, and of the names that its columns now have, whose value must not change.
random_job <- function() {
  other <- one_of(learn_tree(1:6), learn_forest(5), learn_knn(3), learn_plain())
  learners <- list(learn_ridge(), other)
  combiner <- one_of(NULL, combine_simplex(), combine_mean())
  terms <- one_of(quote(.), quote(log(b) + a * h), quote(. - n + a:b))
  scheme <- one_of(
    3, quote(folds_cv(3, group = ~n)), quote(folds_cv(2, strata = ~h)), quote(~h),
    quote(folds_time(~b, blocks = 2))
  )
  extras <- list(weights = one_of(NULL, quote(~w)), subset = sometimes(0.5, sample(150, 120)))
  by_formula <- runif(1) < 0.7
  function(data, names = stats::setNames(nm = colnames(data))) {
    renamed <- function(expr) eval(eval(call("substitute", expr, lapply(names, as.name))))
    inputs <- if (by_formula) {
      list(renamed(call("~", quote(y), terms)), data)
    } else {
      plain <- if (is.data.frame(data)) as.data.frame(data) else data
      list(plain[, names(names) != "y"], plain[, names(names) == "y"])
    }
    arguments <- list(learners, renamed(scheme), combiner, weights = renamed(extras$weights))
    withr::with_seed(1, do.call(stackreg, c(inputs, arguments, extras["subset"])))
  }
}

results_of <- function(fit, new) c(predict(fit, new), fitted(fit), residuals(fit), weights(fit))

container_oracle <- function() {
  data <- clean_table()
  data <- as.data.frame(data.matrix(data))
  job <- random_job()
  contained <- one_of(
    tibble::as_tibble(data), data.table::as.data.table(data), as.matrix(data), ts(data, 2000),
    xts::xts(data, as.Date("2020-01-01") + 1:150), zoo::zoo(data)
  )
  same_numbers(results_of(job(contained), contained), results_of(job(data), data))
}

# The same letters as UTF-8 or Latin-1, each declared or as read from a file.
spellings <- function() {
  latin1 <- function(text) iconv(text, "UTF-8", "latin1")
  undeclared <- function(text) `Encoding<-`(text, "unknown")
  list(
    utf8 = identity, latin1 = latin1, utf8_file = undeclared,
    latin1_file = function(text) undeclared(latin1(text))
  )
}

spelling_oracle <- function() {
  data <- clean_table()
  job <- random_job()
  expected <- results_of(job(data), data)
  spell <- sample(spellings(), 1)[[1]]
  names <- spell(paste0(names(data), one_of("\u00f6\u00df", " \u00e9", "-1")))
  # R cannot deparse a name that is not valid text.
  names <- stats::setNames(if (all(validEnc(names))) names else names(data), names(data))
  data$h <- spell(paste0(data$h, "\u00fc"))
  levels(data$g) <- spell(paste0(levels(data$g), "\u00e8"))
  names(data) <- names
  withr::local_locale(c(LC_CTYPE = one_of("C", Sys.getlocale("LC_CTYPE")), LC_COLLATE = "C"))
  # R itself warns of a name that the locale cannot spell.
  suppressWarnings({
    fit <- job(data, names)
    utils::capture.output(print(fit), print(summary(fit)))
    same_numbers(results_of(fit, data), expected)
  })
}

plan_oracle <- function() {
  data <- clean_table()
  job <- random_job()
  on_workers <- results_of(job(data), data)
  former <- future::plan("sequential")
  withr::defer(future::plan(former))
  same_numbers(on_workers, results_of(job(data), data), 1e-8)
}

mutation_oracle <- function() {
  data <- data.table::as.data.table(clean_table())
  fits <- list(
    random_job()(data),
    suppressWarnings(stackreg(data, data$y, learn_ridge(), folds_time(data$b), NULL, data$w)),
    stack_predictions(data[, c("a", "b")], data$y, weights = data$w, time = data$b, window = 20),
    stack_predictions(data$a, data$y, combine_gated(~b), data = data)
  )
  before <- serialize(fits, NULL)
  data.table::setorderv(data, "a")
  data.table::setcolorder(data, rev(names(data)))
  data.table::setnames(data, toupper(names(data)))
  if (identical(serialize(fits, NULL), before)) TRUE else "a fit changed"
}

noise_oracle <- function() {
  rows <- 100
  x <- one_of(matrix(rnorm(rows * 6), rows), matrix(sample(4, rows * 12, TRUE), rows))
  y <- one_of(rnorm(rows), runif(rows) < 0.5)
  copies <- one_of(1:rows, rep(1:rows, 3), rep(1:rows, each = 2), draw_from(1:rows, 2 * rows))
  data <- data.frame(x, y)[copies, ]
  data$X1 <- one_of(data$X1, data$X1 + 1e-7 * rnorm(length(copies)))
  data$row <- sometimes(0.4, seq_along(copies))
  folds <- one_of(
    5, 30, folds_loo(), folds_cv(3, 2), folds_holdout(0.5), folds_cv(3, group = seq_along(copies))
  )
  combiner <- one_of(
    NULL, combine_simplex(), combine_best(), combine_mean(), combine_gated(~X2),
    combine_learner(learn_ridge()), combine_learner(learn_tree(1:4))
  )
  learners <- list(learn_mean(), learn_knn(1), learn_tree(c(2, 30)))
  fit <- withCallingHandlers(
    stackreg(y ~ ., data, learners, folds, combiner),
    warning = function(w) {
      if (!startsWith(conditionMessage(w), "On folds this small")) stop(conditionMessage(w))
      invokeRestart("muffleWarning")
    }
  )
  errors <- stats::na.omit(residuals(fit))
  ratio <- mean(errors^2) / var(data$y[!seq_along(copies) %in% attr(errors, "na.action")])
  if (ratio > 0.7) TRUE else paste("the loss is", signif(ratio, 2), "of the mean's")
}
