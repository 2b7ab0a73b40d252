#' Give a learner its own inputs
#'
#' `with_terms()` gives a learner its own columns and transformations in place of the stack's
#' formula. `with_screen()` keeps the columns that best explain the response one at a time: by a
#' line for a number, by level means for a category. Both learn only from each fold's training rows,
#' and screening follows the terms.
#'
#' @param learner A learner, or a `list` of them.
#' @param terms A one-sided `formula` in the columns of the data; `.` is as in the stack's formula.
#' @param keep `numeric(1)`: how many columns to keep or, if below 1, what share of them.
#' @return The learner, or the list, for [stackreg()].
#' @family learners
#' @examples
#' stackreg(mpg ~ ., mtcars, learners = list(
#'   curve = with_terms(learn_linear(), ~ wt + I(wt^2)),
#'   few = with_screen(learn_ridge(), keep = 3)
#' ))
#' @export
with_terms <- function(learner, terms) {
  check_one_sided(terms)
  if ("offset" %in% setdiff(all.names(terms), all.vars(terms))) {
    abort("formula", "offset() belongs in the stack's formula, not in a learner's `terms`.")
  }
  with_setting(learner, "terms", terms)
}

#' @rdname with_terms
#' @export
with_screen <- function(learner, keep) {
  keep <- check_number(keep, 0)
  if (keep == 0 || (keep > 1 && keep != round(keep))) {
    abort("argument", "`keep` must be a number of columns or a share below 1, not ", keep, ".")
  }
  with_setting(learner, "screen", keep)
}

with_setting <- function(learner, name, value) {
  if (is_learner(learner)) {
    learner[[name]] <- value
    return(learner)
  }
  if (!is.list(learner) || is.object(learner)) {
    abort("argument", "`learner` must be a learner, such as learn_tree(), or a list of them.")
  }
  lapply(learner, with_setting, name, value)
}

screened_count <- function(keep, columns) {
  min(columns, if (keep < 1) ceiling(keep * columns * (1 - 1e-12)) else keep)
}

#' @return `integer`, ascending: the columns that the training rows choose.
#' @noRd
screen_columns <- function(encoded, target, train, keep) {
  scores <- .Call(C_screen_columns, encoded, target, train)
  sort(order(-scores)[seq_len(screened_count(keep, length(scores)))])
}

select_columns <- function(encoded, columns) {
  if (is.null(columns)) {
    return(encoded)
  }
  list(
    x = encoded$x[, columns, drop = FALSE], levels = encoded$levels[columns],
    ordered = encoded$ordered[columns]
  )
}
