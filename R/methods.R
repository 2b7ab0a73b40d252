#' Read a fit
#'
#' `coef()` gives the weight of every candidate, zeros included. `level_one()` gives the held-out
#' predictions that the weights were learned from; a row held out several times has their mean.
#'
#' `fitted()` combines those held-out predictions, and `residuals()` subtracts the result from the
#' response. Neither the members nor the weights saw the row: for each fold, the weights are learned
#' again without it. So they differ from `predict(object, data)`, whose members saw the row. Under
#' time, weights are learned from earlier blocks only, so the first block has no fitted values.
#'
#' @param object,x A `stackreg` fit.
#' @return `coef()`: a named `numeric` vector. `level_one()`: a matrix of rows x candidates, or an
#'   array of rows x candidates x classes if there are more than two. `fitted()` and `residuals()`:
#'   shaped like the result of [predict.stackreg()]; for classes, residuals are indicators minus
#'   probabilities. Rows are in the data's order, with `NA` for one that was never held out. As in
#'   [lm()], dropped rows are absent unless `na.action` was [na.exclude()], and `nobs()` does not
#'   count rows with weight zero. `weights()`: the case weights, or `NULL` if there were none.
#' @examples
#' fit <- stackreg(mpg ~ ., mtcars, learners = list(learn_tree(1:3), learn_linear()))
#' coef(fit)
#' head(level_one(fit))
#' mean(residuals(fit)^2)
#' update(fit, . ~ . - wt, folds = 5)
#' @export
level_one <- function(object) {
  object <- check_whole_fit(object)
  z <- all_level_one(object)
  z <- with_offset(z, object$cases[["offset"]], object$response$family)
  z <- with_dropped_rows(z, object)
  as_candidates(z, object, rownames(z))
}

with_dropped_rows <- function(values, fit) {
  if (!is.null(fit$cases$names)) rownames(values) <- fit$cases$names
  stats::naresid(fit$cases$na_action, values)
}

#' @rdname level_one
#' @export
coef.stackreg <- function(object, ...) {
  object <- check_fit(object)
  stats::setNames(as.vector(object$blend$weights), object$candidates$name)
}

#' The stack's held-out values on all rows
#' @noRd
held_out_values <- function(fit) {
  # Format 1 saved the values under the final weights.
  values <- spread_rows(if (is.null(fit[["fitted"]])) honest_values(fit) else fit$fitted, fit)
  rows <- fit$weightless$rows
  if (length(rows) && length(combiner_columns(fit$combiner)) == 0L) {
    outputs <- fit$held$outputs
    z <- fit$weightless$z[, candidate_columns(fit$blend$used, outputs), drop = FALSE]
    values[rows, ] <- predict_blend(fit$blend, z, outputs, list2DF(nrow = length(rows)))
  }
  within_range(with_offset(values, fit$cases[["offset"]], fit$response$family), fit$response)
}

#' The response on all rows, with any offset that was taken from it
#' @noRd
observed_values <- function(fit) {
  cases <- fit$cases
  was_taken <- !is.null(cases[["offset"]]) && traits(fit$response$family)$is_quadratic
  if (was_taken) cases$y + cases$offset else cases$y
}

as_row_values <- function(values, fit) {
  values <- with_dropped_rows(values, fit)
  as_values(values, fit, rownames(values))
}

#' @rdname level_one
#' @export
fitted.stackreg <- function(object, ...) {
  object <- check_whole_fit(object)
  as_row_values(held_out_values(object), object)
}

#' @rdname level_one
#' @export
residuals.stackreg <- function(object, ...) {
  object <- check_whole_fit(object)
  as_residuals(held_out_values(object), object)
}

#' @rdname level_one
#' @export
nobs.stackreg <- function(object, ...) check_fit(object)$cases$used

#' @rdname level_one
#' @exportS3Method stats::weights
weights.stackreg <- function(object, ...) {
  cases <- check_whole_fit(object)$cases
  if (!is.null(cases$weights)) stats::naresid(cases$na_action, cases$weights)
}
