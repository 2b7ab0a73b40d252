#' The honest error of a stack
#'
#' Runs the whole procedure (inner folds, weights and refit) without each outer fold, and predicts
#' the rows held out: nested cross-validation or, with [folds_time()], a walk forward. The stack is
#' set beside the best single candidate, the plain average of all candidates, and each learner's
#' best candidate. Every choice is made inside the outer fold, by level-one loss.
#'
#' The stacks are those of [cross_fit()], but are not kept. Groups, times, label ends and case
#' weights reach the inner folds, whichever of `folds` and `outer` names them. If `outer` follows
#' time and `folds` is a number, the inner folds are that many blocks in time, with the same `window`
#' and `gap`.
#'
#' Standard errors are those of the mean of the rows' losses, or of their paired differences from
#' the stack's. Groups and copies count as clusters. Under time, rows that share a time are a
#' cluster, and neighbouring times may be correlated (Newey and West's estimate, over at least twice
#' the overlap of the labels). They describe the sampling of the rows held out and not that of the
#' training rows, so they run somewhat low for unstable learners on few rows.
#'
#' @inheritParams cross_fit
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
  run <- fit_outer_folds(problem, arguments, caller, keep_rivals)
  result <- outer_results(run)
  result$chosen <- unlist(lapply(run$outcomes, function(fold) if (length(fold$test)) fold$best))
  structure(result, class = "stackreg_assessment")
}

#' What a stack is compared with, each chosen by level-one loss
#'
#' @param candidates The result of `outer_candidates()`.
#' @return `list` of the `rivals`' predictions, and the `best` candidate's name.
#' @noRd
keep_rivals <- function(fit, candidates) {
  z <- candidates$z
  working <- candidates$working
  outputs <- fit$held$outputs
  columns_of <- function(candidate) {
    z[, candidate_columns(match(candidate, which(working)), outputs), drop = FALSE]
  }
  losses <- ifelse(working, candidate_losses(fit$held), Inf)
  bests <- stats::setNames(best_of_members(fit, losses), member_labels(fit))
  rivals <- list(
    best = columns_of(which.min(losses)),
    average = matrix(.rowMeans(z, nrow(z) * outputs, sum(working)), nrow(z), outputs)
  )
  list(
    rivals = c(rivals, lapply(bests[working[bests]], columns_of)),
    best = fit$candidates$name[which.min(losses)]
  )
}
