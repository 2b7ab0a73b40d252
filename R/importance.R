#' Permutation importance
#'
#' Shuffles each of the data's own columns in turn and measures how much the stack's loss rises. Use
#' rows that the stack was not fitted on: on its own rows, a column that it memorised looks
#' important. Correlated columns can stand in for each other, so each may look less important than
#' they are together.
#'
#' @param fit A `stackreg` fit.
#' @param data A data frame or matrix with the fit's columns. Rows without a response are left out.
#' @param y The response; needed only if `fit` was made from `x` and `y`.
#' @param repeats `integer(1)`, the shuffles of each column.
#' @param weights `numeric` case weights for the rows of `data`, or `NULL`.
#' @param threads `integer(1)`, as in [stackreg()].
#' @return A data frame of class `stackreg_importance`, most important first: each `column`, its
#'   `importance` (the mean rise in mean squared error or log loss) and the `se` of that mean over
#'   rows.
#' @examples
#' set.seed(1)
#' held <- sample(nrow(airquality), 50)
#' fit <- stackreg(Ozone ~ ., airquality[-held, ], list(learn_tree(1:8), learn_ridge()))
#' ranking <- permutation_importance(fit, airquality[held, ])
#' ranking
#' plot(ranking)
#' @export
permutation_importance <- function(fit, data, y = NULL, repeats = 5, weights = NULL,
                                   threads = NULL) {
  table <- new_table(check_fit(fit), data, "data")
  repeats <- check_count(repeats)
  threads <- check_threads(threads)
  if (is.null(y) && is.null(fit$formula)) {
    abort("argument", "This fit has no formula, so give the response as `y`.")
  }
  shared_times(table$times, y, "y")
  shared_times(table$times, weights, "weights")
  y <- if (is.null(y)) observed_response(fit, table, parent.frame()) else as_response(y, "y")
  check_row_count(y, "y", table$rows)
  if (!is.null(weights)) check_row_count(weights, "weights", table$rows)
  rows <- which(!is.na(y))
  if (length(rows) < 2L) abort("data", "`data` needs at least two rows with a response.")
  y <- as_outputs(y[rows], fit$response)
  names <- unique(
    c(
      unlist(lapply(c(fit$blueprints, list(fit$offsets)), `[[`, "inputs")),
      combiner_columns(fit$combiner)
    )
  )
  frame <- table_frame(table, names, rows)
  losses_on <- function(frame) {
    row_losses(
      predict_table(fit, as_table(frame, "data"), FALSE, threads), y, !is.null(fit$response$levels)
    )
  }
  rises <- each_warning_once({
    unshuffled <- losses_on(frame)
    vapply(seq_along(names), function(j) {
      rowMeans(replicate(repeats, {
        frame[[j]] <- take_rows(frame[[j]], sample.int(length(rows)))
        losses_on(frame)
      })) - unshuffled
    }, unshuffled)
  })
  if (is.null(weights)) weights <- rep(1, table$rows)
  weights <- check_weights(take_rows(without_times(weights), rows), rows)
  rise <- mean_and_error(rises, list(weights = weights))
  ranking <- data.frame(column = names, importance = rise$mean, se = rise$se)[order(-rise$mean), ]
  structure(ranking, class = c("stackreg_importance", "data.frame"), row.names = seq_along(names))
}

#' @rdname permutation_importance
#' @param x The result of `permutation_importance()`.
#' @param top `integer(1)`, how many columns to draw, with two standard errors on each side.
#' @param ... Graphical parameters.
#' @export
plot.stackreg_importance <- function(x, top = 20, ...) {
  shown <- utils::head(x, check_count(top))
  dot_plot(shown$importance, shown$column, 2 * shown$se, "Rise in loss when shuffled", ...)
  invisible(x)
}
