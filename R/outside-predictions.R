# What an outside learner returned, checked and laid out as a native learner's would be.

#' Check a model's predictions and lay them out as level-one columns
#'
#' @return A `double` matrix, with the attribute `ids` if there are several candidates.
#' @noRd
as_block <- function(predicted, count, response) {
  levels <- response$levels
  if (is.data.frame(predicted) || isS4(predicted)) predicted <- as.matrix(predicted)
  if (!is.numeric(predicted) && !is.logical(predicted)) {
    stop(
      "it returned ", describe_value(predicted), " instead of ",
      if (length(levels)) "probabilities" else "numbers"
    )
  }
  if (length(dim(predicted)) < 2L) {
    # A lone value's name is its row's, and could be mistaken for a class.
    is_row <- count == 1L && (length(predicted) > 1L || length(levels) > 2L)
    predicted <- if (is_row) t(predicted) else as.matrix(predicted)
  }
  if (nrow(predicted) != count || length(predicted) == 0L) {
    stop("it returned ", counted(nrow(predicted), "prediction"), " for ", counted(count, "row"))
  }
  if (!isTRUE(all(abs(predicted) <= 1e100))) stop("it returned missing or infinite predictions")
  if (length(levels)) predicted <- by_class(predicted, levels)
  candidates <- dim(predicted)[length(dim(predicted))]
  ids <- dimnames(predicted)[[length(dim(predicted))]]
  if (length(levels) <= 2L && !is.matrix(predicted)) {
    stop("it returned an array instead of a matrix")
  }
  structure(
    clamp(matrix(as.double(predicted), count), traits(response$family)$range),
    ids = if (candidates > 1L) if (is.null(ids) || anyDuplicated(ids)) seq_len(candidates) else ids
  )
}

#' @return For two classes rows x candidates; for more, rows x classes x candidates.
#' @noRd
by_class <- function(predicted, levels) {
  if (any(predicted < -1e-8 | predicted > 1 + 1e-8)) {
    stop("it returned probabilities outside 0 to 1")
  }
  predicted[] <- pmin(pmax(predicted, 0), 1)
  given <- dimnames(predicted)[[length(dim(predicted))]]
  named <- length(given) > 0L && all(given %in% levels) && !anyDuplicated(given)
  if (length(levels) <= 2L) {
    return(if (named) predicted %*% (given == levels[length(levels)]) else predicted)
  }
  if (is.matrix(predicted)) dim(predicted) <- c(nrow(predicted), 1L, ncol(predicted))
  if (!named && dim(predicted)[3L] != length(levels)) {
    stop("it did not return a column for each class")
  }
  all <- array(
    0, c(dim(predicted)[1:2], length(levels)), list(NULL, dimnames(predicted)[[2L]], NULL)
  )
  all[, , if (named) match(given, levels) else seq_along(levels)] <- predicted
  aperm(all, c(1L, 3L, 2L))
}
