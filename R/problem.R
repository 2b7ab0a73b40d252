# A problem is what the formula and x/y interfaces have in common:
#   table, rows   the user's data, and the rows in use (NULL for all)
#   rhs, env      the predictors' side of the formula, and its environment
#   dot           the columns that `.` stands for; `reserved`, those kept out of it
#   outcome       the response as numbers or a factor; `weights`, `offset`
#   na_action     as in lm()
#   lhs           the result of `learn_lhs()`, unless the response is a plain name

#' Evaluate `weights` or `subset` among the columns if it names one, and as usual otherwise
#'
#' @param expr The argument as written.
#' @param value The argument itself, not yet evaluated.
#' @return `list` of its `value` and the `columns` that it names.
#' @noRd
row_argument <- function(expr, value, table, env, among_columns) {
  if (is.null(expr)) {
    return(list())
  }
  columns <- if (among_columns) intersect(free_names(expr), table$names)
  if (length(columns)) value <- evaluate_on_table(expr, table, env)
  if (inherits(value, "formula")) {
    row_variable(value, table)
  } else {
    list(value = value, columns = columns)
  }
}

#' Per-row values given as a one-sided formula or as a vector
#' @noRd
row_variable <- function(x, table) {
  if (!is_call_to(x, "~")) {
    return(list(value = x))
  }
  env <- formula_env(x)
  expr <- x[[length(x)]]
  table <- with_workspace_columns(table, free_names(expr), env)
  list(
    value = evaluate_on_table(expr, table, env), columns = intersect(free_names(expr), table$names)
  )
}

formula_problem <- function(formula, data) {
  if (length(formula) != 3L) {
    abort("formula", "The formula needs a response on its left, as in y ~ .")
  }
  env <- formula_env(formula)
  table <- as_table(if (is.null(data)) list() else data, "data")
  table$named <- TRUE
  name <- term_label(formula[[2L]])
  lhs <- extracted_as_columns(formula[[2L]], table, env)
  response_names <- free_names(lhs)
  dot <- table$names[!table$names %in% response_names]
  table <- with_workspace_columns(table, c(response_names, all.vars(formula[[3L]])), env)
  outcome <- as_response(evaluate_on_table(lhs, table, env), name)
  inputs <- response_names[response_names %in% table$names]
  list(
    table = table, rhs = formula[[3L]], env = env, dot = dot, name = name, outcome = outcome,
    response_column = if (length(inputs) == 1L) inputs, formula = bare_call(formula),
    lhs = if (is.call(formula[[2L]])) learn_lhs(formula, lhs, table_columns(table, inputs))
  )
}

xy_problem <- function(x, y) {
  if (is.atomic(x) && is.null(dim(x)) && !is.null(x)) x <- list2DF(list(x = x))
  table <- as_table(x, "x")
  list(
    table = table, rhs = quote(.), env = baseenv(), dot = table$names, name = "y",
    outcome = as_response(y, "y")
  )
}

#' Settle which rows and columns a problem uses
#'
#' @param weights,subset Results of `row_argument()`.
#' @param design `list` of results of `row_variable()` that describe the folds.
#' @noRd
complete_problem <- function(problem, weights, subset, na_action, design) {
  table <- problem$table
  check_row_count(problem$outcome, problem$name, table$rows)
  problem$reserved <- reserved_columns(problem, c(if (length(weights)) list(weights), design))
  if (length(problem$reserved)) problem$dot <- setdiff(problem$dot, problem$reserved)
  problem$spec <- parse_problem_terms(problem, problem$rhs)
  problem$weights <- weights$value
  if (!is.null(problem$weights)) check_row_count(problem$weights, "weights", table$rows)
  rows <- subset_rows(subset$value, table)
  if (length(problem$spec$offsets)) problem <- with_offsets(problem, rows)
  problem$na_action <- omitted_rows(problem, rows, na_action)
  if (!is.null(problem$na_action)) {
    rows <- (if (is.null(rows)) seq_len(table$rows) else rows)[-problem$na_action]
  }
  problem <- problem_rows(problem, rows)
  problem$weights <- check_weights(problem$weights, rows)
  problem
}

#' Columns that supply weights, groups or times, whether named or passed as vectors
#' @noRd
reserved_columns <- function(problem, variables) {
  unlist(lapply(variables, function(variable) {
    named <- variable$columns
    if (length(named)) named else columns_equal_to(problem$table, variable$value)
  }))
}

parse_problem_terms <- function(problem, rhs) {
  spec <- parse_terms(rhs, problem$dot)
  # A misspelt name after a minus must not leave its column in.
  column_positions(problem$table, spec$mentioned)
  used <- c(spec$bare, free_names(c(spec$derived, spec$offsets)))
  check_not_response(problem$response_column, used)
  spec
}

#' @param response_column `character(1)` or `NULL`.
#' @param used `character`, columns that predictions are to be made from.
#' @param where `character(1)`, for the message.
#' @noRd
check_not_response <- function(response_column, used, where = "the right-hand side") {
  if (any(response_column %in% used)) {
    abort(
      "formula", "The response ", quoted(response_column), " is among the predictors, ",
      "which would leak it. Remove it from ", where, "."
    )
  }
}

#' Offsets have a blueprint of their own. Rows outside the subset, or without a response, may hold
#' anything.
#'
#' @param rows The result of `subset_rows()`.
#' @noRd
with_offsets <- function(problem, rows) {
  if (is.factor(problem$outcome)) {
    abort("formula", "offset() needs a numeric response. Use the variable as a predictor instead.")
  }
  known <- which(!is.na(problem$outcome))
  rows <- if (is.null(rows)) known else intersect(known, rows)
  if (length(rows) == 0L) {
    return(problem)
  }
  spec <- list(bare = character(), derived = lapply(problem$spec$offsets, list))
  input <- learn_input(spec, problem$table, rows, problem$env)
  blueprint <- problem$offsets <- input$blueprint
  if (learns_from_rows(blueprint) || any(lengths(blueprint$columns$levels) > 0L)) {
    abort(
      "formula", "An offset must be numbers that are known row by row, not learned from the data."
    )
  }
  problem$offset <- replace(numeric(problem$table$rows), rows, rowSums(input$encoded$x))
  problem
}

evaluate_offsets <- function(blueprint, table) rowSums(encode_table(blueprint, table)$x)
