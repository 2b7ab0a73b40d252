#' Check what R relies on in a fit that may have been saved and damaged
#'
#' C checks each member's arrays before it walks them.
#'
#' @param fit Any value.
#' @return The fit in the current format, which the caller must use in place of its own.
#' @noRd
check_fit <- function(fit, name = deparse(substitute(fit))) {
  if (!inherits(fit, "stackreg") || !is.list(fit)) {
    abort("argument", "`", name, "` must be a fit from stackreg(), not ", describe_value(fit), ".")
  }
  fit <- migrate(fit)
  intact(is.list(fit$blueprints) && length(fit$blueprints) > 0L, "blueprints")
  intact(is.list(fit$members) && length(fit$members) > 0L, "members")
  intact(is.list(fit$candidates) && is.character(fit$candidates$name), "candidates")
  intact(is.list(fit$response) && is_sound_family(fit$response$family), "response")
  intact(is.list(fit$cases), "cases")
  intact(is.null(fit$reach) || is_finite_doubles(fit$reach, 2L), "reach")
  owners <- fit$candidates$member
  intact(is.integer(owners) && length(owners) == length(fit$candidates$name), "candidates")
  for (m in seq_along(fit$members)) {
    member <- fit$members[[m]]
    intact(is.list(member) && identical(member$candidates, which(owners == m)), "members")
    intact(is.list(member$fits) && all(vapply(member$fits, is.list, NA)), "members")
    intact(
      is.integer(member$input) && isTRUE(member$input %in% seq_along(fit$blueprints)), "members"
    )
  }
  check_blend(fit$blend, length(owners), count_outputs(fit$response))
  fit
}

intact <- function(condition, what) {
  if (!condition) abort("damaged", "The fit is damaged: `", what, "` is not as expected.")
}

is_finite_doubles <- function(x, count = NULL) {
  is.double(x) && !is.object(x) && length(x) > 0L && all(is.finite(x), length(x) == count)
}

is_ascending_index <- function(x, highest) {
  is.integer(x) && !is.object(x) && !anyNA(x) && !is.unsorted(c(0, x, highest + 1), strictly = TRUE)
}

is_one_string <- function(x) is.character(x) && length(x) == 1L && !is.na(x)

is_small_probability <- function(x) is_finite_doubles(x, 1L) && x >= 1e-15 && x <= 0.1

check_whole_fit <- function(fit, name = deparse(substitute(fit))) {
  fit <- check_fit(fit, name)
  if (is.null(fit$held)) {
    abort("argument", "This needs the level-one data, which slim() removed. Use the whole fit.")
  }
  fit
}
