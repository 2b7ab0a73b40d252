# Level-one data. `held`, what a combiner learns from, is a list of `z` (n x (outputs * K), output
# fastest), `y` (n x outputs), `weights` (n or NULL), `classification`, `outputs`, `names` (K),
# `rows`, `fold`, `group`, `time` and `label_end`.

#' Store level-one data as `held`, the rows that a combiner learns from, and `weightless`, the rest
#'
#' @param z Matrix with a row for each row that some split holds out.
#' @noRd
with_level_one <- function(fit, z, target) {
  splits <- fit$folds
  fold <- first_fold(splits)
  counts <- fold > 0L
  if (!is.null(target$weights)) {
    weighty <- target$weights[counts] > 0
    fit$weightless <- list(rows = which(counts)[!weighty], z = z[!weighty, , drop = FALSE])
    counts[fit$weightless$rows] <- FALSE
    if (!all(weighty)) z <- take_rows(z, which(weighty))
  }
  if (!any(counts)) {
    abort("folds", "No row with a positive weight is held out, so no weights can be learned.")
  }
  rows <- if (!all(counts)) which(counts)
  fit$held <- list(
    z = z, y = take_rows(target$y, rows), weights = take_rows(target$weights, rows),
    classification = target$classification, outputs = ncol(target$y), names = fit$candidates$name,
    rows = if (is.null(rows)) seq_along(fold) else rows, fold = take_rows(fold, rows),
    group = take_rows(splits$group, rows), time = take_rows(splits$time, rows),
    label_end = take_rows(splits$label_end, rows)
  )
  fit
}

#' For each row the first split that holds it out, or 0
#' @noRd
first_fold <- function(splits) .Call(C_first_fold, splits$test, splits$count)

#' The level-one matrix over all of a fit's rows
#' @noRd
all_level_one <- function(fit) {
  z <- spread_rows(fit$held$z, fit)
  if (length(fit$weightless$rows)) z[fit$weightless$rows, ] <- fit$weightless$z
  z
}

#' From values on the held rows to values on all of a fit's rows
#' @noRd
spread_rows <- function(values, fit) {
  if (nrow(values) == fit$cases$count) {
    return(values)
  }
  all <- matrix(NA_real_, fit$cases$count, ncol(values))
  all[fit$held$rows, ] <- values
  all
}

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

#' Case weights that sum to one
#' @noRd
row_shares <- function(held) {
  weights <- if (is.null(held$weights)) rep(1, nrow(held$y)) else held$weights / max(held$weights)
  weights / sum(weights)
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
