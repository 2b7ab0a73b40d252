# Fitting the members. Learners that read the same matrix form a batch, and the C driver fits all of
# a batch's folds in one call. Where the matrix itself is learned (screening, terms such as poly()),
# it is called once for each fold instead.

#' @param main The `blueprint` and `encoded` rows of the stack's formula.
#' @param taken `character`, labels already in use.
#' @return `list` of `members`, their `candidates`, the level-one matrix `z` over all rows, and the
#'   `blueprints` of learners with their own terms.
#' @noRd
fit_members <- function(learners, problem, target, main, splits, threads, taken = character()) {
  learners <- as_library(learners, data_shape(main$encoded, target, splits), taken)
  inputs <- list(main)
  seeds <- draw_seeds(length(learners))
  plans <- vector("list", length(learners))
  for (i in seq_along(learners)) {
    learner <- learners[[i]]
    earlier <- Position(function(other) identical(other$terms, learner$terms), learners[seq_len(i - 1L)])
    if (!is.null(learner$terms) && is.na(earlier)) {
      inputs <- c(inputs, list(own_input(learner$terms, problem, splits$pool)))
    }
    input <- if (is.null(learner$terms)) 1L else if (is.na(earlier)) length(inputs) else plans[[earlier]]$input
    plan <- plan_learner(learner, data_shape(inputs[[input]]$encoded, target, splits, learner$screen))
    plans[[i]] <- c(plan, list(label = learner$label, seed = seeds[i], input = input, screen = learner$screen))
  }
  check_level_one_size(plans, target, splits)
  context <- list(
    table = problem$table, rows = problem[["rows"]], target = target, inputs = inputs, splits = splits,
    threads = threads
  )
  batches <- batch_plans(plans, inputs)
  results <- lapply(batches, function(batch) fit_batch(plans[batch], context))
  c(collect_members(plans, batches, results, ncol(target$y)), list(blueprints = lapply(inputs[-1L], `[[`, "blueprint")))
}

draw_seeds <- function(count) floor(stats::runif(count) * .Machine$integer.max)

own_input <- function(terms, problem, pool) {
  spec <- parse_problem_terms(problem, terms[[2L]])
  table <- problem$table
  learn_input(spec, table, problem[["rows"]], environment(terms), pool)
}

check_level_one_size <- function(plans, target, splits) {
  rows <- max(nrow(target$y), sum(as.double(lengths(splits$test))))
  columns <- sum(vapply(plans, function(plan) as.double(plan$candidates), 0)) * ncol(target$y)
  check_memory(
    8 * rows * columns,
    sprintf("The level-one matrix of %.0f rows and %.0f columns", rows, columns),
    "Use fewer candidates or repeats."
  )
}

#' @return `list` of `integer` vectors: the plans in each batch.
#' @noRd
batch_plans <- function(plans, inputs) {
  keys <- vapply(plans, function(plan) {
    paste(plan$input, plan$screen, plan$sparse && isS4(inputs[[plan$input]]$encoded$x))
  }, "")
  lapply(unique(keys), function(key) which(keys == key))
}

#' @return `list` of `z`, the refitted `models`, the `candidates` that each path reached, the
#'   `planned` numbers by which `z` is laid out, and the screened `columns`.
#' @noRd
fit_batch <- function(plans, context) {
  first <- plans[[1L]]
  input <- context$inputs[[first$input]]
  splits <- context$splits
  if (is.null(first$screen) && !learns_from_rows(input$blueprint) && !isFALSE(splits$refit)) {
    return(run_driver(plans, input$encoded, splits, context))
  }
  z <- NULL
  times_held <- tabulate(unlist(splits$test), nrow(context$target$y))
  # The last fold is the largest under time. It decides where paths end, if it has the rows to.
  for (s in rev(seq_along(splits$test))) {
    test <- splits$test[[s]]
    if (!is.null(z) || length(test) < 200L) plans <- lapply(plans, replace, "patience", 0L)
    result <- fit_on_rows(plans, training_rows(splits, s), test, s, context)
    plans <- Map(replace, plans, "candidates", result$candidates)
    block <- reached_columns(result, ncol(context$target$y))
    if (is.null(z)) z <- matrix(ifelse(times_held > 0L, 0, NA_real_), length(times_held), ncol(block))
    z[test, ] <- z[test, ] + block / times_held[test]
  }
  if (!isFALSE(splits$refit)) {
    result <- fit_on_rows(lapply(plans, replace, "patience", 0L), splits$pool, integer(), 0L, context)
  }
  replace(result, c("z", "planned"), list(z, result$candidates))
}

training_rows <- function(splits, s) {
  if (is.null(splits$train)) splits$pool[!splits$pool %in% splits$test[[s]]] else splits$train[[s]]
}

#' One fit of a batch, with its matrix learned from `train`
#'
#' @param split `integer(1)`, which varies the seeds; 0 for the refit.
#' @noRd
fit_on_rows <- function(plans, train, test, split, context) {
  first <- plans[[1L]]
  input <- context$inputs[[first$input]]
  if (learns_from_rows(input$blueprint) && split > 0L) {
    input <- encode_for_fold(input$blueprint, context$table, context$rows, train)
  }
  columns <- if (!is.null(first$screen)) {
    screen_columns(input$encoded, context$target, train, first$screen)
  }
  plans <- lapply(plans, function(plan) replace(plan, "seed", (plan$seed + split) %% .Machine$integer.max))
  splits <- list(pool = train, test = list(), refit_test = test)
  c(run_driver(plans, select_columns(input$encoded, columns), splits, context), list(columns = columns))
}

