# Other packages' vectors as plain ones.

#' Unwrap the containers that say nothing about a column's meaning, and refuse the rest
#'
#' @param name `character(1)`, for messages.
#' @noRd
plain_column <- function(value, name) {
  if (is.object(value)) value <- unwrapped(value, name)
  if (length(dim(value)) == 1L) dim(value) <- NULL
  is_vector <- is.null(dim(value)) && is.character(value)
  is_numbers <- length(dim(value)) <= 2L && typeof(value) %in% c("double", "integer", "logical")
  if (!is_vector && !is_numbers) {
    abort(
      "data", quoted(name), " is a ", if (is.array(value)) paste0(typeof(value), " "),
      class(value)[1L],
      " column, which cannot be used. Turn it into ordinary columns, or leave it out."
    )
  }
  value
}

unwrapped <- function(value, name) {
  if (inherits(value, "AsIs")) oldClass(value) <- setdiff(oldClass(value), "AsIs")
  value <- without_times(value)
  if (inherits(value, "POSIXlt")) {
    as.POSIXct(value)
  } else if (inherits(value, "haven_labelled")) {
    without_declared_missing(value)
  } else if (inherits(value, "integer64")) {
    check_installed("bit64", paste("The integer64 column", quoted(name)))
    structure(suppressWarnings(as.double(value)), dim = dim(value), dimnames = dimnames(value))
  } else if (is_lubridate_span(value)) {
    as.difftime(lubridate::time_length(value, "second"), units = "secs")
  } else {
    value
  }
}

is_lubridate_span <- function(value) {
  isS4(value) && inherits(value, c("Period", "Duration", "Interval"))
}

#' SPSS files declare codes such as 99 to be missing
#' @noRd
without_declared_missing <- function(value) {
  codes <- as.vector(unclass(value))
  range <- attr(value, "na_range")
  missing <- codes %in% attr(value, "na_values")
  if (!is.null(range)) {
    missing <- missing | (!is.na(codes) & codes >= range[1L] & codes <= range[2L])
  }
  codes[missing] <- NA
  labels <- attr(value, "labels", exact = TRUE)
  if (is.character(codes)) codes else structure(codes, labels = labels, class = "haven_labelled")
}

#' Numbers that a fit may keep. data.table changes vectors in place, and `c()` always copies.
#' @noRd
own_numbers <- function(value) c(as.double(unclass(value)))

#' Ids as numbers that are equal and sort as the ids do. A double cannot hold every 64-bit integer.
#' @noRd
plain_ids <- function(value, name) {
  if (inherits(value, "integer64")) {
    check_installed("bit64", paste("The integer64 column", quoted(name)))
    return(match(as.character(value), as.character(sort(unique(value)))))
  }
  value <- plain_column(value, name)
  if (is.character(value)) {
    texts <- sorted_texts(value)
    value <- structure(match_text(value, texts), levels = texts, class = "factor")
  }
  value
}

#' Keeps attributes such as value labels, which `[` drops unless their package is loaded
#' @noRd
take_rows <- function(x, rows) {
  if (is.null(rows) || is.null(x)) {
    return(x)
  }
  if (length(dim(x)) == 2L) {
    is_bare <- is.double(x) && length(attributes(x)) == 1L && is.integer(rows)
    return(if (is_bare) .Call(C_take_rows, x, rows) else x[rows, , drop = FALSE])
  }
  if (!inherits(x, c("haven_labelled", "integer64"))) {
    return(x[rows])
  }
  kept <- attributes(x)
  `attributes<-`(unclass(x)[rows], kept[names(kept) != "names"])
}
