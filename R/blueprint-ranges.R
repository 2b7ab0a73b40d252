# The values that a blueprint's numbers had in fitting, by which new ones are found to be far off.

#' Three widths beyond each end of a column, leaving out its lowest and highest value, since one
#' wild cell would hide all others. What was fitted is never far off, and nor is anything in a
#' column that never varied.
#'
#' @param x A `list` of plain numbers, or a matrix, dense or sparse.
#' @param train `integer`, the rows that count, or `NULL` for all.
#' @return `list` of the columns' `name`, and their `lowest` and `highest` usual values.
#' @noRd
usual_ranges <- function(x, names, train) {
  if (length(names) == 0L) {
    return(NULL)
  }
  if (length(train) == NROW(if (is.list(x)) x[[1L]] else x)) train <- NULL
  ends <- column_ends(x, train)
  width <- ends[3L, ] - ends[2L, ]
  width <- ifelse(width > 0, width, ends[4L, ] - ends[1L, ])
  width[!(width > 0)] <- Inf
  list(
    name = names, lowest = pmin.int(ends[1L, ], ends[2L, ] - 3 * width),
    highest = pmax.int(ends[4L, ], ends[3L, ] + 3 * width)
  )
}

#' Dates and times move on, so they are far off only when a century away, as a 9999-12-31 that
#' stands for "never" is
#'
#' @param columns Named `list` of `count` values each.
#' @noRd
column_ranges <- function(columns, count, train) {
  numbers <- ranged_values(columns, count)
  is_ranged <- lengths(numbers) > 0L
  ranges <- usual_ranges(numbers[is_ranged], names(columns)[is_ranged], train)
  margin <- 100 * 365.25 * 86400 * !.Call(C_are_plain, columns[is_ranged], count)
  if (any(margin > 0)) {
    ranges[c("lowest", "highest")] <- list(ranges$lowest - margin, ranges$highest + margin)
  }
  ranges
}

#' @return The `columns`, with dates and times in seconds, and `NULL` for any other that is not
#'   plain numbers.
#' @noRd
ranged_values <- function(columns, count) {
  for (j in which(!.Call(C_are_plain, columns, count))) {
    value <- read_instants(columns[[j]], names(columns)[j])
    columns[j] <- list(if (is_instant(value)) as.double(as.POSIXct(value)))
  }
  columns
}

#' @return A matrix with each column's lowest, second lowest, second highest and highest value.
#' @noRd
column_ends <- function(x, rows) {
  if (is.list(x)) {
    return(.Call(C_column_ends, if (is.null(rows)) x else lapply(x, take_rows, rows)))
  }
  x <- take_rows(x, rows)
  if (!isS4(x)) {
    return(.Call(C_column_ends, list(x)))
  }
  # Two zeros stand for all of a sparse column's.
  stored <- diff(x@p)
  columns <- seq_along(stored)
  owner <- c(rep(columns, stored), rep(columns, pmin.int(nrow(x) - stored, 2L)))
  values <- c(x@x, numeric(length(owner) - length(x@x)))
  .Call(C_column_ends, split(values, factor(owner, columns)))
}

#' The inputs in which new rows hold a number far outside what was fitted.
#'
#' @param blueprints `list` of blueprints.
#' @return `character`.
#' @noRd
far_columns <- function(blueprints, table) {
  unique(unlist(lapply(unique(lapply(blueprints, `[[`, "ranges")), function(ranges) {
    at <- locate_columns(table, as.character(ranges$name))
    if (is.list(table$cells)) {
      numbers <- ranged_values(stats::setNames(table$cells[at], ranges$name), table$rows)
      ends <- column_ends(replace(numbers, lengths(numbers) == 0L, list(NA_real_)), NULL)
    } else {
      ends <- column_ends(table$cells, NULL)[, at, drop = FALSE]
    }
    ranges$name[which(ends[1L, ] < ranges$lowest | ends[4L, ] > ranges$highest)]
  })))
}