run_driver <- function(plans, encoded, splits, context) {
  encoded <- in_form_for(encoded, plans[[1L]]$sparse, plans[[1L]]$label)
  result <- .Call(C_fit_plans, encoded, context$target, splits, plans, context$threads, context$progress)
  result$planned <- vapply(plans, `[[`, 0L, "candidates")
  result
}

#' @param sparse `logical(1)`, whether the learner takes sparse predictors.
#' @noRd
in_form_for <- function(encoded, sparse, label) {
  if (isS4(encoded$x) && !isTRUE(sparse)) {
    encoded$x <- as_dense(encoded$x, paste("The learner", quoted(label)))
  }
  encoded
}

#' A batch's level-one matrix without the columns past the end of each path
#' @noRd
reached_columns <- function(result, outputs) {
  if (all(result$candidates == result$planned)) {
    return(result$z)
  }
  reached <- sequence(result$candidates, cumsum(result$planned) - result$planned + 1L)
  result$z[, candidate_columns(reached, outputs), drop = FALSE]
}

#' Put the batches' members and columns back in the order of the learners
#' @noRd
collect_members <- function(plans, batches, results, outputs) {
  order <- unlist(batches)
  counts <- integer(length(plans))
  counts[order] <- unlist(lapply(results, `[[`, "candidates"))
  firsts <- cumsum(counts) - counts + 1L
  members <- vector("list", length(plans))
  for (b in seq_along(batches)) {
    for (k in seq_along(batches[[b]])) {
      i <- batches[[b]][k]
      members[[i]] <- list(
        label = plans[[i]]$label, engine = plans[[i]]$engine, model = results[[b]]$models[[k]],
        input = plans[[i]]$input, columns = results[[b]]$columns, sparse = plans[[i]]$sparse,
        candidates = seq.int(firsts[i], length.out = counts[i])
      )
    }
  }
  blocks <- lapply(results, reached_columns, outputs)
  z <- if (length(blocks) == 1L) blocks[[1L]] else do.call(cbind, blocks)
  if (is.unsorted(order)) {
    z <- z[, candidate_columns(order(sequence(counts[order], firsts[order])), outputs), drop = FALSE]
  }
  named <- Map(function(plan, count) name_candidates(plan$label, plan, count), plans, counts)
  candidates <- list(
    name = unlist(lapply(named, `[[`, "name")), words = unlist(lapply(named, `[[`, "words")),
    member = rep(seq_along(plans), counts)
  )
  list(members = members, candidates = candidates, z = z)
}

#' Add fitted members to a fit, whose weights are then to be learned
#'
#' @param fitted The result of `fit_members()`.
#' @noRd
with_members <- function(fit, fitted, target) {
  before <- length(fit$candidates$name)
  members <- lapply(fitted$members, function(member) {
    member$candidates <- member$candidates + before
    if (member$input > 1L) member$input <- member$input - 1L + length(fit$blueprints)
    member
  })
  added <- fitted$candidates
  names <- c(fit$candidates$name, added$name)
  fit$candidates <- list(
    name = if (anyDuplicated(names)) make.unique(names) else names,
    words = c(fit$candidates$words, added$words),
    member = c(fit$candidates$member, added$member + length(fit$members))
  )
  fit$members <- c(fit$members, members)
  fit$blueprints <- c(fit$blueprints, fitted$blueprints)
  with_level_one(fit, if (before > 0L) cbind(all_level_one(fit), fitted$z) else fitted$z, target)
}

#' Store level-one data as `held`, the rows that a combiner learns from, and `weightless`, the rest
#' @noRd
with_level_one <- function(fit, z, target) {
  splits <- fit$folds
  fold <- first_fold(splits, nrow(z))
  counts <- fold > 0L
  if (!is.null(target$weights)) {
    weightless <- which(counts & target$weights == 0)
    fit$weightless <- list(rows = weightless, z = z[weightless, , drop = FALSE])
    counts[weightless] <- FALSE
  }
  if (!any(counts)) abort("folds", "No row with a positive weight is held out, so no weights can be learned.")
  rows <- if (!all(counts)) which(counts)
  fit$held <- list(
    z = take_rows(z, rows), y = take_rows(target$y, rows), weights = take_rows(target$weights, rows),
    classification = target$classification, outputs = ncol(target$y), names = fit$candidates$name,
    rows = if (is.null(rows)) seq_along(fold) else rows, fold = take_rows(fold, rows),
    group = take_rows(splits$group, rows), time = take_rows(splits$time, rows),
    label_end = take_rows(splits$label_end, rows)
  )
  fit
}

#' For each row the first split that holds it out, or 0
#' @noRd
first_fold <- function(splits, count) {
  fold <- integer(count)
  fold[rev(unlist(splits$test))] <- rev(rep(seq_along(splits$test), lengths(splits$test)))
  fold
}

#' The level-one matrix over all of a fit's rows
#' @noRd
all_level_one <- function(fit) {
  z <- spread_rows(fit$held$z, fit)
  if (length(fit$weightless$rows)) z[fit$weightless$rows, ] <- fit$weightless$z
  z
}

#' From values on the held rows to values on all of a fit's rows
#' @noRd
spread_rows <- function(values, fit) {
  if (nrow(values) == fit$cases$count) {
    return(values)
  }
  all <- matrix(NA_real_, fit$cases$count, ncol(values))
  all[fit$held$rows, ] <- values
  all
}
