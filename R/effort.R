# What the default library brings with it: its folds, its combiner and its reach.

efforts <- c("standard", "quick", "best")

#' @param learners As the user gave them.
#' @noRd
has_default_library <- function(learners) {
  inherits(learners, "stackreg_default") ||
    (is.list(learners) && !is.object(learners) && any(vapply(learners, has_default_library, NA)))
}

#' More rows say as much in fewer folds, and leave the time to the learners
#'
#' @param scheme The result of `resolve_folds()`; only one that the user left open is changed.
#' @noRd
with_default_folds <- function(scheme, rows, effort) {
  if (isTRUE(scheme$settings$automatic) && scheme$kind == "cv") {
    ends <- by_effort(list(effort = effort), c(5, 4), c(10, 5), c(10, 8))
    k <- ends[1L] + diff(ends) * glide(rows, 400, 1500)
    scheme$settings[["k"]] <- as.integer(round(k + (4 - k) * glide(rows, 3e4, 2e5)))
  }
  waiting_for_seasons(scheme)
}

#' The lowest and highest value that the default stack may predict, at offset zero
#'
#' Each member is bounded in its own way. This is the guarantee that does not depend on them.
#' @noRd
stack_reach <- function(target, splits) {
  if (traits(target$family)$is_probability || !is.null(splits$time)) {
    return(NULL)
  }
  ends <- range(working_data(target)$y[splits$pool, ])
  ends + c(-1, 1) * diff(ends) / 2
}

within_reach <- function(values, fit) if (is.null(fit$reach)) values else clamp(values, fit$reach)
