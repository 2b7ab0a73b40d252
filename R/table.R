# The user's data as a table: a named list of columns, or a numeric matrix (dense or sparse), which
# is left as it is so that it need not be copied.

#' @param data A data frame, list, matrix or sparse matrix.
#' @param what `character(1)`, the argument's name.
#' @return `list` of `cells`, `names`, `rows` (a count), `named`, `row_names` (`NULL` unless text)
#'   and `times` (`NULL` unless it was a series).
#' @noRd
as_table <- function(data, what) {
  times <- series_times(data)
  if (isS4(data) && inherits(data, "Matrix")) {
    data <- as_compressed_columns(data)
  } else if (is.matrix(data)) {
    if (is.object(data)) data <- unclass(unwrapped(data, what))
    if (!is.numeric(data)) data <- as.data.frame(data)
  } else if (!is.list(data)) {
    abort(
      "argument", "`", what, "` must be a data frame or a matrix, not ", describe_value(data), "."
    )
  }
  if (is.list(data)) {
    names <- names(data)
    row_names <- if (is.data.frame(data)) .row_names_info(data, 0L)
    rows <- if (is.data.frame(data)) .row_names_info(data, 2L) else max(0L, vapply(data, NROW, 0L))
    # A data frame has already paired its columns' rows.
    if (!is.data.frame(data)) {
      for (j in seq_along(data)) times <- shared_times(times, data[[j]], names[j])
    }
    attributes(data) <- NULL
    for (j in which(!.Call(C_are_plain, data, rows))) data[j] <- list(without_times(data[[j]]))
  } else {
    rows <- nrow(data)
    names <- colnames(data)
    row_names <- rownames(data)
  }
  # data.table changes names in place, so `c()` copies them.
  list(
    cells = data, names = usable_names(c(names), if (is.list(data)) length(data) else ncol(data)),
    rows = rows, named = !is.null(names), row_names = if (is.character(row_names)) c(row_names),
    times = times
  )
}

as_compressed_columns <- function(x) {
  check_installed("Matrix", "A sparse matrix")
  if (!inherits(x, "sparseMatrix")) {
    return(as.matrix(x))
  }
  methods::as(methods::as(methods::as(x, "dMatrix"), "generalMatrix"), "CsparseMatrix")
}

#' Blank and repeated names are mended in the same way for fitting and for predicting
#' @noRd
usable_names <- function(names, count) {
  if (is.null(names)) names <- character(count)
  blank <- which(is.na(names) | !nzchar(names))
  if (length(blank)) names[blank] <- paste0("V", blank)
  if (anyDuplicated(names)) make.unique(names) else names
}

#' A name in a formula is a symbol, which R keeps in the locale's encoding
#'
#' @return `integer` positions, `NA` for a name that no column has.
#' @noRd
locate_columns <- function(table, names) {
  positions <- match_text(names, table$names)
  absent <- is.na(positions)
  if (any(absent)) positions[absent] <- match(names[absent], enc2native(table$names))
  positions
}

has_columns <- function(table, names) !is.na(locate_columns(table, names))

#' Give columns the very names by which a formula knows them
#' @noRd
spelt_as <- function(table, names) {
  names <- names[!names %in% c(table$names, ".")]
  if (length(names)) {
    positions <- locate_columns(table, names)
    table$names[positions[!is.na(positions)]] <- names[!is.na(positions)]
  }
  table
}

column_positions <- function(table, names) {
  positions <- locate_columns(table, names)
  if (anyNA(positions)) {
    absent <- names[is.na(positions)]
    abort(
      "data", "The data has no ", if (length(absent) > 1L) "columns " else "column ",
      quoted(absent), ".", misread_hint(table, absent[1L])
    )
  }
  positions
}

#' What the names suggest about a file that was read wrongly
#' @noRd
misread_hint <- function(table, absent) {
  names <- table$names
  first <- if (is.list(table$cells) && length(names)) utils::head(table$cells[[1L]], 5L)
  has_separator <- is.character(first) && any(grepl("[;\t]", first, useBytes = TRUE))
  if (has_separator || (length(names) == 1L && grepl(absent, names, fixed = TRUE))) {
    paste0(
      " Its first column is ", quoted(names[1L]), ": if it was read from a file, check the ",
      "separator (read.csv2() for semicolons) and any title above the header (`skip`)."
    )
  } else if (sum(grepl("^(X|X[.][0-9]+|[.]{3}[0-9]+)$", names, useBytes = TRUE)) > 1L) {
    " Its columns have no names: if the file has a title above the header, read it with `skip`."
  } else if (length(names)) {
    paste0(" It has ", quoted(names), ".")
  }
}

