# Parts of `held`, what a combiner learns from.

held_candidates <- function(held, candidates) {
  held$z <- candidate_values(held, candidates)
  held$names <- held$names[candidates]
  held
}

candidate_values <- function(held, candidates) {
  held$z[, candidate_columns(candidates, held$outputs), drop = FALSE]
}

held_rows <- function(held, rows) {
  held$cases <- NULL
  parts <- c("z", "y", "weights", "rows", "fold", "group", "time", "label_end")
  parts <- parts[lengths(held[parts]) > 0L]
  held[parts] <- lapply(held[parts], take_rows, rows)
  held
}

#' A blend's predictions for the rows of `held`
#' @noRd
blend_values <- function(blend, held, data = NULL) {
  if (blend$linear) {
    return(weighted_sum(held$z, blend$weights, held$outputs))
  }
  predict_blend(blend, candidate_values(held, blend$used), held$outputs, data)
}

#' Case weights that sum to one
#' @noRd
row_shares <- function(held) {
  weights <- if (is.null(held$weights)) rep(1, nrow(held$y)) else held$weights / max(held$weights)
  weights / sum(weights)
}

#' Folds on which to cross-validate a combiner
#'
#' They are the stack's own folds, merged into ten if there are more. If there are too few, as with
#' a holdout, the rows are cut by time, or dealt out by group. Under time a block trains only on
#' labels that ended before it starts, so the first block is never held out.
#'
#' @return `list` of splits, perhaps empty, each with `train` and `test` rows of `held`.
#' @noRd
combiner_splits <- function(held) {
  block <- combiner_blocks(held, 10L)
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

#' A formula as plain data, with the user's functions that it calls
#' @noRd
pack_formula <- function(formula) {
  env <- if (is.null(environment(formula))) globalenv() else environment(formula)
  terms <- formula[[2L]]
  list(call = bare_call(formula), objects = capture_for_terms(list(terms), env, free_names(terms)))
}

unpack_formula <- function(packed) {
  structure(packed$call, class = "formula", .Environment = restore_objects(packed$objects))
}

#' The columns of `z` that belong to some candidates
#' @noRd
candidate_columns <- function(candidates, outputs) {
  if (outputs == 1L) {
    candidates
  } else {
    rep((candidates - 1L) * outputs, each = outputs) + seq_len(outputs)
  }
}

#' `held$cases`, if there, is how many observations its rows stand for
#' @noRd
count_cases <- function(held) if (is.null(held$cases)) nrow(held$y) else held$cases
