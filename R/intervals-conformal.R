# Conformal calibration. A *score* is a row's error over its scale. A *table* has ascending
# `margin`s and the highest `level` that each supports. A calibration is the table of the scores'
# sizes, and perhaps has a `scale`, `tails` (a table for each side) and a `cap`.

# Independent rows or groups from which each side of the errors is learned on its own.
enough_for_sides <- 500

#' @param rows `list` of what is known of each row of `held` before its outcome; see
#'   `fit_scale()`. The `mean` is `NA` for rows that have no honest prediction.
#' @param y `double`, the outcomes, on the scale of the means.
#' @noRd
calibrate_rows <- function(rows, y, held, response) {
  known <- which(!is.na(rows$mean))
  if (length(known) == 0L) {
    return(list(margin = 0, level = 0))
  }
  rows <- lapply(rows, `[`, known)
  y <- y[known]
  sample <- weighted_sample(held, known)
  errors <- y - rows$mean
  if (!is.null(held$time)) sample <- in_runs(sample, errors, held_rows(held, known))
  scale <- fit_scale(rows, errors, sample, response$family)
  scales <- row_scales(scale, rows, response$family)
  scores <- errors / ifelse(errors > 0, scales[, 2L], scales[, 1L])
  calibration <- c(tabulate_scores(abs(scores), sample), list(scale = scale))
  at_floor <- y <= response_range(response)[1L]
  if (sample$units >= enough_for_sides || sum(sample$shares[at_floor]) > 0.05 ||
        is_skewed(scores, sample)) {
    calibration$tails <- tabulate_tails(scores, at_floor, sample)
  }
  if (is.null(rows$offset) && is.null(held$time)) calibration$cap <- find_cap(y)
  calibration
}

#' @return `list` of the rows' `shares`, which sum to one, any `group`, and the effective number of
#'   independent `units`.
#' @noRd
weighted_sample <- function(held, rows) {
  shares <- row_shares(held)[rows]
  sample <- list(shares = shares / sum(shares), group = held$group[rows])
  sample$units <- 1 / sum(by_unit(sample$shares, sample)^2)
  sample
}

#' Errors in time come in runs, and a run is worth one independent row. Its length is how much more
#' the blocks' sums vary than those of independent errors would.
#'
#' @return `sample`, with the runs as its groups and its former units as `most_units`.
#' @noRd
in_runs <- function(sample, errors, held) {
  parts <- sample$shares * errors / max(abs(errors))
  run <- sum(rowsum(parts, combiner_blocks(held, 10L))^2) / sum(parts^2)
  if (!isTRUE(run > 2)) {
    return(sample)
  }
  sample$group <- ceiling(rank(held$time, ties.method = "min") / run)
  sample$most_units <- sample$units
  sample$units <- min(sample$units, 1 / sum(by_unit(sample$shares, sample)^2))
  sample
}

by_unit <- function(values, sample) {
  if (is.null(sample$group)) values else rowsum(values, sample$group, reorder = FALSE)
}

is_skewed <- function(scores, sample) {
  centred <- scores - sum(sample$shares * scores)
  centred <- centred / max(abs(centred))
  skewness <- sum(sample$shares * centred^3) / sum(sample$shares * centred^2)^1.5
  isTRUE(abs(skewness) > 3 * sqrt(6 / sample$units))
}

#' The highest outcome, if it is more common than the next five values together
#' @noRd
find_cap <- function(y) {
  count <- sum(y == max(y))
  if (count < 20L) {
    return(NULL)
  }
  runs <- rle(sort(y, decreasing = TRUE))$lengths
  if (length(runs) > 10L && count > sum(runs[2:6])) max(y)
}

#' One width for all rows
#'
#' @param predicted `double`, for each row of `held`; `NA` where there is no honest prediction.
#' @noRd
tabulate_margins <- function(predicted, held) {
  rows <- which(!is.na(predicted))
  if (length(rows) == 0L) {
    return(list(margin = 0, level = 0))
  }
  tabulate_scores(abs(held$y[rows] - predicted[rows]), weighted_sample(held, rows))
}

