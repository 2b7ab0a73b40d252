# Native learners' level-one data. Learners that read the same matrix form a batch, and one run of
# the C driver fits all of a batch's folds. Where the matrix itself is learned (screening, terms
# such as poly()), each fold is a run of its own. Runs go to C in waves, which share the threads.

#' @return `list` of batches, each a `list` of plans.
#' @noRd
as_batches <- function(plans, context) {
  if (length(plans) == 1L) {
    return(list(plans))
  }
  keys <- vapply(plans, function(plan) {
    paste(plan$input, plan$screen, plan$sparse && isS4(context$inputs[[plan$input]]$encoded$x))
  }, "")
  lapply(unique(keys), function(key) plans[keys == key])
}

#' @return `list` of tasks for the workers: a batch's `plans`, and the `share` of the folds to fit,
#'   as which of how many.
#' @noRd
native_tasks <- function(plans, context, workers) {
  shared <- vapply(plans, can_share_folds, NA, context)
  most <- min(workers, length(context$splits$test) + 1L)
  c(
    do.call(c, lapply(as_batches(plans[shared], context), batch_tasks, most)),
    do.call(c, lapply(plans[!shared], function(plan) batch_tasks(list(plan), 1L)))
  )
}

batch_tasks <- function(plans, shares) {
  lapply(seq_len(shares), function(share) list(plans = plans, share = c(share, shares), seed = 0))
}

fits_in_one_run <- function(plan, context) {
  is.null(plan$screen) && !isFALSE(context$splits$refit) &&
    !learns_from_rows(context$inputs[[plan$input]]$blueprint)
}

#' Early stopping and leave-one-out need all folds in one place, and a mean over repeats must be
#' summed in one order
#' @noRd
can_share_folds <- function(plan, context) {
  test <- context$splits$test
  fits_in_one_run(plan, context) && plan$patience == 0L && any(lengths(test) > 1L) &&
    !anyDuplicated(unlist(test))
}

#' Each share holds zeros for the others' folds, and the first has the refit
#' @noRd
join_shares <- function(blocks) {
  replace(blocks[[1L]], "z", list(Reduce(`+`, lapply(blocks, `[[`, "z"))))
}

#' @return `list` with a block, as for `fit_plans()`, for each batch.
#' @noRd
fit_batches <- function(batches, context, share = NULL) {
  whole <- vapply(batches, function(plans) fits_in_one_run(plans[[1L]], context), NA)
  runs <- lapply(batches[whole], whole_run, context, share)
  if (all(whole)) {
    return(run_driver(runs, context))
  }
  fit_in_waves(batches[!whole], runs, context)
}

whole_run <- function(plans, context, share) {
  splits <- context$splits
  splits$share <- share
  new_run(plans, context$inputs[[plans[[1L]]$input]]$encoded, splits)
}

#' @param s `integer(1)`, a split, or 0 for the refit.
#' @param may_stop `logical(1)`, whether this split's loss may end the paths.
#' @noRd
split_run <- function(plans, s, may_stop, context) {
  input <- split_input(plans[[1L]], s, context)
  plans <- lapply(plans, function(plan) {
    replace(plan, c("seed", "patience"), list(split_seed(plan, s), plan$patience * may_stop))
  })
  splits <- list(pool = input$train, test = list(), refit_test = input$test)
  new_run(plans, input$encoded, splits, input$columns)
}

new_run <- function(plans, encoded, splits, columns = NULL) {
  encoded <- in_form_for(encoded, plans[[1L]]$sparse, plans[[1L]]$label)
  list(plans = plans, encoded = encoded, splits = splits, columns = columns)
}

# A wave holds a matrix for each of its runs, so it takes only as many as have about so many cells.
wave_cells <- 2^22

#' Fit batches split by split
#'
#' @param others `list` of runs that join the first wave.
#' @return `list` of the blocks of `others`, then those of `batches`.
#' @noRd
fit_in_waves <- function(batches, others, context) {
  do.call(c, lapply(seq_along(batches), function(b) {
    in_progress((b - 1:0) / length(batches), fit_waves(batches[[b]], if (b == 1L) others, context))
  }))
}

#' The last split is the largest under time. If it has the rows to, it goes first and decides where
#' paths end.
#' @noRd
fit_waves <- function(plans, others, context) {
  splits <- context$splits
  last <- length(splits$test)
  fits <- c(rev(seq_len(last)), if (!isFALSE(splits$refit)) 0L)
  decides <- length(splits$test[[last]]) >= 200L && any(vapply(plans, `[[`, 0L, "patience") > 0L)
  wave <- ceiling((seq_along(fits) - decides) / runs_per_wave(plans[[1L]], context))
  blocks <- NULL
  z <- vector("list", last)
  for (at in split(seq_along(fits), wave)) {
    runs <- lapply(fits[at], function(s) split_run(plans, s, decides && s == last, context))
    part <- c(at[1L] - 1, max(at)) / length(fits)
    done <- in_progress(part, run_driver(c(others, runs), context))
    blocks <- c(blocks, done[seq_along(others)])
    done <- utils::tail(done, length(at))
    others <- NULL
    block <- done[[length(done)]]
    plans <- Map(replace, plans, "candidates", block$candidates)
    z[fits[at]] <- lapply(done[fits[at] > 0L], `[[`, "z")
  }
  c(blocks, list(replace(block, "z", list(place_by_row(z, splits)))))
}

runs_per_wave <- function(plan, context) {
  size <- dim(context$inputs[[plan$input]]$encoded$x)
  columns <- if (is.null(plan$screen)) size[2L] else screened_count(plan$screen, size[2L])
  min(max(wave_cells %/% size[1L] %/% columns, 1), 32)
}

#' @param runs `list` of results of `new_run()`.
#' @return `list` of their blocks.
#' @noRd
run_driver <- function(runs, context) {
  threads <- usable_threads(context$threads)
  blocks <- .Call(C_fit_runs, runs, context$target, threads, progress_callback())
  for (r in seq_along(runs)) {
    plans <- blocks[[r]]$plans <- runs[[r]]$plans
    blocks[[r]]$columns <- runs[[r]]$columns
    planned <- vapply(plans, `[[`, 0L, "candidates")
    if (any(blocks[[r]]$candidates < planned)) {
      reached <- sequence(blocks[[r]]$candidates, cumsum(planned) - planned + 1L)
      columns <- candidate_columns(reached, ncol(context$target$y))
      blocks[[r]]$z <- blocks[[r]]$z[, columns, drop = FALSE]
    }
  }
  blocks
}
