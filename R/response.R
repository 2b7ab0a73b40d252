# The response: numbers for regression, a factor for classification.

#' @param value The response as given.
#' @param name `character(1)`, for messages.
#' @return A `double` vector or a `factor`, with `NA` for missing and blank values.
#' @noRd
as_response <- function(value, name) {
  if (is.numeric(value) && !is.object(value) && is.null(dim(value))) {
    return(own_numbers(value))
  }
  if (is.data.frame(value) && length(value) == 1L) value <- value[[1L]]
  value <- read_instants(plain_column(value, name), name)
  if (NCOL(value) != 1L) {
    abort("data", "The response ", quoted(name), " must be one column, not ", NCOL(value), ".")
  }
  if (is.logical(value)) {
    return(factor(as.vector(value), c(FALSE, TRUE)))
  }
  if (is_text(value)) {
    return(as_classes(value, name))
  }
  coder <- if (inherits(value, "haven_labelled")) learn_labelled(value, name)
  if (!is.null(coder)) {
    return(factor(as.vector(unclass(value)), coder$codes, coder$levels))
  }
  own_numbers(value)
}

as_classes <- function(value, name) {
  used <- category_levels(value)
  if (length(used)) check_text(used, name, declared = is.factor(value))
  check_spellings(used, name)
  levels <- if (is.factor(value)) levels(value)[!is_blank(levels(value))] else used
  codes <- if (is.factor(value)) match(levels(value), levels)[value] else match_text(value, levels)
  structure(codes, levels = levels, class = c(if (is.ordered(value)) "ordered", "factor"))
}

#' @param value The result of `as_response()`, without missing values.
#' @return `list` of the response's `name`; for classes also the `levels` that are modelled, those
#'   `declared`, and whether they are `ordered`.
#' @noRd
describe_response <- function(value, name, weights) {
  if (!is.factor(value)) {
    return(list(name = name))
  }
  declared <- levels(value)
  used <- tabulate(if (is.null(weights)) value else value[weights > 0], length(declared)) > 0L
  levels <- if (length(declared) == 2L) declared else declared[used]
  if (length(levels) == 1L) {
    abort(
      "data", "The response ", quoted(name), " has only the class ", quoted(levels, "\""),
      ". Give it as a factor with two levels, or as TRUE and FALSE."
    )
  }
  if (length(levels) > 200L) {
    abort(
      "limit", "The response ", quoted(name), " has ", length(levels),
      " classes, and the limit is 200. If it holds numbers, convert it; otherwise merge rare ",
      "classes."
    )
  }
  list(name = name, levels = levels, declared = declared, ordered = is.ordered(value))
}

#' With two classes, one column for the second; with more, one column each
#' @noRd
class_indicators <- function(value, levels) {
  codes <- match_text(levels(value), levels)
  shown <- if (length(levels) > 2L) seq_along(levels) else length(levels)
  by_level <- outer(replace(codes, is.na(codes), 0L), shown, `==`) + 0
  by_level[as.integer(value), , drop = FALSE]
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
