#' Folds on which to cross-validate a combiner
#'
#' They are the stack's own folds, merged into `most` if there are more. If there are too few, as
#' with a holdout, the rows are cut by time, or dealt out by group. Under time a block trains only
#' on labels that ended before it starts, so the first block is never held out.
#'
#' @return `list` of splits, perhaps empty, each with `train` and `test` rows of `held`.
#' @noRd
combiner_splits <- function(held, most = 10L) {
  block <- combiner_blocks(held, most)
  label_end <- if (is.null(held$label_end)) held$time else held$label_end
  splits <- lapply(sort(unique(block)), function(b) {
    inside <- block == b
    train <- if (is.null(held$time)) !inside else label_end < min(held$time[inside])
    list(train = which(train), test = which(inside))
  })
  Filter(function(split) length(split$train) > 0L, splits)
}

combiner_blocks <- function(held, most) {
  in_order <- function(values) match(values, sort(unique(values)))
  timed <- !is.null(held$time)
  unit <- in_order(held$fold)
  if (max(unit, 0L) < 2L + timed) {
    unit <- in_order(if (timed) held$time else if (is.null(held$group)) held$rows else held$group)
  }
  if (timed) ceiling(unit * as.double(most) / max(unit)) else unit %% most
}

#' @return A matrix like `held$y`: each row's prediction from a blend that never saw it, or `NA`.
#' @noRd
cross_fitted_values <- function(combiner, held) {
  if (learns_nothing(combiner)) {
    return(blend_values(fit_combiner(combiner, held, NULL), held))
  }
  values <- matrix(NA_real_, nrow(held$y), held$outputs)
  # Each bagged blend is already many fits.
  for (split in combiner_splits(held, if (combiner$kind == "bagged") 5L else 10L)) {
    blend <- fit_on_rows(combiner, held, split$train)
    values[split$test, ] <- blend_values(blend, held_rows(held, split$test))
  }
  values
}

#' A whole fit's held-out values, at offset zero, under weights that never saw the row either
#'
#' @return As `cross_fitted_values()`.
#' @noRd
honest_values <- function(fit) {
  if (is.null(fit$honest)) cross_fitted_values(fit$combiner, fit$held) else fit$honest
}
