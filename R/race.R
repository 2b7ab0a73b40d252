# An early end for learners that will get no weight. The pilots of all batches fit the same split,
# so their held-out rows can be stacked before the other splits are fitted.

#' @param pilots `list` of the pilots' blocks.
#' @return `integer`, the places of the optional plans that are not worth their other splits.
#' @noRd
outrun_places <- function(pilots, context) {
  plans <- do.call(c, lapply(pilots, `[[`, "plans"))
  optional <- vapply(plans, `[[`, NA, "optional")
  if (!any(optional)) {
    return(integer())
  }
  rows <- context$splits$test[[length(context$splits$test)]]
  owner <- rep(seq_along(plans), unlist(lapply(pilots, `[[`, "candidates")))
  z <- do.call(cbind, lapply(pilots, `[[`, "z"))
  held <- new_held(z, held_rows(context$target, rows), as.character(seq_along(owner)))
  # A few events cannot tell learners apart.
  if (effective_rows(held) < 50) {
    return(integer())
  }
  blend <- fit_combiner(default_combiner(held$family), held, NULL)
  is_behind <- candidate_losses(held) > 1.05 * stack_loss(blend_values(blend, held), held)
  is_outrun <- tapply(is_behind & blend$weights == 0, owner, all)
  places(list(plans = plans))[optional & is_outrun]
}

#' @param x A task, or a pilot's block.
#' @noRd
without_places <- function(x, outrun, outputs) {
  kept <- !places(x) %in% outrun
  if (!is.null(x$z)) {
    x$z <- x$z[, candidate_columns(which(rep(kept, x$candidates)), outputs), drop = FALSE]
    x[c("candidates", "fits")] <- list(x$candidates[kept], x$fits[kept])
  }
  x$plans <- x$plans[kept]
  x
}
