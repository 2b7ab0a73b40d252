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
  fit <- check_fit(fit)
  table <- new_table(fit, data, "data")
  repeats <- check_count(repeats)
  threads <- check_threads(threads)
  target <- observed_target(fit, table, y, weights, parent.frame())
  rows <- target$rows
  names <- unique(
    c(
      unlist(lapply(c(fit$blueprints, list(fit$offsets)), `[[`, "inputs")),
      combiner_columns(fit$combiner)
    )
  )
  frame <- table_frame(table, names, rows)
  losses_on <- function(frame) {
    row_losses(predict_table(fit, as_table(frame, "data"), FALSE, threads), target)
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
  weights <- if (is.null(target$weights)) rep(1, length(rows)) else target$weights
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
