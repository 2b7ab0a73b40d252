# An rsample set as folds. Its splits number the rows of its own copy of the data, so those rows are
# first found in the data that is being fitted.

#' @export
as_folds.rset <- function(folds, name = "folds") {
  check_installed("rsample", "An rsample set")
  train <- lapply(folds$splits, as.integer, data = "analysis")
  # A rolling origin's `lag` and an apparent split list training rows among those to assess.
  test <- Map(setdiff, lapply(folds$splits, as.integer, data = "assessment"), train)
  scheme <- folds_manual(train[lengths(test) > 0L], test[lengths(test) > 0L])
  scheme$source <- list(
    table = as_table(folds$splits[[1L]]$data, name),
    group = as.character(attr(folds, "group")), index = as.character(attr(folds, "index"))
  )
  class(scheme) <- c("stackreg_folds_rsample", class(scheme))
  scheme
}

#' @export
resolve_folds.stackreg_folds_rsample <- function(scheme, table) {
  source <- scheme$source
  scheme$source <- NULL
  place <- locate_source_rows(source$table, table)
  column_of <- function(name) table_columns(source$table, name, order(place))[[1L]]
  group <- intersect(source$group, source$table$names)
  if (length(group)) {
    columns <- intersect(group, table$names)
    scheme$variables$group <- list(value = column_of(group), columns = columns)
  }
  sets <- scheme$settings[c("train", "test")]
  scheme$settings[names(sets)] <- lapply(sets, lapply, function(rows) place[rows])
  if (all(vapply(sets$train, max, 0) < vapply(sets$test, min, 0))) {
    index <- intersect(source$index, source$table$names)
    time <- if (length(index)) column_of(index) else order(place)
    scheme$variables$time <- list(value = time)
    scheme$settings$gap <- least_gap(as.double(unclass(time)), scheme$settings)
  }
  scheme
}

#' @export
split_rows.stackreg_folds_rsample <- function(scheme, cases) {
  c(NextMethod(), if (!is.null(cases$time)) row_times(cases))
}

#' How much time the splits skip between training and assessment, as the `gap` of `folds_time()`
#' @noRd
least_gap <- function(time, sets) {
  skipped <- function(train, test) max(time[time < min(time[test])], time[train]) - max(time[train])
  min(mapply(skipped, sets$train, sets$test))
}

#' Rows are recognised by the columns that have the same name and values in both tables, so other
#' columns may have been added, dropped or transformed
#'
#' @return `integer`: for each row of `source`, its row in `table`.
#' @noRd
locate_source_rows <- function(source, table) {
  count <- source$rows
  if (count != table$rows) {
    abort("folds", "The folds were made for ", count, " rows, but the data has ", table$rows, ".")
  }
  own <- seq_len(count)
  names <- intersect(source$names, table$names)
  codes <- Map(joint_codes, table_columns(source, names), table_columns(table, names))
  codes <- Filter(function(x) any(x > 1L) && identical(sort(x[own]), sort(x[-own])), codes)
  key <- as_ids(do.call(paste, unname(codes)))
  if (length(codes) && identical(key[own], key[-own])) {
    return(own)
  }
  if (length(codes) == 0L || !identical(sort(key[own]), sort(key[-own])) ||
        sum(duplicated(key[own])) > sum(duplicated(table_frame(source)))) {
    abort(
      "folds", "The rsample set was made from other data: its rows cannot be recognised in this ",
      "data's columns. Make the set from this data, or give row numbers to folds_manual()."
    )
  }
  replace(own, order(key[own]), order(key[-own]))
}

#' @return `integer`, the same for equal values of two columns; empty unless both are vectors.
#' @noRd
joint_codes <- function(a, b) {
  plain <- function(x) if (is.factor(x)) as.character(x) else as.vector(unclass(x))
  if (is.atomic(a) && is.atomic(b) && NCOL(a) + NCOL(b) == 2L) as_ids(c(plain(a), plain(b)))
}
