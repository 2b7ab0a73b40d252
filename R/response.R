# The response: numbers for regression, a factor for classification.

#' @param value The response as given.
#' @param name `character(1)`, for messages.
#' @return A `double` vector or a `factor`, with `NA` for missing and blank values.
#' @noRd
as_response <- function(value, name) {
  if (is.numeric(value) && !is.object(value) && is.null(dim(value))) {
    return(as.double(value))
  }
  if (is.data.frame(value) && length(value) == 1L) value <- value[[1L]]
  value <- plain_column(value, name)
  if (NCOL(value) != 1L) {
    abort("data", "The response ", quoted(name), " must be one column, not ", NCOL(value), ".")
  }
  if (is.logical(value)) {
    return(factor(as.vector(value), c(FALSE, TRUE)))
  }
  if (is.character(value) || is.factor(value)) {
    return(as_classes(value, name))
  }
  coder <- if (inherits(value, "haven_labelled")) learn_labelled(value, name)
  if (!is.null(coder)) {
    return(factor(as.vector(unclass(value)), coder$codes, coder$levels))
  }
  as.double(unclass(value))
}

as_classes <- function(value, name) {
  used <- category_levels(value)
  if (length(used)) check_text(used, name, declared = is.factor(value))
  check_spellings(used, name)
  levels <- if (is.factor(value)) levels(value)[!is_blank(levels(value))] else sort(used)
  factor(as.character(value), levels, ordered = is.ordered(value))
}

#' The response as learners read it
#'
#' @param value The result of `as_response()`, without missing values.
#' @param response The description to follow, so that the fits of an assessment have the same
#'   classes.
#' @return `list` of `y` (rows x outputs) and `response`, which describes it.
#' @noRd
encode_response <- function(value, name, weights, rows, response = NULL) {
  if (!is.factor(value)) {
    dim(value) <- c(length(value), 1L)
    check_sizes(value, name, rows, TRUE)
    return(list(y = value, response = list(name = name)))
  }
  declared <- levels(value)
  used <- tabulate(if (is.null(weights)) value else value[weights > 0], length(declared)) > 0L
  levels <- if (length(declared) == 2L) declared else declared[used]
  if (!is.null(response)) levels <- response$levels
  if (length(levels) > 200L) {
    abort(
      "limit", "The response ", quoted(name), " has ", length(levels),
      " classes, and the limit is ",
      "200. If it holds numbers, convert it; otherwise merge rare classes."
    )
  }
  response <- list(name = name, levels = levels, declared = declared, ordered = is.ordered(value))
  list(y = class_indicators(value, levels), response = response)
}

#' With two classes, one column for the second; with more, one column each
#' @noRd
class_indicators <- function(value, levels) {
  codes <- match(levels(value), levels, nomatch = 0L)[as.integer(value)]
  outer(codes, if (length(levels) > 2L) seq_along(levels) else length(levels), `==`) + 0
}

count_outputs <- function(response) {
  if (length(response$levels) > 2L) length(response$levels) else 1L
}

#' The likeliest class of each row; a tie goes to the earlier level
#' @noRd
likeliest_class <- function(probabilities, response) {
  levels <- response$levels
  codes <- if (length(levels) > 2L) {
    max.col(probabilities, "first")
  } else {
    pmin(1L + (as.vector(probabilities) > 0.5), length(levels))
  }
  factor(levels[codes], response$declared, ordered = response$ordered)
}
