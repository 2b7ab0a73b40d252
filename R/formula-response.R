# The left-hand side of a formula, when it is more than a name.

#' `data$y` or `data[, 3]` in a response is that column, and must leave `.` like it
#' @noRd
extracted_as_columns <- function(expr, table, env) {
  if (!is.call(expr)) {
    return(expr)
  }
  if (is_call_to(expr, c("$", "[[", "[")) && !any(free_names(expr) %in% table$names)) {
    same <- columns_equal_to(table, quiet_value(expr, list(), env))
    named <- intersect(as.character(expr), same)
    return(if (length(same)) as.name(c(named, same)[1L]) else expr)
  }
  for (i in which(vapply(as.list(expr), is.call, NA))) {
    if (i > 1L) expr[[i]] <- extracted_as_columns(expr[[i]], table, env)
  }
  expr
}

#' @param lhs The result of `extracted_as_columns()`.
#' @param columns Named `list` of the columns that it reads.
#' @return `list` of their names, the `inputs`; the `call` that gives the response in other data on
#'   the same scale; and the other `objects` that it reads.
#' @noRd
learn_lhs <- function(formula, lhs, columns) {
  wholes <- c(
    setdiff(free_names(formula[[2L]]), free_names(lhs)),
    if (length(columns) == 1L && NCOL(columns[[1L]]) > 1L) names(columns)
  )
  shared <- intersect(wholes, all.vars(formula[[3L]]))
  if (length(shared)) {
    abort(
      "formula", "Both sides of the formula read ", quoted(shared), ", which could leak the ",
      "response. Give it as `data`, and name its columns, as in y ~ a + b."
    )
  }
  env <- formula_env(formula)
  frozen <- if (length(columns)) freeze_variable(lhs, columns, env) else lhs
  # A lead or a difference is meant to be taken afresh.
  keeps <- identical(frozen, lhs) ||
    is_row_by_row(frozen, quiet_value(frozen, columns, env), columns, env)
  others <- setdiff(all.names(lhs), names(columns))
  is_base <- function(name) identical(get0(name, env), get0(name, baseenv()))
  list(
    call = if (keeps) frozen else lhs, inputs = names(columns),
    objects = if (length(columns) && !all(vapply(others, is_base, NA))) {
      capture_for_terms(list(lhs), env, names(columns))
    }
  )
}
