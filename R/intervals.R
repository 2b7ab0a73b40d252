#' Prediction intervals
#'
#' `predict(fit, newdata, interval = "prediction", level)` adds to each prediction, and takes from
#' it, the `level` quantile of the absolute held-out residuals. This is a cross-conformal interval.
#' It assumes nothing about the shape of the errors, and has one width for all rows.
#'
#' The stack's own level-one residuals are too small, because the weights were fitted on them. So
#' the weights are fitted again without each fold (or each tenth of the folds), and that fold's
#' residuals are taken under those weights. No learner is refitted. This is done whenever an
#' interval is asked for; [slim()] does it once and keeps the result. With \eqn{n} rows the quantile
#' is the residual of rank \eqn{\lceil (n + 1) \mathrm{level} \rceil}. If there is no such rank the
#' interval is infinite, with a warning.
#'
#' @section What holds:
#' * **Independent rows.** A new row from the same population is covered with probability close to
#'   `level`. That is an average over rows: noisy rows are covered less often, and quiet ones more.
#'   It is not exact, because the residuals come from models fitted on fewer rows than the final
#'   one, which tends to widen the interval a little.
#' * **Case weights.** The quantile is weighted, so it is the weighted share of new rows that is
#'   covered, and \eqn{n} is the effective number of rows, `sum(w)^2 / sum(w^2)`.
#' * **Groups.** The residuals come from groups that neither the learners nor the weights saw, so
#'   the interval is for a row of a new group. \eqn{n} is the effective number of groups: ten groups
#'   cannot support a level of 0.95. Rows of one group tend to be missed together.
#' * **Time.** Each block's residuals come from weights fitted on labels that had ended before it,
#'   so the first block gives none. Coverage then holds in the long run if future errors are like
#'   past ones. Nothing guarantees it under drift or changing volatility, and misses come in runs.
#'   Check it on a later period.
#'
#' [combine_gated()] and [combine_learner()] use the residuals of their own cross-validation.
#'
#' @examplesIf requireNamespace("MASS", quietly = TRUE)
#' boston <- MASS::Boston[names(MASS::Boston) != "black"]
#' fit <- stackreg(medv ~ ., boston[-(1:3), ], learners = list(learn_tree(), learn_ridge()))
#' predict(fit, boston[1:3, ], interval = "prediction", level = 0.9)
#' @name stackreg-intervals
NULL

#' The half-width of a prediction interval
#' @noRd
prediction_margin <- function(fit, level) {
  calibration <- check_calibration(if (is.null(fit$held)) fit$calibration else calibrate(fit))
  reached <- which(calibration$level >= level * (1 - 1e-12))
  if (length(reached) == 0L) {
    warn(
      "data", "The held-out rows, or their groups, are too few for a `level` above ",
      floor(1000 * max(calibration$level)) / 1000, ", so the interval is infinite."
    )
    return(Inf)
  }
  calibration$margin[reached[1L]]
}

check_calibration <- function(calibration) {
  sound <- is.list(calibration) && is_finite_doubles(calibration[["level"]]) &&
    is_finite_doubles(calibration[["margin"]], length(calibration$level)) &&
    all(calibration$margin >= 0)
  if (!sound) abort("damaged", "The fit is damaged: its `calibration` is not valid.")
  calibration
}

#' @return The result of `tabulate_margins()`, or `NULL` for classes.
#' @noRd
calibrate <- function(fit) {
  if (has_classes(fit$response)) {
    return(NULL)
  }
  if (is.null(fit$blend$calibration)) {
    tabulate_margins(cross_fitted_values(fit$combiner, fit$held), fit$held)
  } else {
    fit$blend$calibration
  }
}

#' @param predicted `double`, for each row of `held`; `NA` where there is no honest prediction.
#' @return `list` of ascending `margin`s and the highest `level` that each supports. Past `most` of
#'   them, they are thinned so as to err on the wide side, and least in the far tail.
#' @noRd
tabulate_margins <- function(predicted, held, most = 1000L) {
  rows <- which(!is.na(predicted))
  if (length(rows) == 0L) {
    return(list(margin = 0, level = 0))
  }
  margin <- abs(held$y[rows] - predicted[rows])
  shares <- row_shares(held)[rows]
  shares <- shares / sum(shares)
  new_unit <- sum((if (is.null(held$group)) shares else rowsum(shares, held$group[rows]))^2)
  ranked <- order(margin)
  level <- cumsum(shares[ranked]) / (1 + new_unit)
  kept <- length(rows) <= most | !duplicated(floor(most * sqrt(abs(1 - level))), fromLast = TRUE)
  list(margin = margin[ranked][kept], level = level[kept])
}
