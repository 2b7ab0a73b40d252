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
#' (or their logits) is fitted by the EM algorithm. Each incomplete row then becomes two rows of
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
#' uses the last window. [combine_nnls()] and [combine_simplex()] update their sums from step to
#' step and start from the last weights; other combiners are fitted afresh at each step. The model
#' for gaps is fitted again whenever a tenth of the window is new. [combine_gated()] and
#' [combine_learner()] do not roll.
#'
#' @param z The forecasts: a numeric matrix or data frame with a column for each forecaster, and
#'   `NA` for gaps. For two classes, probabilities of the second. For more, an array of rows x
#'   forecasters x classes, as [level_one()] gives.
#' @param y The outcomes: numbers, or a factor, character or logical vector. `NA` is an outcome that
#'   is not known.
#' @param combiner A combiner. `NULL` is [combine_nnls()] for numbers and [combine_logloss()] for
#'   classes.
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
                              label_end = NULL, horizon = 1L, min_rows = NULL, data = NULL) {
  if (missing(z) || missing(y)) abort("argument", "Give the forecasts `z` and their outcomes `y`.")
  fit <- read_forecasts(z, as_response(y, "y"), check_weights(weights, NULL))
  all <- fit$all
  fit$combiner <- check_combiner(combiner, all$classification)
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
  fit$blend$fitted <- NULL
  structure(fit, class = "stackreg_predictions")
}

#' @return `list` of the `response`, whether the forecasters were `named`, and `all` rows as `held`.
#' @noRd
read_forecasts <- function(z, outcome, weights) {
  levels <- levels(outcome)
  response <- list(name = "y", levels = levels, declared = levels, ordered = is.ordered(outcome))
  forecasts <- as_forecasts(z, "z", response)
  count <- nrow(forecasts$z)
  check_row_count(outcome, "y", count)
  if (!is.null(weights)) check_row_count(weights, "weights", count)
  if (is.factor(outcome) && length(levels) < 2L) {
    abort("data", "`y` has only one class; give it as a factor with all its levels.")
  }
  y <- if (is.factor(outcome)) class_indicators(outcome, levels) else matrix(outcome)
  check_sizes(y, "y", NULL, FALSE)
  list(response = response, named = forecasts$named, all = list(
    z = forecasts$z, y = y, weights = weights, classification = is.factor(outcome),
    outputs = ncol(y), names = forecasts$names, rows = seq_len(count),
    complete = !has_gaps(forecasts)
  ))
}

#' @param name `character(1)`, the argument's name.
#' @return `list` of `z` as in `held`, the forecasters' `names`, and whether they were `named`.
#' @noRd
as_forecasts <- function(z, name, response) {
  outputs <- count_outputs(response)
  if (is.logical(z) && all(is.na(z))) storage.mode(z) <- "double"
  if (outputs == 1L) z <- as_number_matrix(z, name, empty = name == "newdata")
  labels <- colnames(z)
  if (outputs > 1L) z <- flatten_classes(z, name, response$levels)
  if (length(attributes(z)) > 1L) z <- matrix(as.double(z), nrow(z), ncol(z))
  names <- usable_names(labels, ncol(z) / outputs)
  check_sizes(z, rep(names, each = outputs), NULL, FALSE)
  if (!is.null(response$levels) && any(z < 0 | z > 1, na.rm = TRUE)) {
    column <- which(colSums(z < 0 | z > 1, na.rm = TRUE) > 0)[1L]
    abort(
      "data", "`y` holds classes, so ", quoted(rep(names, each = outputs)[column]),
      " must hold probabilities."
    )
  }
  list(z = z, names = names, named = !is.null(labels))
}

flatten_classes <- function(z, name, levels) {
  if (!is.numeric(z) || length(dim(z)) != 3L || dim(z)[3L] != length(levels) || ncol(z) == 0L) {
    abort(
      "argument", "With ", length(levels), " classes, `", name,
      "` must be an array of rows x forecasters x classes."
    )
  }
  classes <- dimnames(z)[[3L]]
  if (!is.null(classes) && !setequal(classes, levels)) {
    abort(
      "data", "`", name, "` has the classes ", quoted(classes, "\""), ", but `y` has ",
      quoted(levels, "\""), "."
    )
  }
  if (!is.null(classes)) z <- z[, , levels, drop = FALSE]
  z <- z + 0 * as.vector(rowSums(z, dims = 2L)) # a forecast is missing if any part of it is
  matrix(aperm(z, c(1L, 3L, 2L)), nrow(z), prod(dim(z)[-1L]))
}

#' The columns of `data` that the combiner reads, or `NULL` if it reads none
#' @noRd
gate_frame <- function(combiner, data, count) {
  columns <- combiner_columns(combiner)
  if (length(columns) == 0L) {
    return(NULL)
  }
  if (NROW(data) != count || is.null(data)) {
    abort(
      "argument", "This combiner reads ", quoted(columns), ", so it needs `data` with ",
      counted(count, "row"), "."
    )
  }
  table_frame(as_table(data, "data"), columns)
}

forecast_times <- function(time, label_end, horizon, count) {
  given <- list(time = time, label_end = label_end)
  for (name in names(given)[lengths(given) > 0L]) {
    given[[name]] <- plain_column(given[[name]], name)
    check_row_count(given[[name]], name, count)
    check_complete(given[[name]], name, NULL)
  }
  times <- row_times(c(given, list(count = count)))
  if (horizon > 1L) {
    if (!is.null(label_end)) abort("argument", "Give `horizon` or `label_end`, not both.")
    moments <- sort(unique(times$time))
    times$label_end <- moments[pmin(match(times$time, moments) + (horizon - 1), length(moments))]
  }
  times
}

#' `anyNA()` for finite values, several times faster
#' @noRd
#' @param forecasts `list` of `z`, and `complete` if all the rows that it came from have no gap.
#' @noRd
has_gaps <- function(forecasts) {
  !isTRUE(forecasts[["complete"]]) && .Call(C_has_missing, forecasts$z)
}

#' Rows x forecasters: whether each has a forecast
#' @noRd
is_present <- function(z, outputs) {
  !is.na(if (outputs == 1L) z else z[, seq(1L, ncol(z), outputs), drop = FALSE])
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
  if (!any(usable)) abort("data", "No row has an outcome, a forecast and a positive weight.")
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
  if (!any(present)) {
    return(NULL)
  }
  if (combiner$kind != "fixed") {
    combiner$excluded <- which(!present)
    return(fit_combiner(combiner, held, data))
  }
  weights <- fit_combiner(combiner, held, data)$weights
  if (any(weights[!present] != 0)) {
    weights <- present * weights * sum(weights) / sum(weights[present])
  }
  if (all(is.finite(weights))) weighted_blend(weights, "fixed weights", held)
}
