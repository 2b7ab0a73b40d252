# The loss is squared error, or log loss for classes with probabilities kept above 1e-6.

#' @param held Level-one data: `z`, `y`, `weights` and `classification`.
#' @return `double`, each candidate's weighted mean loss.
#' @noRd
candidate_losses <- function(held) {
  total <- if (is.null(held$weights)) nrow(held$y) else sum(held$weights)
  .Call(C_losses, held$z, held, FALSE) / total
}

#' @param predicted,y `double` matrices, rows x outputs.
#' @return `double`, each row's loss.
#' @noRd
row_losses <- function(predicted, y, classification) {
  .Call(
    C_losses, as.matrix(predicted), list(y = as.matrix(y), classification = classification), TRUE
  )
}

loss_name <- function(classification) if (classification) "log loss" else "mean squared error"
