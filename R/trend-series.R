# A panel has several rows for each time. Its series are told apart by up to three key columns.

#' A column is a key if it splits the rows of a time, and most of its series are there at most times
#'
#' @param x The training rows of the stack's matrix.
#' @param keys `integer`, the columns to try.
#' @return `list` of the key `columns`; for each, the `values` that it had, and the `pairs` that
#'   they made with the series of the columns before it.
#' @noRd
find_series <- function(x, time, keys) {
  series <- no_series
  moment <- as_ids(time)
  cells <- max(moment)
  while (cells < length(time) / 1.5 && length(series$columns) < 3L) {
    number <- series_numbers(series, x)
    filled <- vapply(keys, function(j) {
      finer <- as_ids(number + max(number) * (as_ids(x[, j]) - 1))
      count <- as.double(max(finer))
      cells <- if (count <= length(time) / 4) length(unique(finer + count * moment)) else 0
      if (cells >= 0.4 * count * max(moment)) cells else 0
    }, 0)
    if (!any(filled >= 1.5 * cells)) break
    cells <- max(filled)
    series <- with_key(series, x, keys[which.max(filled)])
  }
  series
}

no_series <- list(columns = integer(), values = list(), pairs = list())

#' Divide each series by the values of a column
#' @noRd
with_key <- function(series, x, column) {
  values <- unique(x[, column])
  pairs <- unique((series_numbers(series, x) - 1) * length(values) + match(x[, column], values))
  Map(c, series, list(column, list(values), list(pairs)))
}

count_series <- function(series) max(lengths(utils::tail(series$pairs, 1L)), 1L)

#' @return `integer`, each row's series; one more than their count if it was not seen.
#' @noRd
series_numbers <- function(series, x) {
  number <- rep(1L, nrow(x))
  for (k in seq_along(series$columns)) {
    values <- series$values[[k]]
    pair <- (number - 1) * length(values) + match(x[, series$columns[k]], values)
    number <- match(pair, series$pairs[[k]])
  }
  replace(number, is.na(number), count_series(series) + 1L)
}

#' @param count `integer(1)`, the series that a baseline has, with the one for those not seen.
#' @noRd
is_sound_series <- function(series, count, x) {
  has_each <- function(part) {
    is.list(part) && length(part) == length(series$columns) && all(vapply(part, is.double, NA))
  }
  is.list(series) && are_columns(series$columns, x) && has_each(series$values) &&
    has_each(series$pairs) && count_series(series) + 1L == count
}

are_columns <- function(columns, x) is.integer(columns) && all(columns %in% seq_len(ncol(x)))
