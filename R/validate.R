#' Check what R relies on in a fit that may have been saved and damaged
#'
#' C checks each member's arrays before it walks them.
#'
#' @param fit Any value.
#' @noRd
check_fit <- function(fit, name = deparse(substitute(fit))) {
  if (!inherits(fit, "stackreg") || !is.list(fit)) {
    abort("argument", "`", name, "` must be a fit from stackreg(), not ", describe_value(fit), ".")
  }
  if (!identical(fit$format, fit_format)) {
    newer <- is.numeric(fit$format) && isTRUE(fit$format > fit_format)
    abort("damaged", if (newer) {
      paste0("This fit has format ", fit$format, ", from a newer stackreg. Update the package.")
    } else {
      "The fit is damaged: it has no valid `format`."
    })
  }
  invisible(fit)
}
