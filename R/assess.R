#' The honest error of a stack
#'
#' Runs the whole procedure (inner folds, weights and refit) without each outer fold, and predicts
#' the rows held out: nested cross-validation or, with [folds_time()], a walk forward. The stack is
#' set beside the best single candidate, the plain average of all candidates, and each learner's
#' best candidate. Every choice is made inside the outer fold, by level-one loss.
#'
#' Groups, times, label ends and case weights reach the inner folds, whichever of `folds` and
#' `outer` names them. If `outer` follows time and `folds` is a number, the inner folds are that
#' many blocks in time, with the same `window` and `gap`.
#'
#' Standard errors are those of the mean of the rows' losses, or of their paired differences from
#' the stack's. Groups and copies count as clusters. Under time, rows that share a time are a
#' cluster, and neighbouring times may be correlated (Newey and West's estimate, over at least twice
#' the overlap of the labels). They describe the sampling of the rows held out and not that of the
#' training rows, so they run somewhat low for unstable learners on few rows.
#'
#' @inheritParams stackreg
#' @param folds The inner folds, as in [stackreg()].
#' @param outer The outer folds, in any of the same forms. A number, 5 if left out, follows the
#'   groups or the time of `folds`.
#' @return A `list` of class `stackreg_assessment`. `table` is a data frame with the
#'   `loss` of each method, its `se`, its `difference` from the stack's and that
#'   difference's `difference_se`. `chosen` names the best candidate of each outer fold. See
#'   [print.stackreg_assessment()] for printing, plotting and the outer predictions.
#' @examples
#' set.seed(1)
#' honest <- assess(mpg ~ ., mtcars, list(learn_tree(1:4), learn_ridge()), outer = 4)
#' honest
#' plot(honest)
#' head(predict(honest))
#' @export
assess <- function(x, ...) {
  if ("formula" %in% ...names()) UseMethod("assess", y ~ x) else UseMethod("assess")
}

#' @rdname assess
#' @export
assess.formula <- function(formula, data = NULL, learners = default_learners(), folds = NULL,
                           combiner = NULL, weights = NULL, subset = NULL,
                           na.action = NULL, # nolint: object_name_linter. The name is lm()'s.
                           threads = NULL, ..., outer = NULL, family = NULL, effort = "standard",
                           monotone = NULL) {
  check_dots_empty(...)
  assess_call(formula_problem(check_formula(formula), data), environment(), parent.frame())
}

#' @rdname assess
#' @export
assess.default <- function(x, y, learners = default_learners(), folds = NULL, combiner = NULL,
                           weights = NULL, subset = NULL,
                           na.action = NULL, # nolint: object_name_linter. The name is lm()'s.
                           threads = NULL, ..., outer = NULL, family = NULL, effort = "standard",
                           monotone = NULL) {
  check_xy(x, y)
  check_dots_empty(...)
  assess_call(xy_problem(x, y, substitute(y)), environment(), parent.frame())
}

assess_call <- function(problem, arguments, caller) {
  schemes <- nested_schemes(arguments$folds, arguments$outer, problem$table)
  problem <- read_arguments(problem, arguments, caller, unname(schemes))
  threads <- check_threads(arguments$threads)
  each_warning_once({
    problem <- with_response(problem)
    check_class_cost(arguments$learners, problem)
    target <- problem_target(problem)
    main <- learn_input(problem$spec, problem$table, problem[["rows"]], problem$env, target$usable)
    splits <- make_splits(schemes$outer, problem, target, main$encoded)
    recipe <- list(learners = arguments$learners, combiner = arguments$combiner)
    if (worker_count() > 0L) {
      recipe <- self_contained(recipe, problem$table$names)
      problem$env <- self_contained_env(problem$spec$derived, problem$env, problem$table$names)
    }
    outcomes <- map_tasks(
      seq_along(splits$test), assess_split, splits, problem, recipe$learners, schemes$inner,
      recipe$combiner, threads
    )
  })
  new_assessment(outcomes, splits, problem, target)
}

