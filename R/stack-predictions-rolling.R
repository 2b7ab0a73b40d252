# Rolling weights. The history is in the order in which its outcomes matured, so each row's window
# is a run of it: the positions after `first`, up to `end`. Rows are visited in order of time, as
# steps.

#' @inheritParams move_weights
#' @return `list` of the `weights` and `predicted` values of `held`, and `recent`: the rows that
#'   later steps need as `held`, how many matured rows were `dropped` before those, and the
#'   `model_end`, how many had matured when the current model of the gaps began.
#' @noRd
roll_weights <- function(fit, held, fresh) {
  if (!can(fit$combiner, "stand_alone")) {
    abort(
      "argument", "`combine_", fit$combiner$kind,
      "()` has no weights that could roll; leave out `window`."
    )
  }
  check_gram_size(length(held$names), "A rolling combiner", "window = NULL")
  dropped <- max(fit$recent$dropped, 0L)
  steps <- timeline(held, fresh)
  ready <- check_ready(dropped + steps$end, fit$timing$min_rows)
  row <- steps$row[ready]
  end <- steps$end[ready]
  model_end <- gap_model_ends(dropped + end, fit$window, fit$recent$model_end) - dropped
  chunks <- if (has_gaps(held)) split(seq_along(row), model_end) else list(seq_along(row))
  weights <- matrix(NA_real_, nrow(held$y), length(held$names))
  predicted <- matrix(NA_real_, nrow(held$y), held$outputs)
  for (chunk in chunks) {
    result <- roll_chunk(fit, held, steps$matured, row[chunk], end[chunk], model_end[chunk[1L]])
    weights[row[chunk], ] <- result$weights
    predicted[row[chunk], ] <- result$predicted
  }
  last <- model_end[length(model_end)]
  first <- window_start(last, fit$window)
  kept <- sort(union(steps$matured[(first + 1L):length(steps$matured)], pending_rows(held)))
  list(weights = weights, predicted = predicted, recent = list(
    held = held_rows(held, kept), dropped = dropped + first, model_end = dropped + last
  ))
}

window_start <- function(end, window) as.integer(pmax(end - window, 0))

check_min_rows <- function(min_rows, fit) {
  usual <- if (fit$window < Inf) fit$window else 2L * length(fit$all$names)
  if (is.null(min_rows)) usual else check_count(min_rows)
}

check_ready <- function(end, min_rows) {
  if (max(end) < min_rows) {
    abort(
      "folds", "No row has ", counted(min_rows, "matured outcome"), " before it; the most is ",
      max(end), ". Lower `window` or `min_rows`."
    )
  }
  end >= min_rows
}

#' For each step, the `end` at which its model of the gaps was fitted; only the past decides it
#'
#' @param earlier The same for the step before these, or `NULL`.
#' @noRd
gap_model_ends <- function(end, window, earlier) {
  end <- c(earlier, end)
  following <- 1L + findInterval(end + ceiling(pmin(end, window) / 10), end, left.open = TRUE)
  starts <- logical(length(end))
  step <- 1L
  while (step <= length(end)) {
    starts[step] <- TRUE
    step <- following[step]
  }
  utils::tail(end[starts][cumsum(starts)], length(end) - length(earlier))
}

#' @param rows `integer`, the rows of `all` to weigh, in order of time.
#' @param end,model_end `integer`, where in `matured` their windows end, and that of their model of
#'   the gaps.
#' @noRd
roll_chunk <- function(fit, all, matured, rows, end, model_end) {
  first <- window_start(end, fit$window)
  skipped <- window_start(model_end, fit$window)
  history <- history_of(list(all = all), matured[(skipped + 1L):max(end)])
  held <- fill_gaps(history, model_end - skipped)
  position <- c(0L, cumsum(held$copies))
  first <- position[first - skipped + 1L]
  end <- position[end - skipped + 1L]
  z <- all$z[rows, , drop = FALSE]
  present <- NULL
  if (anyNA(z) || !all(held$available)) {
    present <- is_present(z, held$outputs) & rep(held$available, each = length(rows))
    z[is.na(z)] <- 0
  }
  roll <- switch(fit$combiner$kind,
    nnls = ,
    simplex = roll_least_squares,
    ols = if (fit$combiner$lambda == 0) roll_least_squares else roll_afresh,
    best = ,
    mean = roll_by_loss,
    roll_afresh
  )
  result <- roll(fit$combiner, held, first, end, z, present)
  if (!is.null(present)) {
    for (part in names(result)) result[[part]][rowSums(present) == 0, ] <- NA
  }
  result
}

roll_least_squares <- function(combiner, held, first, end, z, present) {
  outputs <- held$outputs
  if (outputs > 1L) {
    by_row <- as.vector(t(matrix(seq_along(held$y), ncol = outputs)))
    held$z <- matrix(held$z, length(by_row))[by_row, ]
    held$y <- held$y[by_row]
  }
  weights <- .Call(
    C_roll, held$z, held$y, rep(held$weights, each = outputs),
    constraint_code(combiner$kind), first * outputs, end * outputs, present
  )
  with_weighted_sums(weights, z, held)
}

roll_by_loss <- function(combiner, held, first, end, z, present) {
  losses <- matrix(row_losses(held$z, held), nrow(held$y))
  if (!is.null(held$weights)) losses <- losses * held$weights
  losses <- .Call(C_window_sums, losses, first, end)
  weights <- matrix(0, nrow(z), ncol(losses))
  combiner <- unclass(combiner) # so that `$` looks for no method at each step
  for (step in seq_along(end)) {
    among <- if (is.null(present)) seq_len(ncol(losses)) else which(present[step, ])
    chosen <- if (length(among)) among[choose_by_loss(combiner, losses[step, among])]
    weights[step, chosen] <- 1 / length(chosen)
  }
  with_weighted_sums(weights, z, held)
}

#' @param weights Matrix of rows x forecasters.
#' @noRd
with_weighted_sums <- function(weights, z, held) {
  predicted <- weighted_sum(z, weights, held$outputs)
  list(
    weights = weights,
    predicted = if (traits(held$family)$is_probability) as_probabilities(predicted) else predicted
  )
}

roll_afresh <- function(combiner, held, first, end, z, present) {
  weights <- matrix(NA_real_, nrow(z), length(held$names))
  predicted <- matrix(NA_real_, nrow(z), held$outputs)
  if (is.null(present)) present <- matrix(TRUE, nrow(z), length(held$names))
  for (step in seq_along(end)) {
    key <- c(first[step], end[step], present[step, ])
    if (step == 1L || any(key != last_key)) {
      blend <- fit_present(combiner, held_rows(held, (first[step] + 1L):end[step]), present[step, ])
    }
    last_key <- key
    if (is.null(blend)) next
    weights[step, ] <- blend$weights
    predicted[step, ] <- blend_values(
      blend, list(z = z[step, , drop = FALSE], outputs = held$outputs)
    )
  }
  list(weights = weights, predicted = predicted)
}