#' Past `most` scores the table is thinned so as to err on the wide side, and least in the far tail
#' @noRd
tabulate_scores <- function(scores, sample, most = 1000L) {
  ranked <- order(scores)
  level <- cumsum(sample$shares[ranked]) / (1 + 1 / sample$units)
  # Few runs make a range wide, but not infinite.
  if (!is.null(sample$most_units)) level[length(level)] <- 1 / (1 + 1 / sample$most_units)
  kept <- length(scores) <= most | !duplicated(floor(most * sqrt(abs(1 - level))), fromLast = TRUE)
  list(margin = scores[ranked][kept], level = level[kept])
}

#' @param at_floor `logical`: the outcome could be no lower, so its score is only an upper bound.
#'   Taken as it is, it would lift the lower ends above zero where zeros are most likely. So its
#'   share passes to the scores below it, as in Kaplan and Meier's estimate.
#' @return `list` of the tables of the negated scores and of the scores.
#' @noRd
tabulate_tails <- function(scores, at_floor, sample) {
  widest <- max(abs(scores))
  if (any(at_floor)) {
    ranked <- order(-scores, at_floor)
    shares <- sample$shares[ranked]
    lower <- cumprod(1 - ifelse(at_floor[ranked], 0, shares / rev(cumsum(rev(shares)))))
    sample$shares <- -diff(c(1, lower, 0))
    scores <- c(scores[ranked], -Inf)[sample$shares > 0]
    sample$shares <- sample$shares[sample$shares > 0]
  }
  lapply(c(-1, 1), function(side) {
    table <- tabulate_scores(side * scores, sample)
    # Past what one tail supports, the two together still reach a little further.
    list(
      margin = c(table$margin, max(table$margin, widest)),
      level = c(table$level, (1 + max(table$level)) / 2)
    )
  })
}

#' @param rows As for `row_scales()`.
#' @return A matrix of rows x `probs`.
#' @noRd
conformal_quantiles <- function(calibration, rows, probs, response) {
  scores <- score_quantiles(calibration, probs)
  scales <- row_scales(calibration$scale, rows, response$family)[, 1L + (scores > 0), drop = FALSE]
  clamp(rows$mean + scales * rep(scores, each = nrow(scales)), c(-Inf, min(calibration$cap, Inf)))
}

score_quantiles <- function(calibration, probs) {
  look_up <- function(table, level) {
    table$margin[1L + findInterval(level * (1 - 1e-12), table$level, left.open = TRUE)]
  }
  side <- sign(probs - 0.5)
  tails <- calibration$tails
  scores <- if (is.null(tails)) {
    side * look_up(calibration, abs(2 * probs - 1))
  } else {
    ifelse(side < 0, -look_up(tails[[1L]], 1 - probs), look_up(tails[[2L]], probs))
  }
  if (anyNA(scores)) {
    warn_infinite(
      "The held-out rows, or their groups, are too few for a `level` above ",
      floor(1000 * max(calibration$level)) / 1000
    )
  }
  ifelse(is.na(scores), side * Inf, scores)
}

warn_infinite <- function(...) warn("data", ..., ", so the range is infinite.")

check_calibration <- function(calibration) {
  sound <- is_sound_table(calibration) && all(calibration$margin >= 0) &&
    (is.null(calibration$tails) || is_pair_of(calibration$tails, is_sound_table)) &&
    (is.null(calibration$cap) || is_finite_doubles(calibration$cap, 1L)) &&
    (is.null(calibration$scale) || is_sound_scale(calibration$scale))
  if (!sound) abort("damaged", "The fit is damaged: its `calibration` is not valid.")
  calibration
}

is_sound_table <- function(table) {
  is.list(table) && is_finite_doubles(table[["level"]]) && is.double(table[["margin"]]) &&
    length(table$margin) == length(table$level) &&
    isFALSE(is.unsorted(table$margin) | is.unsorted(table$level) | anyNA(table$margin))
}

is_pair_of <- function(x, is_sound) is.list(x) && length(x) == 2L && all(vapply(x, is_sound, NA))
