# Splits that were already made, as the folds of another model.

#' @export
as_folds.stackreg_cross_fit <- function(folds, name = "folds") as_folds(fold_splits(folds), name)

#' @export
as_folds.stackreg_splits <- function(folds, name = "folds") {
  if (!is_sound_splits(folds)) {
    abort("argument", "`", name, "` has no rows to divide. Take the splits from fold_splits().")
  }
  splits <- in_data_numbers(unclass(folds), folds[["rows"]], folds[["total"]])
  # Where each split trains on all that it does not hold out, so do the new model's own rows.
  leaves_rows_out <- !is.null(splits$time) || any(vapply(seq_along(splits$train), function(s) {
    !all(splits$pool %in% c(splits$train[[s]], splits$test[[s]]))
  }, NA)) || isFALSE(splits$refit)
  scheme <- folds_manual(if (leaves_rows_out) splits$train, splits$test)
  scheme$kind <- "splits"
  scheme$settings <- c(scheme$settings, splits$spans)
  scheme$source <- splits[setdiff(names(splits), c("train", "test"))]
  class(scheme) <- c("stackreg_folds_splits", class(scheme))
  scheme
}

is_sound_splits <- function(splits) {
  is.list(splits) && is.numeric(splits[["count"]]) && is.list(splits[["test"]]) &&
    length(splits$test) > 0L && all(vapply(splits$test, is.numeric, NA)) &&
    isTRUE(all(unlist(splits$test) %in% seq_len(splits$count)))
}

#' @export
resolve_folds.stackreg_folds_splits <- function(scheme, table) {
  source <- scheme$source
  check_same_rows(source, table, "the data", "The folds were")
  values <- list(
    # A row that the splits do not know has no fold, which is an error if it is used.
    id = replace(integer(table$rows), source$unknown, NA), group = source$group,
    time = as_clock(source$time, source$clock), label_end = as_clock(source$label_end, source$clock)
  )
  for (name in names(values)[lengths(values) > 0L]) {
    columns <- intersect(source$columns[[name]], table$names)
    scheme$variables[[name]] <- list(value = values[[name]], columns = columns)
  }
  scheme
}

#' @export
split_rows.stackreg_folds_splits <- function(scheme, cases) {
  splits <- c(NextMethod(), if (!is.null(cases$time)) row_times(cases))
  if (!is.null(splits$train)) {
    splits$pool <- cases$usable[row_numbers(cases)[cases$usable] %in% scheme$source$pool]
    splits$refit <- scheme$source$refit
  }
  splits
}

#' From splits of the rows in use to splits of the data's rows
#'
#' @param rows `integer`, the number in the data of each row of `splits`; `NULL` if they agree.
#' @param total `integer(1)`, how many rows the data has.
#' @return `splits`, with the data's rows that are `unknown` to them.
#' @noRd
in_data_numbers <- function(splits, rows, total) {
  if (is.null(rows)) {
    return(splits)
  }
  renumber <- function(at) sort(unique(rows[at]))
  place <- match(seq_len(total), rows)
  for (part in intersect(c("train", "test"), names(splits))) {
    splits[[part]] <- lapply(splits[[part]], renumber)
  }
  for (part in c("group", "time", "label_end")) splits[[part]] <- splits[[part]][place]
  splits[c("pool", "count", "unknown")] <- list(renumber(splits$pool), total, which(is.na(place)))
  splits[c("rows", "total")] <- NULL
  splits
}

#' Hashes by which to notice that rows were sorted, which would put them in the wrong folds
#'
#' @param names `character`, the columns to look at; the first few numeric ones serve.
#' @return A matrix with a column for each of those: the hash of its values as they stand, and
#'   sorted.
#' @noRd
row_order <- function(table, names = table$names) {
  hash <- function(x) fingerprint(list(x = matrix(x), levels = 0L, ordered = 0L))
  columns <- table_columns(table, utils::head(names, 20L))
  columns <- Filter(function(x) is.numeric(unclass(x)) && is.null(dim(x)), columns)
  columns <- lapply(columns, function(x) as.double(unclass(x)))
  columns <- Filter(function(x) any(x != x[!is.na(x)][1L], na.rm = TRUE), columns)
  vapply(utils::head(columns, 8L), function(x) c(hash(x), hash(sort(x))), numeric(2L))
}

#' Any column may have changed, so rows count as moved only if most columns that kept their values
#' have them in another order
#'
#' @param what,made `character(1)`, the subjects of the messages.
#' @noRd
check_same_rows <- function(splits, table, what, made) {
  if (table$rows != splits$count) {
    abort(
      "folds", made, " made for ", counted(splits$count, "row"), ", but ", what, " has ",
      table$rows, ". Give the same rows, in the same order."
    )
  }
  now <- row_order(table, intersect(colnames(splits$order), table$names))
  before <- if (ncol(now) > 0L) splits$order[, colnames(now), drop = FALSE] else now
  kept <- before[1L, ] == now[1L, ]
  if (sum(!kept & before[2L, ] == now[2L, ]) > max(sum(kept), 1L)) {
    abort(
      "folds", made, " made for the rows in another order than ", what, " has them. Give the ",
      "same rows, in the same order."
    )
  }
}
