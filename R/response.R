# The response as the user gave it, the *outcome*, and what a fit remembers of it.

#' @param value The response as given.
#' @param name `character(1)`, for messages.
#' @return A `double` vector, a `factor`, a matrix of two counts or the result of `as_follow_up()`,
#'   with `NA` for missing and blank values.
#' @noRd
as_response <- function(value, name) {
  if (is.numeric(value) && !is.object(value) && is.null(dim(value))) {
    return(own_numbers(value))
  }
  value <- sole_column(value)
  if (inherits(value, "Surv")) {
    return(as_follow_up(value, name))
  }
  value <- read_instants(plain_column(value, name), name)
  if (NCOL(value) == 2L && is.numeric(value)) {
    return(matrix(own_numbers(value), ncol = 2L))
  }
  if (NCOL(value) != 1L) {
    abort(
      "data", "The response ", quoted(name), " must be one column, or cbind(events, others), not ",
      NCOL(value), "."
    )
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

#' As in `glm()`, TRUE and FALSE are one and zero to a response that does not have them as classes
#'
#' @param classes `character`, the response's classes, or `NULL`.
#' @noRd
in_terms_of <- function(outcome, classes) {
  flags <- c("FALSE", "TRUE")
  if (identical(levels(outcome), flags) && !any(flags %in% classes)) {
    as.double(outcome) - 1
  } else if (identical(classes, flags) && is.vector(outcome) && all(outcome %in% c(0, 1, NA))) {
    factor(outcome, 0:1, flags)
  } else {
    outcome
  }
}

is_unknown <- function(outcome) {
  if (is.matrix(outcome)) !stats::complete.cases(outcome) else is.na(outcome)
}

#' Rows of weight zero have no say in what kind of outcome it is
#' @noRd
counted_rows <- function(outcome, weights) {
  if (is.null(weights)) outcome else take_rows(outcome, which(weights > 0))
}

#' @param problem As for `choose_family()`, with any `weights`.
#' @return `list` of the response's `name` and `family`; whether the stack is `never_negative`; and
#'   what the family adds.
#' @noRd
describe_response <- function(problem) {
  counted <- counted_rows(problem$outcome, problem$weights)
  family <- choose_family(replace(problem, "outcome", list(counted)))
  response <- list(name = problem$name, family = family)
  if (is.null(problem$family) && traits(response$family)$is_quadratic) {
    response$never_negative <- min(counted) >= 0
  }
  describe <- traits(response$family)$describe
  if (is.null(describe)) response else describe(response, problem)
}
