#' Use weights for existing forecasts
#'
#' `coef()` gives one weight for each forecaster. For a rolling fit it gives a matrix with the
#' weights of each row, `NA` during the warm-up, unless `latest` is set. `predict()` combines new
#' forecasts, with the last window's weights if they roll. `fitted()` and `residuals()` are for the
#' rows of `z`: out of sample if the weights roll, and otherwise optimistic. `plot()` draws the
#' weights or their paths. `weights()` gives the case weights, or `NULL`.
#'
#' @param object,x The result of [stack_predictions()].
#' @param newdata New forecasts, in the form of `z`; a vector is one row. Columns are matched by
#'   name if `z` had names, and others are ignored. `NULL` gives the fitted values.
#' @param type `character(1)`: `"response"` for numbers or probabilities, or `"class"`.
#' @param data A data frame with the columns that [combine_gated()] reads; by default `newdata`.
#' @param latest `logical(1)`, whether a rolling fit gives only the weights that `predict()` uses.
#' @param digits `integer(1)`, significant digits.
#' @param ... Graphical parameters for `plot()`; otherwise unused.
#' @return `predict()`, `fitted()` and `residuals()` give a value for each row, or a matrix with a
#'   column for each of more than two classes. `print()` and `plot()` return `x` invisibly.
#' @inherit stack_predictions examples
#' @export
predict.stackreg_predictions <- function(object, newdata = NULL, type = c("response", "class"),
                                         data = newdata, ...) {
  check_dots_empty(...)
  type <- check_choice(type, c("response", "class"))
  object <- check_combination(object)
  if (type == "class" && !has_classes(object$response)) {
    abort("argument", "`type = \"class\"` needs a factor, text or logical `y`.")
  }
  values <- if (is.null(newdata)) {
    combined_history(object)
  } else {
    new <- new_forecasts(object, newdata)
    combine_by_pattern(object, new, gate_frame(object$combiner, data, nrow(new$z)))
  }
  values <- as_values(values, object, NULL)
  if (type == "class") likeliest_class(values, object$response) else values
}

check_combination <- function(fit) {
  fit <- migrate(fit)
  if (!is.list(fit$all) || !is.list(fit$held) || !is_combiner(fit$combiner)) {
    abort("damaged", "The fit is damaged: its forecasts or combiner are missing.")
  }
  check_blend(fit$blend, length(fit$all$names), count_outputs(fit$response))
  invisible(fit)
}

combined_history <- function(fit) {
  if (is.null(fit$window)) combine_by_pattern(fit, fit$all, fit$data) else fit$rolled
}

#' @param forecasts `list` whose `z` is as in `held`, with `NA` for gaps.
#' @return A matrix of rows x outputs.
#' @noRd
combine_by_pattern <- function(fit, forecasts, data) {
  held <- fit$held
  z <- forecasts$z
  new <- list(z = z, outputs = held$outputs)
  if (!has_gaps(forecasts)) {
    return(blend_values(fit$blend, new, data))
  }
  present <- is_present(z, held$outputs) & rep(held$available, each = nrow(z))
  kind <- fit$combiner$kind
  # An optimum stays optimal without the forecasters that it gives no weight.
  keeps_blend <- kind %in% c("nnls", "simplex", "logloss", "best") & rowSums(present) > 0 &
    rowSums(!present[, fit$blend$used, drop = FALSE]) == 0
  present[keeps_blend, ] <- rep(held$available, each = sum(keeps_blend))
  patterns <- split(seq_len(nrow(z)), do.call(paste0, as.data.frame(present + 0L)))
  is_quadratic <- traits(held$family)$is_quadratic && !kind %in% c("gated", "learner")
  if (is_quadratic && length(patterns) > 20L && nrow(held$z) > 4L * ncol(z)) {
    held <- compress_history(held)
  }
  values <- matrix(NA_real_, nrow(z), held$outputs)
  for (rows in patterns) {
    pattern <- present[rows[1L], ]
    blend <- if (all(pattern == fit$held$available)) {
      fit$blend
    } else {
      fit_present(fit$combiner, held, pattern, take_rows(fit$data, held$rows))
    }
    if (!is.null(blend)) {
      values[rows, ] <- blend_values(blend, held_rows(new, rows), take_rows(data, rows))
    }
  }
  values
}

#' @rdname predict.stackreg_predictions
#' @export
coef.stackreg_predictions <- function(object, latest = FALSE, ...) {
  object <- check_combination(object)
  if (check_flag(latest) || is.null(object$window)) {
    stats::setNames(object$blend$weights, object$all$names)
  } else {
    `colnames<-`(object$path, object$all$names)
  }
}

#' @rdname predict.stackreg_predictions
#' @export
fitted.stackreg_predictions <- function(object, ...) predict.stackreg_predictions(object)

#' @rdname predict.stackreg_predictions
#' @export
residuals.stackreg_predictions <- function(object, ...) {
  object <- check_combination(object)
  as_values(object$all$y - combined_history(object), object, NULL)
}

#' @rdname predict.stackreg_predictions
#' @exportS3Method stats::weights
weights.stackreg_predictions <- function(object, ...) check_combination(object)$all$weights
