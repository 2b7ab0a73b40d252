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
  cases <- check_whole_fit(fit)$cases
  if (missing(data)) {
    abort("argument", "A fit keeps no predictors, so give the `data` that it was made from.")
  }
  table <- new_table(fit, data, "data")
  check_same_row_count(fit, table$rows)
  target <- list(
    y = cases$y, weights = cases$weights, classification = fit$held$classification,
    response = fit$response
  )
  blueprint <- fit$blueprints[[1L]]
  main <- list(
    blueprint = blueprint, encoded = encode_table(blueprint, table, cases[["rows"]], TRUE)
  )
  if (.Call(C_fingerprint, main$encoded) != cases$fingerprint ||
        !has_same_response(fit, table, parent.frame())) {
    abort(
      "data",
      "`data` differs from the data that the fit was made from, in its values or their order."
    )
  }
  problem <- list(
    table = table, rows = cases[["rows"]], dot = cases$dot, response_column = cases$response_column
  )
  taken <- member_labels(fit)
  fitted <- fit_members(learners, problem, target, main, fit$folds, check_threads(threads), taken)
  fit$call$learners <- call(
    "list", if (is.null(fit$call$learners)) quote(default_learners()) else fit$call$learners,
    without_values(substitute(learners))
  )
  set_blend(with_members(fit, fitted, target), fit$combiner, table)
}

check_same_row_count <- function(fit, count) {
  if (count != fit$cases$total) {
    abort(
      "data", "`data` has ", counted(count, "row"), ", but the fit was made from ", fit$cases$total,
      "."
    )
  }
}

has_same_response <- function(fit, table, env) {
  if (is.null(fit$formula)) {
    return(TRUE)
  }
  y <- take_rows(as_outputs(observed_response(fit, table, env), fit$response), fit$cases[["rows"]])
  identical(if (is.null(fit$cases$offset)) y else y - fit$cases$offset, fit$cases$y)
}

#' The response of a fit's formula, in other data
#' @noRd
observed_response <- function(fit, table, env) {
  lhs <- fit$formula[[2L]]
  table <- with_workspace_columns(table, setdiff(free_names(lhs), fit$cases$dot), env)
  as_response(evaluate_on_table(lhs, table, env), fit$response$name)
}

as_outputs <- function(value, response) {
  if (is.factor(value) == is.null(response$levels)) {
    abort("data", "The response ", quoted(response$name), " is of another type than in fitting.")
  }
  if (is.factor(value)) class_indicators(value, response$levels) else matrix(value)
}
