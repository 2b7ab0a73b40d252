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
#' @section Online weights:
#' With [combine_online()] each row gets its own weights too, from the first row on. There is no
#' window, and gaps need no model. [update()][update.stackreg_predictions] adds rows.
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
#'   if the forecasts are probabilities. The default reads all of `y`, also to see whether it is
#'   ever negative; give a family if a backtest must not know even that. There is no offset:
#'   forecasts of counts are for each row's own exposure.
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
  check_same_times(z = z, y = y, weights = weights, time = time, label_end = label_end, data = data)
  fit <- read_forecasts(z, as_response(y, "y"), check_weights(weights, NULL), check_family(family))
  count <- nrow(fit$all$y)
  fit$format <- fit_format
  fit$combiner <- check_combiner(combiner, fit$response$family)
  fit$data <- gate_frame(fit$combiner, data, count)
  if (is_online(fit$combiner) && !(is.null(window) && is.null(min_rows))) {
    abort("argument", "`combine_online()` takes no `window` or `min_rows`; it needs neither.")
  }
  if (!is.null(window)) fit$window <- if (identical(window, Inf)) Inf else check_count(window)
  if (weights_move(fit) || !is.null(time) || !is.null(label_end) || !missing(horizon)) {
    fit$timing <- list(horizon = check_count(horizon), numbered = is.null(time))
    if (!is.null(window)) fit$timing$min_rows <- check_min_rows(min_rows, fit)
    times <- forecast_times(time, label_end, fit$timing$horizon, count)
    fit$all[c("time", "label_end")] <- times[c("time", "label_end")]
    fit$all <- with_horizon(fit$all, fit$timing$horizon)
    fit$clock <- times$clock
  }
  if (length(usable_rows(fit$all)) == 0L) abort_without_history()
  if (weights_move(fit)) {
    run <- move_weights(fit, fit$all, fit$all$rows)
    fit <- c(run$fit, list(path = run$weights, rolled = run$predicted))
  } else {
    fit <- with_weights(fit)
  }
  structure(fit, class = "stackreg_predictions")
}

check_same_times <- function(...) {
  series <- list(...)
  times <- NULL
  for (name in names(series)) times <- shared_times(times, series[[name]], name)
}

weights_move <- function(fit) !is.null(fit$window) || is_online(fit$combiner)

#' Give each of some rows its own weights
#'
#' @param held The rows of `fit$recent`, if any, and then the `fresh` ones.
#' @return `list` of matrices of the `weights` and `predicted` values of `held`, of which only the
#'   fresh rows count; and the `fit`, with its latest `blend`, and as `recent` what later rows need.
#' @noRd
move_weights <- function(fit, held, fresh) {
  count <- length(fresh) + max(fit$recent$count, 0L)
  if (is_online(fit$combiner)) {
    run <- run_online(fit$combiner, held, fresh, fit$recent)
    fit$blend <- online_blend(fit$combiner, run$recent)
  } else {
    run <- roll_weights(fit, held, fresh)
    fit <- with_weights(fit, held, utils::tail(matured_rows(held), fit$window))
  }
  fit$recent <- c(run$recent, count = count)
  list(fit = fit, weights = run$weights, predicted = run$predicted)
}

#' Learn one set of weights from some `rows` of `all`, which become the fit's `history`
#' @noRd
with_weights <- function(fit, all = fit$all, rows = usable_rows(all)) {
  fit$history <- all$rows[rows]
  fit$held <- fill_gaps(history_of(list(all = all), rows))
  fit$blend <- fit_present(
    fit$combiner, fit$held, fit$held$available, take_rows(fit$data, fit$held$rows)
  )
  if (is.null(fit$blend)) {
    abort("data", "Every forecaster with a fixed weight has too few forecasts in the history.")
  }
  fit$honest <- fit$blend$honest
  fit$blend$honest <- NULL
  fit
}

history_of <- function(fit, rows) {
  held <- if (identical(rows, seq_along(fit$all$rows))) fit$all else held_rows(fit$all, rows)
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