#' @return A named `list` of the columns, cut to `rows` unless that is `NULL`.
#' @noRd
table_columns <- function(table, names, rows = NULL) {
  positions <- column_positions(table, names)
  columns <- if (is.list(table$cells)) {
    table$cells[positions]
  } else {
    lapply(positions, function(j) as.vector(table$cells[, j]))
  }
  names(columns) <- names
  if (is.null(rows)) columns else lapply(columns, take_rows, rows)
}

#' @param value A column, perhaps with names, or as a data frame or matrix of one column.
#' @return `character`, the names of the columns that hold just these values.
#' @noRd
columns_equal_to <- function(table, value) {
  value <- without_times(sole_column(value))
  table$names[if (is.list(table$cells) && !is.null(value)) {
    are_identical <- function(value) .Call(C_are_identical, table$cells, value)
    are_identical(value) | are_identical(unname(drop(value)))
  } else if (is.numeric(value) && length(value) == table$rows) {
    alike <- which(table$cells[1L, ] %in% value[1L])
    alike[vapply(alike, function(j) identical(as.double(table$cells[, j]), as.double(value)), NA)]
  }]
}

sole_column <- function(x) if (is.data.frame(x) && length(x) == 1L) x[[1L]] else x

#' Some rows of a table as a data frame, for code that is given the user's own columns
#' @noRd
table_frame <- function(table, names = table$names, rows = NULL) {
  columns <- table_columns(table, names, rows)
  count <- if (is.null(rows)) table$rows else length(rows)
  structure(columns, class = "data.frame", row.names = .set_row_names(count))
}

#' Add a column, or replace the one of that name
#' @noRd
with_column <- function(table, name, value) {
  columns <- table_columns(table, table$names)
  columns[[name]] <- value
  table[c("cells", "names")] <- list(unname(columns), names(columns))
  table
}

#' As in `lm()`, a variable that is not a column is looked for where the formula was written
#' @noRd
with_workspace_columns <- function(table, names, env) {
  table <- spelt_as(table, names)
  for (name in unique(names[!names %in% c(table$names, ".")])) {
    value <- get0(name, env)
    if (is.null(value) || is.function(value) || is.environment(value)) next
    if (length(table$names) == 0L) table$rows <- NROW(value)
    if (NROW(value) == table$rows) {
      table$times <- shared_times(table$times, value, name)
      table <- with_column(table, name, without_times(value))
    }
  }
  table
}

#' Evaluate one of the user's expressions among some columns, naming it if it fails
#' @noRd
evaluate_term <- function(expr, columns, env) {
  if (is.name(expr) && as.character(expr) %in% names(columns)) {
    return(columns[[as.character(expr)]])
  }
  tryCatch(eval(expr, as_bindings(columns, expr), env), error = function(e) {
    abort("formula", quoted(term_label(expr)), " could not be evaluated: ", cause_of(e))
  })
}

term_label <- function(expr) if (is.name(expr)) as.character(expr) else deparse1(expr)

#' An expression's value on all rows of a table
#' @noRd
evaluate_on_table <- function(expr, table, env) {
  if (is.name(expr)) {
    return(table_columns(table, as.character(expr))[[1L]])
  }
  names <- free_names(expr)
  names <- names[has_columns(table, names) | !vapply(names, exists, NA, envir = env)]
  evaluate_term(expr, table_columns(table, names), env)
}

#' An argument that may name columns of `data`. Only those are bound, since a name that the locale
#' cannot spell draws a warning.
#' @noRd
column_argument <- function(expr, data, env) {
  eval(expr, if (is.data.frame(data)) .subset(data, names(data) %in% all.names(expr)), env)
}

#' `eval()` translates a declared name into the locale, and so can miss the symbol that it came
#' from. A symbol's own bytes always find it.
#' @noRd
as_bindings <- function(columns, expr) {
  if (any(Encoding(as.character(names(columns))) != "unknown")) {
    symbols <- free_names(expr)
    at <- match(names(columns), symbols)
    Encoding(symbols) <- "unknown"
    names(columns)[!is.na(at)] <- symbols[at[!is.na(at)]]
  }
  columns
}
