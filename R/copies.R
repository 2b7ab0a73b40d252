# Copied rows, which must share a fold.

#' @return For each row the first row equal to it, or `NULL` if equal rows could be chance.
#' @noRd
copied_rows <- function(encoded, target) {
  first <- .Call(C_find_copies, encoded, target)
  if (is.null(first)) {
    return(NULL)
  }
  usable <- target$usable
  distinct <- usable[!duplicated(first[usable])]
  repeats <- length(usable) - length(distinct)
  if (repeats > 0L && length(distinct) >= 3L &&
        !could_be_chance(encoded, target, distinct, repeats)) {
    first
  }
}

#' Compare the repeats with those expected if the columns were independent
#'
#' @param distinct `integer`, one row of each kind.
#' @noRd
could_be_chance <- function(encoded, target, distinct, repeats) {
  pairs <- choose(length(distinct) + repeats, 2)
  looked_at <- distinct[unique(round(seq(1, length(distinct), length.out = 5000L)))]
  size <- length(looked_at)
  x <- encoded$x[looked_at, , drop = FALSE]
  y <- target$y[looked_at, , drop = FALSE] %*% seq_len(ncol(target$y))
  expected <- pairs
  continuous <- FALSE
  for (j in c(0L, seq_len(min(ncol(x), 2000L)))) {
    counts <- tabulate(as_ids(if (j == 0L) y else x[, j]))
    is_number <- if (j == 0L) !target$classification else encoded$levels[j] == 0L
    continuous <- continuous || (is_number && length(counts) > min(20, size / 2))
    expected <- expected * sum(choose(counts, 2)) / choose(size, 2)
    # Dependent columns repeat more often than independent ones, hence the margin.
    if (continuous && expected < repeats / 20) {
      return(FALSE)
    }
  }
  TRUE
}

#' What must stay together: groups, copies, or groups joined through the copies that they share
#'
#' @return `integer` ids, or `NULL` when each row stands alone.
#' @noRd
row_units <- function(cases) {
  if (is.null(cases$copies) || is.null(cases$group)) {
    return(if (is.null(cases$copies)) cases$group else as_ids(cases$copies))
  }
  least_within <- function(unit, by) {
    sorted <- order(unit)
    unit[sorted][match(by, by[sorted])]
  }
  unit <- cases$group
  repeat {
    joined <- least_within(least_within(unit, cases$copies), cases$group)
    if (identical(joined, unit)) {
      return(as_ids(unit))
    }
    unit <- joined
  }
}
