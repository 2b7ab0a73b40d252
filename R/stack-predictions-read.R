# Reading forecasts that already exist, with their outcomes and times.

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
    complete = forecasts$complete
  ))
}

#' @param name `character(1)`, the argument's name.
#' @return `list` of `z` as in `held`, the forecasters' `names`, whether they were `named`, and
#'   whether they are `complete`.
#' @noRd
as_forecasts <- function(z, name, response) {
  outputs <- count_outputs(response)
  if (is.logical(z) && all(is.na(z))) storage.mode(z) <- "double"
  if (outputs == 1L) z <- as_number_matrix(z, name, empty = name == "newdata")
  labels <- colnames(z)
  if (outputs > 1L) z <- flatten_classes(z, name, response$levels)
  if (length(attributes(z)) > 1L) z <- matrix(as.double(z), nrow(z), ncol(z))
  names <- usable_names(c(labels), ncol(z) / outputs)
  ordinary <- .Call(C_is_ordinary, z)
  if (!ordinary) check_sizes(z, rep(names, each = outputs), NULL, FALSE)
  if (!is.null(response$levels) && any(z < 0 | z > 1, na.rm = TRUE)) {
    column <- which(colSums(z < 0 | z > 1, na.rm = TRUE) > 0)[1L]
    abort(
      "data", "`y` holds classes, so ", quoted(rep(names, each = outputs)[column]),
      " must hold probabilities."
    )
  }
  list(z = z, names = names, named = !is.null(labels), complete = ordinary || !anyNA(z))
}

flatten_classes <- function(z, name, levels) {
  if (!is.numeric(z) || length(dim(z)) != 3L || dim(z)[3L] != length(levels) || ncol(z) == 0L) {
    abort(
      "argument", "With ", length(levels), " classes, `", name,
      "` must be an array of rows x forecasters x classes."
    )
  }
  classes <- dimnames(z)[[3L]]
  at <- if (is.null(classes)) seq_along(levels) else match_text(levels, classes)
  if (anyNA(at)) {
    abort(
      "data", "`", name, "` has the classes ", quoted(classes, "\""), ", but `y` has ",
      quoted(levels, "\""), "."
    )
  }
  if (is.unsorted(at)) z <- z[, , at, drop = FALSE]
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
  # Taking the rows copies them, and data.table changes its own in place.
  table_frame(as_table(data, "data"), columns, seq_len(count))
}

forecast_times <- function(time, label_end, horizon, count) {
  given <- list(time = time, label_end = label_end)
  for (name in names(given)[lengths(given) > 0L]) {
    given[[name]] <- plain_times(given[[name]], name)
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

new_forecasts <- function(fit, newdata) {
  names <- fit$all$names
  newdata <- without_times(newdata)
  if (is.atomic(newdata) && is.null(dim(newdata)) && length(names) > 1L) newdata <- t(newdata)
  if (fit$named && !is.null(colnames(newdata))) {
    columns <- match_text(names, usable_names(colnames(newdata), ncol(newdata)))
    if (anyNA(columns)) {
      abort(
        "data", "`newdata` lacks ", quoted(names[is.na(columns)]),
        ". For a forecaster that is absent, give a column of NA."
      )
    }
    newdata <- if (length(dim(newdata)) == 3L) {
      newdata[, columns, , drop = FALSE]
    } else {
      as.data.frame(newdata)[columns]
    }
  }
  forecasts <- as_forecasts(newdata, "newdata", fit$response)
  if (length(forecasts$names) != length(names)) {
    abort(
      "data", "`newdata` has ", counted(length(forecasts$names), "forecaster"),
      ", but the fit has ", length(names), "."
    )
  }
  forecasts
}
