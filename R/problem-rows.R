# Which rows a problem uses, and their weights.

#' The problem on some of its rows
#' @noRd
problem_rows <- function(problem, rows) {
  if (is.null(rows)) {
    return(problem)
  }
  problem$rows <- if (is.null(problem[["rows"]])) rows else problem[["rows"]][rows]
  for (part in c("outcome", "weights", "offset")) {
    problem[part] <- list(take_rows(problem[[part]], rows))
  }
  problem
}

subset_rows <- function(subset, table) {
  if (is.null(subset)) {
    return(NULL)
  }
  if (is.object(subset)) subset <- drop(plain_column(subset, "subset"))
  all <- stats::setNames(seq_len(table$rows), table$row_names)
  rows <- if (is.logical(subset)) {
    if (length(subset) == 1L || length(subset) == table$rows) which(rep_len(subset, table$rows))
  } else if (is.character(subset) || (
    is.numeric(subset) && !anyNA(subset) && (all(subset >= 0) || all(subset <= 0))
  )) {
    unname(all[subset])
  }
  if (is.null(rows) || anyNA(rows)) {
    abort("argument", "`subset` must be one TRUE or FALSE for each row, or rows of the data.")
  }
  rows
}

check_weights <- function(weights, rows) {
  if (is.null(weights)) {
    return(NULL)
  }
  weights <- plain_column(weights, "weights")
  if (is_text(weights) || NCOL(weights) != 1L) {
    abort("argument", "`weights` must be numbers, one for each row.")
  }
  weights <- own_numbers(weights)
  bad <- which(!is.finite(weights) | weights < 0)
  if (length(bad)) {
    abort(
      "argument", "`weights` is ", format(weights[bad[1L]]), " in row ",
      if (is.null(rows)) bad[1L] else rows[bad[1L]], "; weights must be finite and not negative."
    )
  }
  sizes <- if (any(weights > 0)) range(weights[weights > 0]) else c(1, 1)
  if (sizes[1L] < 1e-50 || sizes[2L] > 1e50 || sizes[2L] > 1e30 * sizes[1L]) {
    abort(
      "limit", "Positive `weights` run from ", format(sizes[1L]), " to ", format(sizes[2L]),
      ". They must lie from 1e-50 to 1e50, within a factor of 1e30; rescale them or zero the least."
    )
  }
  weights
}
