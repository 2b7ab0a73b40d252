# A combiner says how to learn a blend from `held`, the candidates' held-out predictions.

#' @param kind `character(1)`: gives the class `stackreg_combine_<kind>`.
#' @param ... Checked settings; plain data.
#' @noRd
new_combiner <- function(kind, ...) {
  combiner <- list(kind = kind, ...)
  class(combiner) <- c(paste0("stackreg_combine_", kind), "stackreg_combiner")
  combiner
}

# The kinds of combiner that can
#   keep_order    never fall as a candidate rises, since the weights they learn are not negative
#   weigh_copies  take a row that is drawn twice as one row of twice the weight
#   spare_unused  give the same weights without the candidates that get none
#   stand_alone   be refitted from `held` alone, quickly, and summed up by constant weights
abilities <- list(
  keep_order = c(
    "nnls", "simplex", "logloss", "deviance", "bagged", "best", "mean", "fixed", "gated", "online"
  ),
  weigh_copies = c("nnls", "simplex"),
  spare_unused = c("nnls", "simplex", "logloss", "deviance", "best"),
  stand_alone = c(
    "nnls", "simplex", "ols", "logloss", "logistic", "deviance", "bagged", "best", "mean", "fixed"
  )
)

can <- function(combiner, ability) combiner$kind %in% abilities[[ability]]

is_combiner <- function(x) inherits(x, "stackreg_combiner")

#' @param combiner What the user gave; `NULL` means the default.
#' @noRd
check_combiner <- function(combiner, family) {
  if (is.null(combiner)) {
    return(default_combiner(family))
  }
  if (!is_combiner(combiner)) {
    abort(
      "argument", "`combiner` must be a combiner such as `combine_nnls()`, not ",
      describe_value(combiner), "."
    )
  }
  combiner
}

default_combiner <- function(family) traits(family)$combiner()

#' The family's non-negative combiner, with weights that sum to one, or nearly where it takes a
#' penalty to make them
#'
#' @param anchor,least As for `combine_logloss()`.
#' @noRd
summing_to_one <- function(family, anchor, least) {
  combiner <- default_combiner(family)
  if (is.null(combiner$anchor)) {
    return(combine_simplex())
  }
  combiner[c("anchor", "least")] <- list(anchor, least)
  combiner
}

#' @export
print.stackreg_combiner <- function(x, ...) {
  cat("<stackreg combiner: ", x$kind, ">\n", sep = "")
  print_settings(unclass(x)[-1L])
  if (!is.null(x$terms)) cat("  terms: ", deparse1(x$terms$call), "\n", sep = "")
  if (!is.null(x$learner)) print(x$learner)
  invisible(x)
}

#' Learn a blend
#'
#' @param data The user's data frame cut to `held$rows`. Few combiners touch it.
#' @return The result of `new_blend()`; `NULL` if all fixed weights are `excluded`.
#' @noRd
fit_combiner <- function(combiner, held, data) {
  if (length(combiner[["excluded"]])) {
    return(fit_without(combiner, held, data))
  }
  if (!is.null(traits(held$family)$by_output)) {
    return(fit_by_output(combiner, held))
  }
  UseMethod("fit_combiner")
}

#' Learn a blend from some rows of `held`, which may repeat
#'
#' To least squares, rows are just weights, so they need not be copied.
#'
#' @param rows `integer`, or `NULL` for all.
#' @noRd
fit_on_rows <- function(combiner, held, rows) {
  if (!is.null(rows) && can(combiner, "weigh_copies")) {
    held$weights <- tabulate(rows, nrow(held$y)) * if (is.null(held$weights)) 1 else held$weights
  } else if (!is.null(rows)) {
    held <- held_rows(held, rows)
  }
  fit_combiner(combiner, held, NULL)
}

#' A combiner's `excluded` candidates get no weight, and it never sees them
#' @noRd
fit_without <- function(combiner, held, data) {
  kept <- seq_along(held$names)[-combiner$excluded]
  combiner$excluded <- NULL
  if (combiner$kind == "fixed") {
    return(fixed_without(combiner, held, kept))
  }
  blend <- fit_combiner(combiner, held_candidates(held, kept), data)
  blend$weights <- replace(numeric(length(held$names)), kept, blend$weights)
  blend$used <- kept[blend$used]
  blend$among <- kept
  blend
}

#' The names of the data columns that a combiner needs
#' @noRd
combiner_columns <- function(combiner) UseMethod("combiner_columns")

#' @export
combiner_columns.default <- function(combiner) character()