#' Fit a stack on one outer split and predict its test rows
#'
#' @return `list` of `predictions` (rows x outputs, for each method) and the `best` candidate's
#'   name.
#' @noRd
assess_split <- function(s, splits, problem, learners, inner, combiner, threads) {
  training <- problem_rows(problem, training_rows(splits, s))
  fit <- without_data_warnings(fit_stack(training, learners, inner, combiner, threads))
  rows <- row_numbers(list(rows = problem[["rows"]], count = splits$count))[splits$test[[s]]]
  outer <- outer_candidates(fit, problem$table, rows, s, threads)
  working <- seq_along(fit$candidates$name) %in% outer$candidates
  if (!all(working)) fit <- set_blend(fit, allowing(fit$combiner, working), problem$table)
  outputs <- fit$held$outputs
  columns_of <- function(candidates) {
    outer$z[, candidate_columns(match(candidates, outer$candidates), outputs), drop = FALSE]
  }
  losses <- ifelse(working, candidate_losses(fit$held), Inf)
  bests <- stats::setNames(best_of_members(fit, losses), member_labels(fit))
  frame <- table_frame(problem$table, combiner_columns(fit$combiner), rows)
  stack <- predict_blend(fit$blend, columns_of(fit$blend$used), outputs, frame)
  predictions <- list(
    stack = possible_at_zero(stack, problem[["offset"]][splits$test[[s]]], fit$response),
    best = columns_of(which.min(losses)),
    average = matrix(.rowMeans(outer$z, length(rows) * outputs, sum(working)), length(rows))
  )
  predictions <- c(predictions, lapply(bests[working[bests]], columns_of))
  names(predictions) <- make.unique(names(predictions))
  list(predictions = predictions, best = fit$candidates$name[which.min(losses)])
}

#' The whole data has had its warnings, and a level that only held-out rows have is no news
#' @noRd
without_data_warnings <- function(code) suppressWarnings(code, "stackreg_warning_data")

#' Predict an outer fold from every candidate, dropping outside learners that fail on it
#'
#' @return `list` of `z` and the `candidates` that it holds.
#' @noRd
outer_candidates <- function(fit, table, rows, s, threads) {
  wanted <- rep(1, length(fit$candidates$name))
  repeat {
    z <- tryCatch(
      without_data_warnings(predict_members(fit, table, wanted, FALSE, threads, rows)),
      stackreg_error_learner = identity
    )
    if (is.matrix(z)) {
      return(list(z = z, candidates = which(wanted != 0)))
    }
    wanted[z$candidates] <- 0
    if (is.null(z$candidates) || all(wanted == 0)) stop(z)
    warn("learner", "A learner is dropped from outer fold ", s, ". ", conditionMessage(z))
  }
}

new_assessment <- function(outcomes, splits, problem, target) {
  # A learner that was dropped in some outer fold has no loss to compare.
  methods <- Reduce(intersect, lapply(outcomes, function(outcome) names(outcome$predictions)))
  rows <- unlist(splits$test)
  times_held <- tabulate(rows, splits$count)
  held <- which(times_held > 0L)
  mean_by_row <- function(values) unname(rowsum(values, rows)) / times_held[held]
  stacked <- lapply(methods, function(method) {
    do.call(rbind, lapply(outcomes, function(outcome) outcome$predictions[[method]]))
  })
  losses <- mean_by_row(do.call(cbind, lapply(stacked, row_losses, held_rows(target, rows))))
  predictions <- matrix(NA_real_, splits$count, length(methods) * ncol(target$y))
  predictions[held, ] <- mean_by_row(do.call(cbind, stacked))
  design <- lapply(list(
    weights = target$weights, group = splits$group, time = splits$time, label_end = splits$label_end
  ), take_rows, held)
  structure(class = "stackreg_assessment", list(
    table = compare_losses(losses, methods, design),
    chosen = vapply(outcomes, `[[`, "", "best"),
    folds = structure(splits, class = "stackreg_splits"), response = target$response,
    predictions = with_offset(predictions, problem[["offset"]], target$family),
    cases = list(
      names = take_rows(problem$table$row_names, problem[["rows"]]), na_action = problem$na_action
    )
  ))
}
