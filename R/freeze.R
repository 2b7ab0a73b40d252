# Terms such as scale(x) or I(x - mean(x)) learn from the data. Freezing writes what the training
# rows taught them into the call, so that a row's value depends on that row alone.

#' @param expr A `call` or `name`.
#' @param columns Named `list`: the columns on the training rows.
#' @param env The `environment` for everything else.
#' @noRd
freeze_variable <- function(expr, columns, env) {
  if (is.name(expr)) {
    return(expr)
  }
  columns <- columns[intersect(free_names(expr), names(columns))]
  if (length(columns) == 0L) {
    abort("formula", "The term `", deparse1(expr), "` uses no column of the data.")
  }
  value <- quiet_value(expr, columns, env)
  if (is.null(value) || (is.atomic(value) && all(is.na(value)))) {
    # poly() and mean() cannot learn from missing values, but once frozen they pass them on.
    columns <- lapply(columns, take_rows, which(!any_missing(columns)))
  }
  freeze_call(expr, columns, env, outermost = TRUE)
}

quiet_value <- function(expr, columns, env) {
  tryCatch(suppressWarnings(eval(expr, as_bindings(columns, expr), env)), error = function(e) {
    cause_of(e)
    NULL
  })
}

any_missing <- function(columns) {
  Reduce(`|`, lapply(columns, function(x) rowSums(as.matrix(is.na(x))) > 0), FALSE)
}

freeze_call <- function(expr, columns, env, outermost = FALSE) {
  if (!is.call(expr) || is_call_to(expr, c("function", "~")) ||
        !any(free_names(expr) %in% names(columns))) {
    return(expr)
  }
  value <- quiet_value(expr, columns, env)
  if (!outermost && is.atomic(value) && !is.null(value) && NROW(value) != NROW(columns[[1L]])) {
    return(value)
  }
  for (i in which(vapply(as.list(expr), is.call, NA))) {
    if (i > 1L) expr[[i]] <- freeze_call(expr[[i]], columns, env)
  }
  freeze_settings(expr, value, outermost)
}

freeze_settings <- function(expr, value, outermost) {
  if (identical(expr[[1L]], quote(base::scale))) expr[[1L]] <- quote(scale)
  # An outermost factor is matched by its labels, so its levels need no freezing.
  if (!outermost && is_call_to(expr, c("factor", "as.factor")) && length(expr) == 2L) {
    return(call("factor", expr[[2L]], levels = levels(value)))
  }
  if (is_call_to(expr, "scale")) expr <- match.call(scale, expr)
  stats::makepredictcall(value, expr)
}

#' Refuse a term whose value on a row still depends on other rows
#'
#' @param frozen,expr The term after and before freezing.
#' @param value Its value on all of `columns`.
#' @noRd
check_row_by_row <- function(frozen, expr, value, columns, env) {
  check_not_shifted(value, expr)
  if (!is_row_by_row(frozen, value, columns, env)) {
    abort(
      "formula", "The value of `", deparse1(expr), "` on a row depends on other rows, so it would ",
      "leak held-out rows and change with the rows predicted. Spell out what it learns, as in ",
      "I(x - mean(x)) or cut(x, quantile(x)), or make it a column of the data."
    )
  }
}

is_row_by_row <- function(frozen, value, columns, env) {
  count <- NROW(value)
  columns <- columns[intersect(free_names(frozen), names(columns))]
  alone <- unique(round(seq(1, count, length.out = 8L)))
  extremes <- lapply(Filter(is.numeric, columns), function(x) {
    (c(which.min(x), which.max(x)) - 1L) %% count + 1L
  })
  probes <- c(as.list(c(alone, unlist(extremes))), list(rev(alone), seq_len(ceiling(count / 2))))
  comparable <- function(x) if (is.factor(x)) as.character(x) else as.vector(unclass(x))
  for (rows in probes) {
    apart <- quiet_value(frozen, lapply(columns, take_rows, rows), env)
    if (is.null(apart) && length(rows) < count / 2) next
    together <- take_rows(value, rows)
    if (all(is.na(apart)) && all(is.na(together))) next
    if (!isTRUE(all.equal(comparable(together), comparable(apart), tolerance = 1e-10))) {
      return(FALSE)
    }
  }
  TRUE
}
