# Reading forecasts that already exist, with their outcomes and times.

#' @param family The result of `check_family()`.
#' @return `list` of the `response`, whether the forecasters were `named`, and `all` rows as `held`.
#' @noRd
read_forecasts <- function(z, outcome, weights, family) {
  response <- describe_outcomes(outcome, family)
  forecasts <- as_forecasts(z, "z", response)
  # Forecasts of zeros and ones need not be probabilities.
  if (is.null(family) && is.numeric(outcome) && !is.na(impossible_forecast(forecasts, response))) {
    response <- describe_outcomes(outcome, new_family("gaussian"))
  }
  list(
    response = response, named = forecasts$named,
    all = with_outcomes(forecasts, outcome, weights, response)
  )
}

describe_outcomes <- function(outcome, family) {
  check_has_forecasts(outcome)
  if (is.factor(outcome)) {
    if (nlevels(outcome) < 2L) {
      abort("data", "`y` has only one class; give it as a factor with all its levels.")
    }
    # There are forecasts of every class, also of those that have not occurred.
    outcome <- factor(levels(outcome), levels(outcome), ordered = is.ordered(outcome))
  }
  if (anyNA(outcome)) outcome <- take_rows(outcome, which(!is_unknown(outcome)))
  if (length(outcome) == 0L) abort_without_history()
  describe_response(list(outcome = outcome, name = "y", family = family))
}

abort_without_history <- function() {
  abort("data", "No row has an outcome, a forecast and a positive weight.")
}

#' @param forecasts The result of `as_forecasts()`.
#' @return `held`, with `NA` in `y` where the outcome is unknown, and whether it is `complete`.
#' @noRd
with_outcomes <- function(forecasts, outcome, weights, response) {
  count <- nrow(forecasts$z)
  check_row_count(outcome, "y", count)
  if (!is.null(weights)) check_row_count(weights, "weights", count)
  check_possible_forecasts(forecasts, response)
  target <- if (anyNA(outcome)) {
    read_known(outcome, response, weights, which(!is_unknown(outcome)))
  } else {
    read_target(outcome, response, weights)
  }
  c(new_held(forecasts$z, target, forecasts$names), list(complete = forecasts$complete))
}

read_known <- function(outcome, response, weights, known) {
  y <- matrix(NA_real_, NROW(outcome), count_outputs(response))
  if (length(known)) {
    read <- read_target(take_rows(outcome, known), response, weights[known], rows = known)
    y[known, ] <- read$y
    if (!is.null(read$weights)) {
      weights <- replace(if (is.null(weights)) rep(1, nrow(y)) else weights, known, read$weights)
    }
  }
  new_target(y, response, weights)
}

#' The first forecaster with a value that no mean of the family has, or `NA`
#' @noRd
impossible_forecast <- function(forecasts, response) {
  range <- traits(response$family)$range
  if (all(is.infinite(range))) {
    return(NA)
  }
  outside <- colSums(forecasts$z < range[1L] | forecasts$z > range[2L], na.rm = TRUE) > 0
  rep(forecasts$names, each = count_outputs(response))[which(outside)[1L]]
}

check_possible_forecasts <- function(forecasts, response) {
  name <- impossible_forecast(forecasts, response)
  if (!is.na(name)) {
    abort(
      "data", "`y` has the ", format(response$family), " family, so ", quoted(name), " must hold ",
      if (traits(response$family)$is_probability) "probabilities." else "numbers from zero up."
    )
  }
}

#' @param name `character(1)`, the argument's name.
#' @return `list` of `z` as in `held`, the forecasters' `names`, whether they were `named`, and
#'   whether they are `complete`.
#' @noRd
as_forecasts <- function(z, name, response, empty = FALSE) {
  outputs <- count_outputs(response)
  if (is.logical(z) && all(is.na(z))) storage.mode(z) <- "double"
  if (outputs == 1L) z <- as_number_matrix(z, name, empty = empty)
  labels <- colnames(z)
  if (outputs > 1L) z <- flatten_classes(z, name, response$levels)
  if (length(attributes(z)) > 1L) z <- matrix(as.double(z), nrow(z), ncol(z))
  names <- usable_names(c(labels), ncol(z) / outputs)
  ordinary <- .Call(C_is_ordinary, z)
  if (!ordinary) check_sizes(z, rep(names, each = outputs), NULL, FALSE)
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

new_forecasts <- function(fit, newdata, name = "newdata") {
  names <- fit$all$names
  newdata <- without_times(newdata)
  if (is.atomic(newdata) && is.null(dim(newdata)) && length(names) > 1L) newdata <- t(newdata)
  if (fit$named && !is.null(colnames(newdata))) {
    columns <- match_text(names, usable_names(colnames(newdata), ncol(newdata)))
    if (anyNA(columns)) {
      abort(
        "data", "`", name, "` lacks ", quoted(names[is.na(columns)]),
        ". For a forecaster that is absent, give a column of NA."
      )
    }
    newdata <- if (length(dim(newdata)) == 3L) {
      newdata[, columns, , drop = FALSE]
    } else {
      as.data.frame(newdata)[columns]
    }
  }
  forecasts <- as_forecasts(newdata, name, fit$response, empty = TRUE)
  if (length(forecasts$names) != length(names)) {
    abort(
      "data", "`", name, "` has ", counted(length(forecasts$names), "forecaster"),
      ", but the fit has ", length(names), "."
    )
  }
  check_possible_forecasts(forecasts, fit$response)
  forecasts
}
