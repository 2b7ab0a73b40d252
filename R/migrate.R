# Saved objects of earlier formats, brought up to date. The objects are fits, the results of
# `stack_predictions()` and `assess()`, and trees from `as_tree()`. Whatever else holds a fit passes
# it to `check_fit()` before reading it.

fit_format <- 2L

#' @param x A saved object.
#' @return `x` in the current format.
#' @noRd
migrate <- function(x) {
  # Format 1 numbered only fits.
  format <- if (is.null(x[["format"]]) && !inherits(x, "stackreg")) 1L else x[["format"]]
  if (identical(format, fit_format)) {
    return(x)
  }
  intact(is.integer(format) && isTRUE(format >= 1L), "format")
  if (format > fit_format) {
    abort("damaged", "This fit has format ", format, ", from a newer stackreg. Update the package.")
  }
  for (step in list(from_format_1)[format:(fit_format - 1L)]) x <- step(x)
  if (is.list(x[["blend"]]) && is.list(x$blend[["model"]])) x$blend$model <- migrate(x$blend$model)
  x$format <- fit_format
  x
}

#' A member had one `model` and its `columns`, and a response was numbers or classes
#' @noRd
from_format_1 <- function(x) {
  with_fits <- function(member) {
    intact(is.list(member), "members")
    fit <- new_member_fit(member[["model"]], member[["columns"]])
    if (identical(member[["engine"]], "net") && is.list(fit$model)) {
      fit$model <- net_from_format_1(fit$model, length(member[["candidates"]]))
    }
    outside <- if (is.list(fit$model)) fit$model[["fitted"]]
    if (inherits(outside, c("stackreg_model_sl", "stackreg_model_parsnip"))) {
      fit$model$fitted[c("by_class", "family")] <- list(!is.null(levels), x$response$family)
    }
    member[c("model", "columns")] <- NULL
    c(member, list(fits = if (is.null(fit$model)) list() else list(fit)))
  }
  intact(is.list(x[["response"]]), "response")
  levels <- x$response[["levels"]]
  x$response$family <- if (is.null(levels)) new_family("gaussian") else family_of_classes(levels)
  for (part in intersect(c("held", "all"), names(x))) {
    if (is.list(x[[part]])) x[[part]]$family <- x$response$family
  }
  if (inherits(x, "stackreg_tree")) x$router$response <- list(family = new_family("gaussian"))
  if (inherits(x, "stackreg") && is.list(x[["held"]])) {
    x$blend$loss <- stack_loss(x[["fitted"]], x$held)
    if (isTRUE(x$blend[["kind"]] %in% c("gated", "learner"))) x$honest <- x$fitted
  }
  if (inherits(x, "stackreg")) x$members <- lapply(x$members, with_fits)
  if (inherits(x, "stackreg_tree")) x$router$members <- lapply(x$router$members, with_fits)
  x
}
