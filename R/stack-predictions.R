#' Combine forecasts that already exist
#'
#' Learns weights for forecasts made elsewhere, with any combiner. The forecasts must have been made
#' without sight of their outcomes; fitted values would hand the weight to whoever overfits most.
#'
#' @section Missing forecasts:
#' Where some forecasters are missing from a row that is to be predicted, the weights are solved
#' again for those present, once for each pattern. Fixed weights are scaled up to the same sum. A
#' row with no forecast gets `NA`.
#'
#' Gaps in the history cost no rows. A multivariate normal model of the outcomes and the forecasts
#' (or their links) is fitted by the EM algorithm. Each incomplete row then becomes two rows of
#' half its weight, in which the gaps hold their expectations plus and minus a draw of their errors.
#' So a forecaster is judged only on what it did forecast, and gets no credit for the others'
#' consensus. The draws are fixed and use none of R's random numbers. This assumes that whether a
#' forecast is missing does not depend on the value it would have had. A forecaster with gaps and
#' fewer than ten forecasts (or half the rows, if that is less) gets no weight. With gaps there may
#' be at most 2,000 columns.
#'
#' @section Rolling weights:
#' With `window`, each row gets its own weights, learned from the `window` outcomes that had most
#' recently matured: those whose `label_end` is before the row's `time`. Nothing that was unknown
#' then can change them, so `fitted()` is an honest record of the combined forecast. `predict()`
#' uses the last window. The least-squares combiners without a penalty, [combine_best()] and
#' [combine_mean()] update their sums from step to step; others are fitted afresh at each. The model
#' for gaps is fitted again whenever a tenth of the window is new. [combine_gated()] and
#' [combine_learner()] do not roll.
#'
#' @param z The forecasts: a numeric matrix or data frame with a column for each forecaster, and
#'   `NA` for gaps. For two classes, probabilities of the second. For more, an array of rows x
#'   forecasters x classes, as [level_one()] gives. If `z` and `y` are time series, they must have
#'   the same times.
#' @param y The outcomes: numbers, or a factor, character or logical vector. `NA` is an outcome that
#'   is not known.
#' @param combiner A combiner. `NULL` is the family's default.
#' @param weights `numeric` case weights, or `NULL`.
#' @param window `NULL` for one set of weights; a number of rows for rolling weights; or `Inf` for
#'   an expanding window.
#' @param time When each forecast was made: numbers, `Date` or `POSIXct`, in any order and with
#'   ties. `NULL` takes the rows to be in order.
#' @param label_end When each outcome became known, of the same type as `time`. `NULL` means at
#'   `time` itself, so that it can be used for any later row.
#' @param horizon `integer(1)`, instead of `label_end`: an outcome can first be used this many
#'   distinct times (or rows) later.
#' @param min_rows `integer(1)`: rows with fewer matured outcomes get `NA` weights. `NULL` is
#'   `window`, or for an expanding window twice the number of forecasters.
#' @param data A data frame with a row for each forecast, for [combine_gated()].
#' @param family As in [stackreg()]; see [stackreg-families]. Zeros and ones are binomial by default
#'   if the forecasts are probabilities. There is no offset: forecasts of counts are for each row's
#'   own exposure.
#' @return A `stackreg_predictions` object; see [predict.stackreg_predictions()] for its methods,
#'   and [bootstrap_weights()].
#' @examples
#' set.seed(1)
#' y <- rnorm(300, 10)
#' z <- cbind(ann = y + rnorm(300), bo = y + rnorm(300, sd = 2), cy = y + rnorm(300, sd = 3:1))
#' z[sample(900, 90)] <- NA
#' fit <- stack_predictions(z, y)
#' fit
#' predict(fit, cbind(ann = c(10, NA), bo = 11, cy = 9))
#'
#' plot(stack_predictions(z, y, combine_simplex(), window = 100, horizon = 2))
#' @export
stack_predictions <- function(z, y, combiner = NULL, weights = NULL, window = NULL, time = NULL,
                              label_end = NULL, horizon = 1L, min_rows = NULL, data = NULL,
                              family = NULL) {
  if (missing(z) || missing(y)) abort("argument", "Give the forecasts `z` and their outcomes `y`.")
  series <- list(z = z, y = y, weights = weights, time = time, label_end = label_end, data = data)
  times <- NULL
  for (name in names(series)) times <- shared_times(times, series[[name]], name)
  fit <- read_forecasts(z, as_response(y, "y"), check_weights(weights, NULL), check_family(family))
  all <- fit$all
  fit$combiner <- check_combiner(combiner, all$family)
  fit$data <- gate_frame(fit$combiner, data, nrow(all$y))
  if (!is.null(window) || !is.null(time) || !is.null(label_end) || !missing(horizon)) {
    times <- forecast_times(time, label_end, check_count(horizon), nrow(all$y))
    fit$all[c("time", "label_end")] <- times[c("time", "label_end")]
    fit$clock <- times$clock
  }
  fit$history <- usable_history(fit$all)
  if (!is.null(window)) {
    fit$window <- if (identical(window, Inf)) Inf else check_count(window)
    fit$history <- fit$history[order(fit$all$label_end[fit$history], method = "radix")]
    fit[c("path", "rolled")] <- roll_weights(fit, min_rows)
    fit$history <- utils::tail(fit$history, fit$window)
  }
  fit$held <- fill_gaps(history_of(fit, fit$history))
  fit$blend <- fit_present(
    fit$combiner, fit$held, fit$held$available, take_rows(fit$data, fit$held$rows)
  )
  if (is.null(fit$blend)) {
    abort("data", "Every forecaster with a fixed weight has too few forecasts in the history.")
  }
  fit$blend$honest <- NULL
  fit$format <- fit_format
  structure(fit, class = "stackreg_predictions")
}

#' The rows with an outcome, a positive weight and some forecast
#' @noRd
usable_history <- function(all) {
  if (is.null(all$weights) && !anyNA(all$y) && !has_gaps(all) && length(all$rows)) {
    return(all$rows)
  }
  usable <- !is.na(all$y[, 1L])
  if (!is.null(all$weights)) usable <- usable & all$weights > 0
  if (has_gaps(all)) usable <- usable & rowSums(!is.na(all$z)) > 0
  if (!any(usable)) abort_without_history()
  which(usable)
}

history_of <- function(fit, rows) {
  held <- if (identical(rows, fit$all$rows)) fit$all else held_rows(fit$all, rows)
  held$fold <- rep(1L, length(rows))
  held
}

#' Fit a combiner to the forecasters that are present
#'
#' @param present `logical`, for each forecaster.
#' @return A blend, or `NULL` if none of them can be used.
#' @noRd
fit_present <- function(combiner, held, present, data = NULL) {
  if (any(present)) fit_combiner(allowing(combiner, present), held, data)
}
