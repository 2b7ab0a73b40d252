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

#' By default only a missing response drops a row; a given `na.action` sees the predictors too
#' @noRd
omitted_rows <- function(problem, rows, na_action) {
  unusable <- is.na(problem$outcome)
  if (!is.null(problem$offset)) unusable <- unusable | is.na(problem$offset)
  unusable <- take_rows(unusable, rows)
  kind <- "omit"
  if (!is.null(na_action)) {
    omitted <- apply_na_action(problem, rows, na_action)
    unusable[omitted] <- TRUE
    if (inherits(omitted, "exclude")) kind <- "exclude"
  }
  if (any(unusable)) {
    at <- which(unusable)
    labels <- if (is.null(rows)) at else rows[at]
    if (!is.null(problem$table$row_names)) labels <- problem$table$row_names[labels]
    structure(at, names = labels, class = kind)
  }
}

apply_na_action <- function(problem, rows, na_action) {
  if (is.character(na_action) && length(na_action) == 1L) {
    na_action <- get0(na_action, asNamespace("stats"), "function")
  }
  if (!is.function(na_action)) {
    abort("argument", "`na.action` must be a function, such as na.omit or na.exclude.")
  }
  spec <- problem$spec
  used <- union(spec$bare, intersect(free_names(spec$derived), problem$table$names))
  frame <- table_frame(problem$table, used, rows)
  for (part in c("outcome", "offset", "weights")) {
    frame[[paste0("(", part, ")")]] <- take_rows(problem[[part]], rows)
  }
  kept <- tryCatch(na_action(frame), error = function(e) {
    incomplete <- sub("^[(]outcome[)]$", problem$name, names(frame)[vapply(frame, anyNA, NA)])
    abort("data", "`na.action` refused ", quoted(incomplete), ": ", conditionMessage(e))
  })
  attr(kept, "na.action")
}

check_weights <- function(weights, rows) {
  if (is.null(weights)) {
    return(NULL)
  }
  weights <- plain_column(weights, "weights")
  if (is.character(weights) || is.factor(weights) || NCOL(weights) != 1L) {
    abort("argument", "`weights` must be numbers, one for each row.")
  }
  weights <- as.double(unclass(weights))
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
