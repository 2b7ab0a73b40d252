# Reading a formula. `terms()` needs memory in the square of the number of columns, so sums are
# taken apart here, and only operands with interactions go through it.

#' Parse the right-hand side of a formula
#'
#' @param rhs A `call` or `name`.
#' @param dot `character`, the columns that `.` stands for.
#' @return `list` of `bare` (column names), `mentioned` (those and the ones removed), `derived`
#'   (terms, each a list of the expressions that it multiplies) and `offsets` (expressions).
#' @noRd
parse_terms <- function(rhs, dot) {
  if (identical(rhs, quote(.))) {
    return(list(bare = dot))
  }
  steps <- lapply(signed_operands(rhs), function(operand) {
    c(expand_operand(operand$term, dot), adds = operand$adds)
  })
  bare <- surviving(steps, "bare", identity)
  derived <- surviving(steps, "derived", function(terms) vapply(terms, term_key, ""))
  is_offset <- vapply(derived, function(term) is_call_to(term[[1L]], "offset"), NA)
  list(
    bare = as.character(bare), derived = derived[!is_offset],
    mentioned = as.character(unlist(lapply(steps, `[[`, "bare"))),
    offsets = lapply(derived[is_offset], function(term) term[[1L]][[2L]])
  )
}

#' The terms that were added and not removed afterwards
#' @noRd
surviving <- function(steps, part, key_of) {
  pieces <- lapply(steps, `[[`, part)
  terms <- do.call(c, pieces)
  keys <- key_of(terms)
  adds <- rep(vapply(steps, `[[`, NA, "adds"), lengths(pieces))
  kept <- keys[adds & !duplicated(keys, fromLast = TRUE)]
  terms[!duplicated(keys) & keys %in% kept]
}

is_call_to <- function(expr, names) {
  is.call(expr) && is.name(expr[[1L]]) && any(as.character(expr[[1L]]) == names)
}

#' A loop, because a sum of thousands of names nests deeper than R's stack
#' @noRd
signed_operands <- function(rhs) {
  operands <- list()
  while (is_call_to(rhs, c("+", "-"))) {
    operands[[length(operands) + 1L]] <- list(
      term = rhs[[length(rhs)]], adds = is_call_to(rhs, "+")
    )
    rhs <- if (length(rhs) == 3L) rhs[[2L]] else 0
  }
  rev(c(operands, list(list(term = rhs, adds = TRUE))))
}

expand_operand <- function(term, dot) {
  if (is.name(term)) {
    return(list(bare = if (identical(term, quote(.))) dot else as.character(term)))
  }
  if (identical(term, 0) || identical(term, 1)) {
    return(list())
  }
  if (!is.call(term) || (is_call_to(term, "(") && is_call_to(term[[2L]], "|"))) {
    abort("formula", "The term `", deparse1(term), "` has no meaning in a stack's formula.")
  }
  if (!is_call_to(term, c(":", "*", "^", "/", "%in%", "(", "+", "-"))) {
    return(list(derived = list(list(term))))
  }
  terms <- expand_interactions(term, dot)
  is_bare <- lengths(terms) == 1L & vapply(terms, function(term) is.name(term[[1L]]), NA)
  list(
    bare = vapply(terms[is_bare], function(t) as.character(t[[1L]]), ""), derived = terms[!is_bare]
  )
}

expand_interactions <- function(term, dot) {
  if ("." %in% all.names(term) && length(dot) > 200L) {
    abort(
      "limit", "Interactions with `.` are limited to 200 columns, and there are ", length(dot),
      ". Name the ones you want; trees and splines find interactions by themselves."
    )
  }
  columns <- list2DF(stats::setNames(rep(list(numeric()), length(dot)), dot))
  expanded <- tryCatch(
    stats::terms(eval(call("~", term), baseenv()), data = columns),
    error = function(e) {
      abort("formula", "The term `", deparse1(term), "` is not valid: ", conditionMessage(e))
    }
  )
  variables <- as.list(attr(expanded, "variables"))[-1L]
  factors <- attr(expanded, "factors")
  terms <- lapply(
    seq_along(attr(expanded, "term.labels")), function(j) variables[factors[, j] > 0L]
  )
  c(terms, lapply(variables[attr(expanded, "offset")], list))
}

term_key <- function(term) {
  paste(sorted_texts(vapply(term, deparse1, "", backtick = TRUE)), collapse = ":")
}

#' The variables that an expression reads; unlike `all.vars()`, not the `b` of `a$b` or `a::b`
#' @noRd
free_names <- function(expr) {
  if (is.name(expr)) {
    return(if (nzchar(expr)) as.character(expr) else character())
  }
  if (!(is.call(expr) || is.list(expr)) || is_call_to(expr, c("::", ":::"))) {
    return(character())
  }
  parts <- as.list(expr)
  if (is_call_to(expr, c("$", "@"))) parts <- parts[2L]
  if (is.call(expr) && is.name(parts[[1L]]) && length(parts) == length(expr)) parts <- parts[-1L]
  names <- unique(as.character(unlist(lapply(parts, free_names))))
  if (is_call_to(expr, "function")) setdiff(names, names(expr[[2L]])) else names
}

#' A formula as a plain call, without the environment that it captured
#' @noRd
bare_call <- function(formula) {
  attributes(formula) <- NULL
  formula
}

formula_env <- function(formula) {
  if (is.null(environment(formula))) globalenv() else environment(formula)
}

check_one_sided <- function(x, name = deparse(substitute(x))) {
  if (!inherits(x, "formula") || length(x) != 2L) {
    abort("argument", "`", name, "` must be a one-sided formula, such as `~ a + b`.")
  }
  x
}
