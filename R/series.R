# Time series (ts, zoo and xts). Rows are paired by position, so series must have the same times.

is_series <- function(x) inherits(x, c("ts", "zoo"))

#' @return `double`, or `NULL` if `x` is no series.
#' @noRd
series_times <- function(x) {
  if (is_series(x)) {
    load_series_methods(x)
    as.double(stats::time(x))
  }
}

without_times <- function(x) {
  if (inherits(x, "zoo")) {
    load_series_methods(x)
    x <- zoo::coredata(x)
  } else if (inherits(x, "ts")) {
    x <- `attr<-`(unclass(x), "tsp", NULL)
  }
  x
}

#' A series that was read from a file may arrive before its package
#' @noRd
load_series_methods <- function(x) {
  for (package in intersect(class(x), c("xts", "zoo"))) check_installed(package, "A time series")
}

#' Refuse a series whose times differ from those of the series before it
#'
#' @param times The result of `series_times()` for those.
#' @param name `character(1)`, the name of `x`.
#' @return The times that they share, or `NULL` if there is no series yet.
#' @noRd
shared_times <- function(times, x, name) {
  own <- series_times(x)
  if (is.null(own) || is.null(times)) {
    return(c(times, own))
  }
  if (length(own) != length(times) || any(abs(own - times) > getOption("ts.eps", 1e-5))) {
    abort(
      "data", "The series ", quoted(name), " has other times than the rest of the data. Align ",
      "them with ts.intersect() or merge(), or use as.vector() to pair them by position."
    )
  }
  times
}

#' `stats::lag()` shifts a vector's times and leaves its values where they are
#'
#' @param value The value of the term `expr`.
#' @noRd
check_not_shifted <- function(value, expr) {
  if (!is.null(attr(value, "tsp")) && !is_series(value)) {
    abort(
      "formula", "`", deparse1(expr), "` shifts times, but moves no values between rows. Make the ",
      "lagged values a column of the data."
    )
  }
  value
}
