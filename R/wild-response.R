#' Warn of responses that lie far from all the others, as a code for a missing value does
#'
#' A heavy tail thins out step by step, so only a gap of ten times the range of the rest counts, and
#' only if few rows lie beyond it.
#'
#' @param rows `integer`, the target's rows in the user's data, or `NULL` for all.
#' @noRd
check_wild_response <- function(target, rows) {
  count <- length(target$usable)
  if (traits(target$family)$is_probability || ncol(target$y) > 1L || count < 20L) {
    return(invisible())
  }
  y <- target$y[target$usable]
  few <- max(2L, count %/% 50L)
  inner <- sort.int(y, partial = c(few + 1L, count - few))[c(few + 1L, count - few)]
  is_far <- y < inner[1L] - 10 * diff(inner) | y > inner[2L] + 10 * diff(inner)
  if (!any(is_far) || inner[1L] == inner[2L]) {
    return(invisible())
  }
  rest <- range(y[!is_far])
  gaps <- pmax(rest[1L] - y[is_far], y[is_far] - rest[2L])
  if (min(gaps) > 10 * diff(rest)) {
    wild <- target$usable[is_far]
    warn(
      "data", "The response ", quoted(target$response$name), " is ", format(target$y[wild[1L]]),
      " in row ", quoted(if (is.null(rows)) wild else rows[wild], ""), ", far from all its other ",
      "values (", format(rest[1L]), " to ", format(rest[2L]), "). If that stands for a missing ",
      "value, make it NA."
    )
  }
}
