# What a censored outcome asks of the formula and the data: its strata, and its subjects.

#' @return The problem without `cluster()` in its terms, and with `strata()` as plain columns. It has
#'   the names of its `strata`, and each row's `subject` from the `subject_column`.
#' @noRd
with_subjects <- function(problem) {
  terms <- take_specials(problem$rhs)
  problem$rhs <- terms$rhs
  problem$strata <- terms$strata
  if (length(terms$cluster) > 1L) abort("formula", "Give one column in cluster().")
  column <- terms$cluster
  if (is.null(column)) column <- Find(function(name) names_subjects(name, problem), problem$dot)
  if (!is.null(column)) {
    ids <- plain_ids(table_columns(problem$table, column)[[1L]], column)
    # A row without an id is a subject of its own.
    problem$subject <- replace(as_ids(ids), is.na(ids), -which(is.na(ids)))
    problem$subject_column <- column
  }
  problem
}

#' @return `list` of the `rhs`, and the columns named in `strata` and `cluster`.
#' @noRd
take_specials <- function(rhs) {
  if (is_call_to(rhs, c("+", "-")) && length(rhs) == 3L) {
    left <- take_specials(rhs[[2L]])
    right <- if (is_call_to(rhs, "+")) take_specials(rhs[[3L]]) else list(rhs = rhs[[3L]])
    return(list(
      rhs = as.call(list(rhs[[1L]], left$rhs, right$rhs)),
      strata = c(left$strata, right$strata), cluster = c(left$cluster, right$cluster)
    ))
  }
  columns <- as.list(rhs)[-1L]
  is_plain <- is.call(rhs) && length(columns) > 0L && all(vapply(columns, is.name, NA))
  switch(if (is_plain) sub("^survival::", "", deparse1(rhs[[1L]])) else "",
    strata = list(rhs = Reduce(function(a, b) call("+", a, b), columns), strata = all.vars(rhs)),
    cluster = list(rhs = 1, cluster = all.vars(rhs)),
    list(rhs = rhs)
  )
}

#' Whether rows that share a column's value follow one another in time, mostly without a gap
#' @noRd
names_subjects <- function(name, problem) {
  outcome <- problem$outcome
  known <- which(!is_unknown(outcome))
  column <- if (any(outcome[known, "entry"] > 0)) table_columns(problem$table, name)[[1L]]
  if (is.null(column) || !is.atomic(column) || !is.null(dim(column))) {
    return(FALSE)
  }
  known <- known[!is.na(column[known])]
  ids <- as_ids(take_rows(column, known))
  sorted <- order(ids, outcome[known, "entry"])
  later <- which(diff(ids[sorted]) == 0L) + 1L
  gaps <- outcome[known[sorted[later]], "entry"] - outcome[known[sorted[later - 1L]], "exit"]
  length(gaps) > 1L && mean(gaps >= 0) >= 0.95 && mean(gaps == 0) >= 0.5
}

#' The columns that give the exit or the event. The entry is known from the start.
#'
#' @param inputs `character`, the columns that the response reads.
#' @noRd
ending_columns <- function(lhs, inputs, outcome) {
  has_entry <- is.call(lhs) && length(lhs) > 3L && any(outcome[, "entry"] != 0, na.rm = TRUE)
  if (!has_entry) {
    return(inputs)
  }
  setdiff(inputs, free_names(if (is.null(lhs[["time"]])) lhs[[2L]] else lhs[["time"]]))
}
