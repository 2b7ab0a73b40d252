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
  y <- if (count < nrow(target$y)) target$y[target$usable] else target$y
  sample <- sort.int(y[seq.int(1, count, length.out = min(count, 500))], method = "quick")
  few <- max(2L, length(sample) %/% 50L)
  inner <- sample[c(few + 1L, length(sample) - few)]
  ends <- inner + c(-10, 10) * (inner[2L] - inner[1L])
  if (inner[1L] == inner[2L] || (min(y) >= ends[1L] && max(y) <= ends[2L])) {
    return(invisible())
  }
  is_far <- y < ends[1L] | y > ends[2L]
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
