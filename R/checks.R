# Argument checks. Each returns the value in a plain form, or raises an error naming the argument.

#' @param x Any value.
#' @param lowest,highest `numeric(1)`, inclusive bounds.
#' @param whole `logical(1)`, whether only whole numbers will do.
#' @param single `logical(1)`, whether exactly one is needed.
#' @param name `character(1)`, the argument's name.
#' @return `double`, without attributes.
#' @noRd
check_numbers <- function(x, lowest = -Inf, highest = Inf, whole = FALSE, single = FALSE,
                          name = deparse(substitute(x))) {
  fits <- is.numeric(x) && !isS4(x) && (if (single) length(x) == 1L else length(x) > 0L) &&
    all(is.finite(x) & x >= lowest & x <= highest & (!whole | x == round(x)))
  if (!fits) {
    abort(
      "argument", "`", name, "` must be ", if (single) "a ", if (whole) "whole " else "finite ",
      if (single) "number" else "numbers", describe_bounds(lowest, highest), ", not ",
      describe_value(x), "."
    )
  }
  as.double(x)
}

check_number <- function(x, lowest = -Inf, highest = Inf, name = deparse(substitute(x))) {
  check_numbers(x, lowest, highest, single = TRUE, name = name)
}

check_counts <- function(x, lowest = 1, highest = .Machine$integer.max, single = FALSE,
                         name = deparse(substitute(x))) {
  as.integer(check_numbers(x, lowest, highest, whole = TRUE, single = single, name = name))
}

check_count <- function(x, lowest = 1, highest = .Machine$integer.max,
                        name = deparse(substitute(x))) {
  check_counts(x, lowest, highest, single = TRUE, name = name)
}

#' Distinct values in ascending order, without the cost of sorting those that already are
#'
#' @param x `numeric`, none missing.
#' @noRd
ascending <- function(x) if (is.unsorted(x, strictly = TRUE)) sort(unique(x)) else x

check_flag <- function(x, name = deparse(substitute(x))) {
  if (!isTRUE(x) && !isFALSE(x)) {
    abort("argument", "`", name, "` must be TRUE or FALSE, not ", describe_value(x), ".")
  }
  isTRUE(x)
}

#' @param choices `character`. As in [match.arg()], all of them together mean the first, and a
#'   choice may be abbreviated.
#' @noRd
check_choice <- function(x, choices, name = deparse(substitute(x))) {
  if (identical(x, choices)) {
    return(choices[1L])
  }
  found <- if (is.character(x) && length(x) == 1L) pmatch(x, choices) else NA
  if (is.na(found)) {
    abort(
      "argument", "`", name, "` must be one of ", quoted(choices, "\"", Inf), ", not ",
      describe_value(x), "."
    )
  }
  choices[found]
}

#' A misspelt argument must not vanish into `...`
#' @noRd
check_dots_empty <- function(...) {
  if (...length() > 0L) {
    given <- ...names()
    given <- given[!is.na(given) & nzchar(given)]
    abort("argument", "Unknown argument", if (length(given)) paste0(": ", quoted(given)), ".")
  }
}

check_installed <- function(package, purpose) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort("package", purpose, " needs the package ", package, "; install it first.")
  }
}

describe_bounds <- function(lowest, highest) {
  has_top <- highest < .Machine$integer.max
  if (lowest > -Inf && has_top) {
    paste(" from", format(lowest), "to", format(highest))
  } else if (lowest > -Inf) {
    paste(" of at least", format(lowest))
  } else if (has_top) {
    paste(" of at most", format(highest))
  }
}

describe_value <- function(x) {
  if (is.character(x) && !is.object(x) && length(x) <= 5L) x <- shortened(x, 24L)
  if (is.null(x) || (is.atomic(x) && !is.object(x) && length(x) <= 5L)) {
    deparse1(as.vector(x), control = NULL)
  } else {
    paste0("a ", class(x)[1L], " of length ", length(x))
  }
}

#' @param x What the user gave as a matrix.
#' @param name `character(1)`, the argument's name.
#' @param empty `logical(1)`, whether it may have no rows.
#' @return A matrix of doubles: `x` itself if it is one.
#' @noRd
as_number_matrix <- function(x, name, empty = FALSE) {
  if (is.object(x)) x <- unwrapped(x, name)
  if (is.data.frame(x)) {
    usable <- vapply(x, function(column) is.numeric(column) || all(is.na(column)), NA)
    if (!all(usable)) {
      abort("data", "Column ", quoted(names(x)[!usable]), " of `", name, "` must be numeric.")
    }
    x <- as.data.frame(x)
    x[] <- lapply(x, function(column) if (is.matrix(column)) column else as.double(column))
    x <- as.matrix(x)
    storage.mode(x) <- "double"
  }
  if (!is.numeric(x) || (length(x) == 0L && !empty) || length(dim(x)) > 2L) {
    abort(
      "argument", "`", name, "` must be a numeric matrix with at least one row and column, not ",
      describe_value(x), "."
    )
  }
  if (!is.matrix(x)) x <- matrix(as.double(x))
  if (!is.double(x)) storage.mode(x) <- "double"
  x
}
