#' Add learners to a fit
#'
#' Fits new learners on the fit's own folds and learns all the weights again. Nothing that is
#' already fitted is fitted again.
#'
#' @param fit A `stackreg` fit.
#' @param learners One learner or a `list` of them, as in [stackreg()].
#' @param data The very data that `fit` was made from; for the x/y interface, `x`. Other data is
#'   refused.
#' @param threads `integer(1)`, as in [stackreg()].
#' @return A `stackreg` fit with the old candidates and then the new.
#' @seealso [recombine()], [slim()]
#' @examples
#' fit <- stackreg(mpg ~ ., mtcars, learners = learn_tree(1:4))
#' add_learners(fit, learn_ridge(), mtcars)
#' @export
add_learners <- function(fit, learners, data, threads = NULL) {
  fit <- check_whole_fit(fit)
  cases <- fit$cases
  if (missing(data)) {
    abort("argument", "A fit keeps no predictors, so give the `data` that it was made from.")
  }
  table <- new_table(fit, data, "data")
  main <- own_predictors(fit, table)
  check_same(has_same_response(fit, table, parent.frame()))
  target <- fit_target(fit)
  problem <- list(
    table = table, rows = cases[["rows"]], dot = cases$dot, response_column = cases$response_column,
    lhs = if (all(cases$lhs$inputs %in% table$names)) cases$lhs,
    effort = fit$effort, monotone = fit$monotone, constrained = fit$constrained
  )
  taken <- member_labels(fit)
  fitted <- fit_members(learners, problem, target, main, fit$folds, check_threads(threads), taken)
  fit$call$learners <- call(
    "list", if (is.null(fit$call$learners)) quote(default_learners()) else fit$call$learners,
    without_values(substitute(learners))
  )
  set_blend(with_members(fit, fitted, target), fit$combiner, table)
}
