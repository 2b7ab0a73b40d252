# The family's loss: squared error, log loss or deviance.

#' @param held Level-one data.
#' @return `double`, each candidate's weighted mean loss.
#' @noRd
candidate_losses <- function(held) {
  total <- if (is.null(held$weights)) nrow(held$y) else sum(held$weights)
  held <- by_output(held)
  .Call(C_losses, held$z, held, FALSE) / total
}

#' @param predicted `double` matrix of means at offset zero, laid out as `held$z`.
#' @param held Level-one data or a target, on the same rows.
#' @return `double`, each row's unweighted loss, for each candidate.
#' @noRd
row_losses <- function(predicted, held) {
  held[c("z", "weights")] <- list(as.matrix(predicted), NULL)
  long <- by_output(held)
  losses <- .Call(C_losses, long$z, long, TRUE)
  if (identical(long$family, held$family)) {
    return(losses)
  }
  rows <- nrow(held$y)
  before <- rep(seq_len(ncol(long$z)) - 1L, each = length(long$source)) * rows
  group_sums(losses, long$source + before, rows * ncol(long$z))
}

#' The mean loss of a stack's values, on the rows that have one
#' @noRd
stack_loss <- function(values, held) {
  held$z <- values
  candidate_losses(if (anyNA(values)) held_rows(held, which(!is.na(values[, 1L]))) else held)
}
