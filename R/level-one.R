# Native learners' level-one data. Learners that read the same matrix form a batch, and the C driver
# fits all of a batch's folds in one call. Where the matrix itself is learned (screening, terms such
# as poly()), it is called once for each fold instead.

#' @param workers `integer(1)`, 0 if there is no future plan.
#' @return `list` of tasks: `plans`, and perhaps the `share` of the folds to fit, as which of how
#'   many.
#' @noRd
native_tasks <- function(plans, context, workers) {
  keys <- vapply(plans, function(plan) {
    stays_sparse <- plan$sparse && isS4(context$inputs[[plan$input]]$encoded$x)
    alone <- workers > 0L && !can_share_folds(plan, context)
    paste(plan$input, plan$screen, stays_sparse, if (alone) plan$place)
  }, "")
  do.call(c, lapply(unique(keys), function(key) {
    batch <- plans[keys == key]
    shares <- if (workers > 1L && can_share_folds(batch[[1L]], context)) {
      min(workers, length(context$splits$test) + 1L)
    } else {
      1L
    }
    lapply(seq_len(shares), function(share) list(plans = batch, share = c(share, shares), seed = 0))
  }))
}

fits_in_one_call <- function(plan, context) {
  is.null(plan$screen) && !isFALSE(context$splits$refit) &&
    !learns_from_rows(context$inputs[[plan$input]]$blueprint)
}

#' Early stopping and leave-one-out need all folds in one place, and a mean over repeats must be
#' summed in one order
#' @noRd
can_share_folds <- function(plan, context) {
  test <- context$splits$test
  fits_in_one_call(plan, context) && plan$patience == 0L && any(lengths(test) > 1L) &&
    !anyDuplicated(unlist(test))
}

#' Each share holds zeros for the others' folds, and the first has the refit
#' @noRd
join_shares <- function(blocks) {
  replace(blocks[[1L]], "z", list(Reduce(`+`, lapply(blocks, `[[`, "z"))))
}

#' @return A block, as for `fit_plans()`.
#' @noRd
fit_batch <- function(plans, context, share) {
  splits <- context$splits
  if (fits_in_one_call(plans[[1L]], context)) {
    splits$share <- share
    return(run_driver(plans, context$inputs[[plans[[1L]]$input]]$encoded, splits, context))
  }
  count <- length(splits$test)
  blocks <- vector("list", count)
  # The last fold is the largest under time. It decides where paths end, if it has the rows to.
  for (s in rev(seq_len(count))) {
    if (s < count || length(splits$test[[s]]) < 200L) {
      plans <- lapply(plans, replace, "patience", 0L)
    }
    block <- in_progress((count - s + 0:1) / (count + 1L), fit_on_split(plans, s, context))
    plans <- Map(replace, plans, "candidates", block$candidates)
    blocks[[s]] <- block$z
  }
  if (!isFALSE(splits$refit)) {
    plans <- lapply(plans, replace, "patience", 0L)
    block <- in_progress(c(count / (count + 1L), 1), fit_on_split(plans, 0L, context))
  }
  replace(block, "z", list(place_by_row(blocks, splits)))
}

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
  if (learns_from_rows(input$blueprint) && s > 0L) {
    input <- encode_for_fold(input$blueprint, context$table, context$rows, train)
  }
  columns <- if (!is.null(plan$screen)) {
    screen_columns(input$encoded, context$target, train, plan$screen)
  }
  list(
    blueprint = input$blueprint, encoded = select_columns(input$encoded, columns),
    columns = columns,
    train = train, test = if (s > 0L) context$splits$test[[s]] else integer()
  )
}

split_seed <- function(plan, s) (plan$seed + s) %% .Machine$integer.max

fit_on_split <- function(plans, s, context) {
  input <- split_input(plans[[1L]], s, context)
  plans <- lapply(plans, function(plan) replace(plan, "seed", split_seed(plan, s)))
  splits <- list(pool = input$train, test = list(), refit_test = input$test)
  c(run_driver(plans, input$encoded, splits, context), list(columns = input$columns))
}

run_driver <- function(plans, encoded, splits, context) {
  encoded <- in_form_for(encoded, plans[[1L]]$sparse, plans[[1L]]$label)
  threads <- usable_threads(context$threads)
  block <- .Call(C_fit_plans, encoded, context$target, splits, plans, threads, progress_callback())
  planned <- vapply(plans, `[[`, 0L, "candidates")
  if (any(block$candidates < planned)) {
    reached <- sequence(block$candidates, cumsum(planned) - planned + 1L)
    block$z <- block$z[, candidate_columns(reached, ncol(context$target$y)), drop = FALSE]
  }
  block$plans <- plans
  block
}

#' @param sparse `logical(1)`, whether the learner takes sparse predictors.
#' @noRd
in_form_for <- function(encoded, sparse, label) {
  if (isS4(encoded$x) && !isTRUE(sparse)) {
    encoded$x <- as_dense(encoded$x, paste("The learner", quoted(label)))
  }
  encoded
}
