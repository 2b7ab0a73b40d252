# Rolling weights. The history is in the order in which its outcomes matured, so each row's window
# is a run of it: the positions after `first`, up to `end`. Rows are visited in order of time, as
# steps.

#' @return `list` of two matrices with a row for each forecast: its weights and its prediction.
#' @noRd
roll_weights <- function(fit, min_rows) {
  all <- fit$all
  if (fit$combiner$kind %in% c("gated", "learner")) {
    abort(
      "argument", "`combine_", fit$combiner$kind,
      "()` has no weights that could roll; leave out `window`."
    )
  }
  check_gram_size(length(all$names), "A rolling combiner", "window = NULL")
  steps <- rolling_steps(fit, min_rows)
  chunks <- if (has_gaps(all)) chunk_steps(steps$end, fit$window) else list(seq_along(steps$row))
  path <- matrix(NA_real_, nrow(all$y), length(all$names))
  rolled <- matrix(NA_real_, nrow(all$y), all$outputs)
  for (chunk in chunks) {
    rows <- steps$row[chunk]
    result <- roll_chunk(fit, rows, steps$first[chunk], steps$end[chunk])
    path[rows, ] <- result$weights
    rolled[rows, ] <- result$predicted
  }
  list(path, rolled)
}

rolling_steps <- function(fit, min_rows) {
  window <- fit$window
  if (is.null(min_rows)) min_rows <- if (window < Inf) window else 2L * length(fit$all$names)
  min_rows <- check_count(min_rows)
  row <- order(fit$all$time, method = "radix")
  end <- findInterval(fit$all$time[row], fit$all$label_end[fit$history], left.open = TRUE)
  ready <- end >= min_rows
  if (!any(ready)) {
    abort(
      "folds", "No row has ", counted(min_rows, "matured outcome"), " before it; the most is ",
      max(end), ". Lower `window` or `min_rows`."
    )
  }
  list(row = row[ready], first = as.integer(pmax(end[ready] - window, 0)), end = end[ready])
}

#' Runs of steps that share one model of the gaps; a run's start depends only on the past
#' @noRd
chunk_steps <- function(end, window) {
  starts <- logical(length(end))
  due <- 0
  for (step in seq_along(end)) {
    starts[step] <- end[step] >= due
    if (starts[step]) due <- end[step] + ceiling(min(end[step], window) / 10)
  }
  unname(split(seq_along(end), cumsum(starts)))
}

#' @param rows `integer`, the rows to weigh, in order of time; `first` and `end` are their windows.
#' @noRd
roll_chunk <- function(fit, rows, first, end) {
  skipped <- first[1L]
  held <- fill_gaps(history_of(fit, fit$history[(skipped + 1L):max(end)]), end[1L] - skipped)
  position <- c(0L, cumsum(held$copies))
  first <- position[first - skipped + 1L]
  end <- position[end - skipped + 1L]
  z <- fit$all$z[rows, , drop = FALSE]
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
