# Fitting one split at a time, as outside learners do, and native ones whose matrix is learned.

#' The predictions of the rows held out, in row order, averaged where a row was held out again
#' @noRd
place_by_row <- function(blocks, splits) {
  if (length(blocks) == 1L) {
    return(`attr<-`(blocks[[1L]], "ids", NULL))
  }
  times_held <- tabulate(unlist(splits$test), splits$count)
  place <- cumsum(times_held > 0L)
  z <- matrix(0, place[splits$count], ncol(blocks[[1L]]))
  for (s in seq_along(blocks)) {
    test <- splits$test[[s]]
    z[place[test], ] <- z[place[test], ] + blocks[[s]] / times_held[test]
  }
  z
}

#' A plan's matrix as one split's training rows shape it
#'
#' @return `list` of `blueprint`, `encoded`, the screened `columns`, and the `train` and `test`
#'   rows.
#' @noRd
split_input <- function(plan, s, context) {
  input <- context$inputs[[plan$input]]
  train <- training_rows(context$splits, s)
  if (s > 0L) input <- relearn_input(input, train, context)
  columns <- if (!is.null(plan$screen)) {
    screen_columns(input$encoded, context$target, train, plan$screen)
  }
  list(
    blueprint = input$blueprint, encoded = select_columns(input$encoded, columns),
    columns = columns,
    train = train, test = if (s > 0L) context$splits$test[[s]] else integer()
  )
}

#' Learn an input's terms, and then its features, from some rows
#' @noRd
relearn_input <- function(input, train, context) {
  own <- if (is.null(input$source)) input else input$source
  if (learns_from_rows(own$blueprint)) {
    own[c("blueprint", "encoded")] <- encode_for_fold(
      own$blueprint, context$table, context$rows, train
    )
  }
  if (is.null(input$source)) own else learn_features(own, context$target, context$splits, train)
}

split_seed <- function(plan, s) (plan$seed + s) %% .Machine$integer.max

#' @param sparse `logical(1)`, whether the learner takes sparse predictors.
#' @noRd
in_form_for <- function(encoded, sparse, label) {
  if (isS4(encoded$x) && !isTRUE(sparse)) {
    encoded$x <- as_dense(encoded$x, paste("The learner", quoted(label)))
  }
  encoded
}
