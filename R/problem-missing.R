# Rows with missing values. By default only a missing response or offset drops a row.

#' @param rows The result of `subset_rows()`.
#' @param na_action `NULL`, a `function` or its name.
#' @return The problem with `na_action`: as in `lm()`, the positions among `rows` that are dropped.
#' @noRd
with_omitted_rows <- function(problem, rows, na_action) {
  dropped <- kind <- NULL
  if (!is.null(na_action)) {
    frame <- model_frame(problem, rows)
    kept <- apply_na_action(frame, na_action, problem$env)
    at <- kept_rows(kept, frame)
    problem <- with_filled_values(problem, frame, kept, at, if (is.null(rows)) at else rows[at])
    dropped <- tabulate(at, nrow(frame)) == 0L
    kind <- attr(kept, "na.action")
  }
  unusable <- is_unknown(problem$outcome)
  if (!is.null(problem[["offset"]])) unusable <- unusable | is.na(problem$offset)
  unusable <- take_rows(unusable, rows)
  if (!is.null(dropped)) unusable <- unusable | dropped
  if (any(unusable)) {
    at <- which(unusable)
    labels <- if (is.null(rows)) at else rows[at]
    if (!is.null(problem$table$row_names)) labels <- problem$table$row_names[labels]
    class <- if (inherits(kind, "exclude")) "exclude" else "omit"
    problem$na_action <- structure(at, names = labels, class = class)
  }
  problem
}

#' What `lm()` shows an `na.action`: the response, the bare columns, other terms, offset and weights
#'
#' The row names start past the row count, so that renumbered rows cannot pass for them.
#' @noRd
model_frame <- function(problem, rows) {
  table <- problem$table
  variables <- unique(unlist(problem$spec$derived, recursive = FALSE))
  variables <- variables[!vapply(variables, term_label, "") %in% problem$spec$bare]
  terms <- lapply(variables, function(variable) {
    names <- free_names(variable)
    columns <- table_columns(table, names[names %in% table$names])
    value <- quiet_value(variable, columns, problem$env)
    # poly() fails on missing values, for which its columns then speak.
    if (NROW(value) == table$rows) stats::setNames(list(value), term_label(variable)) else columns
  })
  columns <- c(
    stats::setNames(list(problem$outcome), problem$name), table_columns(table, problem$spec$bare),
    do.call(c, terms),
    Filter(length, list("(offset)" = problem[["offset"]], "(weights)" = problem$weights))
  )
  columns <- lapply(columns, take_rows, rows)
  count <- NROW(columns[[1L]])
  names(columns) <- make.unique(names(columns))
  structure(columns, class = "data.frame", row.names = count + seq_len(count))
}

apply_na_action <- function(frame, na_action, env) {
  if (is_one_string(na_action)) {
    name <- na_action
    na_action <- get0(name, env, "function", ifnotfound = get0(name, asNamespace("stats")))
  }
  if (!is.function(na_action)) {
    abort("argument", "`na.action` must be a function, such as na.omit or na.exclude.")
  }
  tryCatch(na_action(frame), error = function(e) {
    incomplete <- names(frame)[vapply(frame, anyNA, NA)]
    abort("data", "`na.action` refused ", quoted(incomplete), ": ", cause_of(e))
  })
}

#' @return `integer`, the positions in `frame` of the rows of `kept`.
#' @noRd
kept_rows <- function(kept, frame) {
  at <- NA
  if (is.data.frame(kept) && identical(names(kept), names(frame))) {
    at <- match(attr(kept, "row.names"), attr(frame, "row.names"))
    if (anyNA(at) && nrow(kept) == nrow(frame)) at <- seq_along(at)
  }
  if (anyNA(at)) {
    abort(
      "argument", "`na.action` must return rows of the data frame that it is given, with their ",
      "row names, as frame[keep, ] does."
    )
  }
  at
}

#' An `na.action` may fill values in
#'
#' @param at,rows `integer`, the rows of `kept` in `frame` and in the table.
#' @noRd
with_filled_values <- function(problem, frame, kept, at, rows) {
  filled <- function(old, new) {
    if (is.matrix(old)) old[rows, ] <- new else old[rows] <- new
    old
  }
  for (j in seq_along(frame)) {
    if (identical(as.vector(kept[[j]]), as.vector(take_rows(frame[[j]], at)))) next
    name <- problem$spec$bare[j - 1L]
    if (j == 1L) {
      problem$outcome <- filled(problem$outcome, kept[[j]])
    } else if (is.na(name)) {
      abort(
        "argument", "`na.action` changed ", quoted(names(frame)[j]), ", but it may fill in only ",
        "the response and plain columns. Fill in the data instead."
      )
    } else {
      column <- table_columns(problem$table, name)[[1L]]
      if (is.factor(column)) levels(column) <- union(levels(column), levels(kept[[j]]))
      problem$table <- with_column(problem$table, name, filled(column, kept[[j]]))
    }
  }
  problem
}
