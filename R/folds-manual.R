# Folds that the user gives: as ids, or row by row.

#' @export
split_rows.stackreg_folds_ids <- function(scheme, cases) {
  id <- as.vector(unclass(cases$id))
  ids <- unique(id)
  if (is.unsorted(ids)) ids <- sort(ids, method = "radix")
  if (all(id[cases$usable] == id[cases$usable[1L]])) {
    abort("folds", "`folds` gives every row the same id; at least two folds are needed.")
  }
  list(test = rows_by_fold(match(id, ids), length(ids)), words = paste(length(ids), "given folds"))
}

#' Folds given row by row
#'
#' Rows are numbered as in the data, before `subset` and `na.action` drop any. A row that several
#' splits hold out gets the mean of their predictions. The learners are refitted on all rows.
#'
#' @param train,test `list`s of the same length with the `integer` rows that each split trains on
#'   and holds out, or one vector each for a single split. One of them may be left out, and is then
#'   all the other rows. No split may train on a row that it holds out; a row listed twice counts
#'   once.
#' @return A fold scheme for [stackreg()].
#' @family folds
#' @examples
#' halves <- folds_manual(train = list(1:16, 17:32), test = list(17:32, 1:16))
#' stackreg(mpg ~ wt + hp, mtcars, learners = learn_ridge(), folds = halves)
#' @export
folds_manual <- function(train = NULL, test = NULL) {
  train <- as_row_sets(train, "train")
  test <- as_row_sets(test, "test")
  if (length(train) + length(test) == 0L ||
        (length(train) && length(test) && length(train) != length(test))) {
    abort("argument", "`train` and `test` must list the rows of the same number of splits.")
  }
  for (s in seq_len(min(length(train), length(test)))) {
    both <- train[[s]][train[[s]] %in% test[[s]]]
    if (length(both)) {
      abort(
        "folds", "Split ", s, " both trains on and holds out row ", both[1L], ", which would leak."
      )
    }
  }
  new_folds("manual", list(train = train, test = test))
}

as_row_sets <- function(sets, name) {
  if (is.null(sets)) {
    return(NULL)
  }
  lapply(unname(if (is.list(sets)) sets else list(sets)), check_counts, name = name)
}

#' @export
split_rows.stackreg_folds_manual <- function(scheme, cases) {
  numbers <- row_numbers(cases)
  is_among <- function(rows) {
    if (max(rows) > cases$total) {
      abort("folds", "The folds name row ", max(rows), ", but the data has ", cases$total, " rows.")
    }
    replace(logical(cases$total), rows, TRUE)[numbers]
  }
  given <- scheme$settings
  test <- if (is.null(given$test)) {
    lapply(given$train, function(rows) which(!is_among(rows)))
  } else {
    lapply(given$test, function(rows) which(is_among(rows)))
  }
  filled <- which(lengths(test) > 0L)
  splits <- list(pool = cases$usable, test = test[filled])
  if (!is.null(given$train)) {
    splits$train <- lapply(given$train[filled], function(rows) {
      cases$usable[is_among(rows)[cases$usable]]
    })
  }
  sizes <- vapply(seq_along(filled), function(s) length(training_rows(splits, s)), 0L)
  if (length(filled) == 0L || any(sizes == 0L)) {
    abort("folds", "A given split has no usable rows to train on, or none holds out a row in use.")
  }
  c(splits, words = counted(length(filled), "given split"))
}
