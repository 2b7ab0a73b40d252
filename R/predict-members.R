# The members' predictions for new rows.

#' @param weights `double`, one for each candidate; those that are not zero are wanted.
#' @param summed `logical(1)`: a column for each member's weighted sum, or for each candidate.
#' @param rows `integer` rows of the table, or `NULL` for all.
#' @noRd
predict_members <- function(fit, table, weights, summed, threads, rows = NULL) {
  members <- fit$members[unique(fit$candidates$member[weights != 0])]
  fits <- unlist(lapply(members, member_fits), recursive = FALSE)
  inputs <- each_warning_once(encode_for_fits(fit, fits, table, rows))
  if (length(members) == 0L) {
    return(matrix(0, if (is.null(rows)) table$rows else length(rows), 0L))
  }
  outputs <- count_outputs(fit$response)
  own <- learner_response(fit$response)
  native <- function(at, summed) {
    .Call(
      C_predict_members, fits[at], inputs[at], weights, summed, own$family, count_outputs(own),
      usable_threads(threads)
    )
  }
  delayedAssign("x", baseline_rows(fit, table, rows))
  alone <- function(at) {
    one <- fits[[at]]
    wanted <- which(weights[one$candidates] != 0)
    z <- if (is_outside(one)) {
      z <- predict_outside(one, inputs[[at]], table, rows, own)
      z[, candidate_columns(wanted, count_outputs(own)), drop = FALSE]
    } else {
      native(at, FALSE)
    }
    z <- restore_baseline(z, one$baseline, x, fit$response)
    if (summed) weighted_sum(z, weights[one$candidates[wanted]], outputs) else z
  }
  in_r <- vapply(fits, function(one) is_outside(one) || !is.null(one$baseline), NA)
  z <- if (any(in_r)) {
    predict_one <- function(at) if (in_r[at]) alone(at) else native(at, summed)
    do.call(cbind, lapply(seq_along(fits), predict_one))
  } else {
    native(seq_along(fits), summed)
  }
  if (length(fits) == length(members)) {
    return(z)
  }
  wanted <- vapply(members, function(member) sum(weights[member$candidates] != 0), 0L)
  mean_of_fits(z, members, outputs * if (summed) pmin(wanted, 1L) else wanted)
}

#' @return `list` of a member's fits, each with the member's own elements.
#' @noRd
member_fits <- function(member) {
  intact(length(member$fits) > 0L, "members")
  lapply(member$fits, c, member[c("label", "engine", "input", "sparse", "candidates")])
}

#' Every member's blueprint is replayed, so that what new data must hold does not vary with the
#' weights
#'
#' @param fits `list` of elements of `member_fits()`.
#' @noRd
encode_for_fits <- function(stack, fits, table, rows) {
  in_use <- stack$blueprints[unique(vapply(stack$members, `[[`, 0L, "input"))]
  own <- lapply(fits, function(fit) {
    if (is.null(fit$blueprint)) stack$blueprints[[fit$input]] else fit$blueprint
  })
  blueprints <- lapply(c(own, in_use), with_whole_orders, stack$monotone)
  encoded <- encode_tables(blueprints, table, rows)[seq_along(fits)]
  Map(function(fit, blueprint, encoded) {
    directions <- column_directions(stack$monotone, blueprint, fit$columns)
    chosen <- with_ordered_codes(select_columns(encoded, fit$columns), directions)
    in_form_for(chosen, fit$sparse, fit$label)
  }, fits, own, encoded)
}

#' @param z Matrix with a block of columns for each fit of each member.
#' @param widths `integer`, the columns in a block, for each member.
#' @noRd
mean_of_fits <- function(z, members, widths) {
  counts <- lengths(lapply(members, `[[`, "fits"))
  owner <- rep(seq_along(members), widths * counts)
  do.call(cbind, lapply(seq_along(members), function(m) {
    means <- .rowMeans(z[, owner == m], as.double(nrow(z)) * widths[m], counts[m])
    matrix(means, nrow(z), widths[m])
  }))
}
