# A coder turns one variable into numbers, the same way for fitting and for predicting. `NULL` is
# the coder of plain numbers; the others are lists with a `kind`.

#' @param value A column, or the value of a term.
#' @param name `character(1)`, for messages.
#' @noRd
learn_coder <- function(value, name) {
  value <- plain_column(value, name)
  if (is.matrix(value)) {
    labels <- if (is.null(colnames(value))) seq_len(ncol(value)) else colnames(value)
    return(list(kind = "matrix", labels = as.character(labels)))
  }
  if (is.factor(value) || is.character(value)) {
    return(learn_category(value, name))
  }
  if (is.logical(value)) {
    return(list(kind = if (all(is.na(value))) "empty" else "logical"))
  }
  if (inherits(value, "haven_labelled")) {
    return(learn_labelled(value, name))
  }
  kind <- temporal_kind(value)
  if (!is.null(kind)) list(kind = kind)
}

temporal_kind <- function(value) {
  if (inherits(value, "Date")) {
    "date"
  } else if (inherits(value, "POSIXt")) {
    "time"
  } else if (inherits(value, "difftime")) {
    "duration"
  }
}

#' Unwrap the containers that say nothing about a column's meaning, and refuse the rest
#' @noRd
plain_column <- function(value, name) {
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  if (inherits(value, "AsIs")) oldClass(value) <- setdiff(oldClass(value), "AsIs")
  if (inherits(value, "haven_labelled")) value <- without_declared_missing(value)
  if (inherits(value, "integer64")) {
    check_installed("bit64", paste("The integer64 column", quoted(name)))
    value <- suppressWarnings(as.double(value))
  }
  if (length(dim(value)) == 1L) dim(value) <- NULL
  is_vector <- is.null(dim(value)) && is.character(value)
  is_numbers <- length(dim(value)) <= 2L && typeof(value) %in% c("double", "integer", "logical")
  if (!is_vector && !is_numbers) {
    abort(
      "data", quoted(name), " is a ", if (is.array(value)) paste0(typeof(value), " "),
      class(value)[1L],
      " column, which cannot be used. Turn it into ordinary columns, or leave it ",
      "out."
    )
  }
  value
}

learn_category <- function(value, name) {
  levels <- category_levels(value)
  if (length(levels) == 0L) {
    return(list(kind = "empty"))
  }
  if (!is.factor(value) && length(levels) <= 8L && !anyNA(text_as_logical(levels))) {
    return(list(kind = "logical"))
  }
  check_text(levels, name, declared = is.factor(value))
  if (length(levels) > max(length(value) / 2, 2) && !is.ordered(value) &&
        !anyDuplicated(match(as.character(value), levels), incomparables = NA)) {
    warn(
      "data", quoted(name),
      " has a different text in every row, like an identifier, so it is left ",
      "out. Remove it from the formula to silence this warning."
    )
    return(list(kind = "dropped"))
  }
  check_spellings(levels, name)
  if (!is.ordered(value)) {
    return(list(kind = "category", levels = levels, ordered = FALSE))
  }
  # The steps between ordered levels must not depend on which of them the held-out rows use.
  unused <- which(!levels(value) %in% levels)
  list(kind = "category", levels = levels(value), ordered = TRUE, unused = unused)
}

#' The levels in use; a blank is a missing value. Text is sorted alike in every locale.
#' @noRd
category_levels <- function(value) {
  levels <- if (is.factor(value)) {
    levels(value)[tabulate(value, nlevels(value)) > 0L]
  } else {
    sort(enc2utf8(unique(as.vector(unclass(value)))), method = "radix")
  }
  levels[!is_blank(levels)]
}

is_blank <- function(text) !grepl("[^ \t\r\n]", text, useBytes = TRUE)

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

#' A column whose every value has a label is a category; otherwise the labels only annotate numbers
#' @noRd
learn_labelled <- function(value, name) {
  labels <- attr(value, "labels", exact = TRUE)
  codes <- sort(unique(as.vector(unclass(value))))
  labelled <- codes %in% labels
  if (length(codes) > 0L && all(labelled)) {
    levels <- make.unique(names(labels)[match(codes, labels)])
    return(list(kind = "category", levels = levels, ordered = FALSE, codes = codes))
  }
  check_labelled_numbers(codes[labelled], codes[!labelled], labels, name)
  NULL
}

#' @return A vector or matrix of numbers; for a category its codes, with the attribute `unseen`.
#' @noRd
apply_coder <- function(coder, value, name) {
  kind <- if (is.null(coder)) "number" else coder$kind
  value <- plain_column(value, name)
  if (kind == "empty" || (!is.numeric(unclass(value)) || is.factor(value)) && all_blank(value)) {
    return(matrix(NA_real_, NROW(value), max(length(coder$labels), 1L)))
  }
  if (NCOL(value) != max(length(coder$labels), 1L)) {
    abort("data", quoted(name), " has ", counted(NCOL(value), "column"), ", unlike in fitting.")
  }
  switch(kind,
    category = category_codes(coder, value),
    logical = logical_numbers(value, name),
    date = ,
    time = ,
    duration = temporal_numbers(value, kind, name),
    matrix = matrix(plain_numbers(value, name), NROW(value), NCOL(value)),
    plain_numbers(value, name)
  )
}

all_blank <- function(value) all(if (is.logical(value)) is.na(value) else is_blank(unique(value)))

wrong_type <- function(value, name, expected) {
  abort(
    "data", quoted(name), " held ", expected, " in fitting, but is now of class ", class(value)[1L],
    ". Convert it first."
  )
}

plain_numbers <- function(value, name) {
  if (is.character(value) || is.factor(value) || !is.null(temporal_kind(value))) {
    wrong_type(value, name, "numbers")
  }
  as.double(unclass(value))
}

text_as_logical <- function(text) {
  c(FALSE, TRUE)[match(tolower(comparable_text(as.character(text))), c("false", "true"))]
}

logical_numbers <- function(value, name) {
  is_text <- is.factor(value) || is.character(value)
  numbers <- as.double(if (is_text) text_as_logical(value) else value)
  missing <- if (is_text) is_blank(value) else is.na(value)
  if (!all(numbers %in% c(0, 1) | missing)) wrong_type(value, name, "TRUE and FALSE")
  numbers
}

#' Dates in days, times and durations in seconds
#' @noRd
temporal_numbers <- function(value, kind, name) {
  given <- temporal_kind(value)
  if (is.null(given) || (given == "duration") != (kind == "duration")) {
    wrong_type(value, name, paste0(kind, "s"))
  }
  if (kind == "duration") {
    return(as.double(value, units = "secs"))
  }
  seconds <- c(date = 86400, time = 1)
  as.double(unclass(value)) * seconds[[given]] / seconds[[kind]]
}

category_codes <- function(coder, value) {
  if (is.factor(value)) {
    codes <- match(levels(value), coder$levels)[as.integer(value)]
  } else {
    value <- as.vector(unclass(value))
    by_code <- !is.null(coder$codes) && is.numeric(value)
    codes <- if (by_code) match(value, coder$codes) else match(as.character(value), coder$levels)
  }
  if (length(coder$unused)) codes[codes %in% coder$unused] <- NA
  if (anyNA(codes)) {
    unseen <- unique(as.character(value[is.na(codes) & !is.na(value)]))
    attr(codes, "unseen") <- unseen[!is_blank(unseen)]
  }
  codes
}
