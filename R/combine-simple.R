#' Select or average candidates
#'
#' * `combine_best()` gives all the weight to the candidate with the lowest held-out loss (squared
#'   error, or log loss for classes): model selection by cross-validation. A tie goes to the first.
#' * `combine_mean()` gives equal weights to all candidates, or to those with the lowest losses.
#' * `combine_fixed()` uses the weights it is given, and learns nothing.
#'
#' The three equal mixtures that Breiman (1996) compares with stacking are `combine_mean(top = 5)`,
#' `combine_mean(top = 10)` and `combine_mean(within = c(0.2, 0.4))`.
#'
#' For classes the weights apply to the probabilities. If fixed weights are negative or do not sum
#' to one, the sums are made into probabilities as in [combine_nnls()].
#'
#' @param top `integer(1)` or `NULL`: average at most this many candidates, the best ones.
#' @param within `numeric` or `NULL`: average the candidates whose loss is at most
#'   `best + within * (last - best)`, where `best` is the lowest loss and `last` is that of the last
#'   candidate, the fullest model of a path of subsets or subtrees. Of several values, the first
#'   that admits `at_least` candidates is used, or else the last.
#' @param at_least `integer(1)`; see `within`.
#' @param weights `numeric`: one weight for each candidate, in order; or weights named after some of
#'   the candidates, the rest getting zero.
#' @inherit combine_nnls return
#' @family combiners
#' @examples
#' fit <- stackreg(mpg ~ ., mtcars, learn_subsets(), combiner = combine_best())
#' coef(fit)
#' coef(recombine(fit, combine_mean(top = 5)))
#' coef(recombine(fit, combine_fixed(c(subsets_2 = 0.6, subsets_3 = 0.4))))
#' @export
combine_best <- function() new_combiner("best")

#' @rdname combine_best
#' @export
combine_mean <- function(top = NULL, within = NULL, at_least = 4L) {
  new_combiner(
    "mean",
    top = if (!is.null(top)) check_count(top),
    within = if (!is.null(within)) check_numbers(within, 0), at_least = check_count(at_least)
  )
}

#' @rdname combine_best
#' @export
combine_fixed <- function(weights) {
  if (missing(weights)) abort("argument", "`combine_fixed()` needs `weights`.")
  labels <- names(weights)
  if (anyNA(labels) || !all(nzchar(labels)) || anyDuplicated(labels)) {
    abort("argument", "`weights` must have no names, or a different name for each weight.")
  }
  new_combiner("fixed", weights = check_numbers(weights), names = labels)
}

#' @export
fit_combiner.stackreg_combine_best <- function(combiner, held, data) {
  equal_blend(choose_by_loss(combiner, candidate_losses(held)), "the best candidate", held)
}

#' @export
fit_combiner.stackreg_combine_mean <- function(combiner, held, data) {
  if (learns_nothing(combiner)) {
    return(equal_blend(seq_along(held$names), "the plain average", held))
  }
  chosen <- choose_by_loss(combiner, candidate_losses(held))
  equal_blend(chosen, paste("the average of the best", length(chosen)), held)
}

learns_nothing <- function(combiner) {
  combiner$kind %in% c("fixed", "mean") && is.null(combiner$top) && is.null(combiner$within)
}

#' The candidates that `combine_best()` or `combine_mean()` averages
#'
#' @param losses `double`, in any unit.
#' @noRd
choose_by_loss <- function(combiner, losses) {
  if (combiner$kind == "best") {
    return(which.min(losses))
  }
  chosen <- seq_along(losses)
  for (share in combiner$within) {
    above_best <- losses - min(losses)
    chosen <- which(above_best <= share * above_best[length(losses)])
    if (length(chosen) >= combiner$at_least) break
  }
  if (!is.null(combiner$top) && length(chosen) > combiner$top) {
    chosen <- order(losses, method = "radix")[seq_len(combiner$top)]
  }
  chosen
}

#' @export
fit_combiner.stackreg_combine_fixed <- function(combiner, held, data) {
  weights <- combiner$weights
  if (!is.null(combiner$names)) {
    weights <- replace(
      numeric(length(held$names)), match_candidates(combiner$names, held$names), weights
    )
  } else if (length(weights) != length(held$names)) {
    abort(
      "argument", "`combine_fixed()` has ", counted(length(weights), "weight"), " for ",
      counted(length(held$names), "candidate"), "; give one for each, or name them."
    )
  }
  weighted_blend(weights, "fixed weights", held)
}

#' The weights of those that are `kept` grow to the same sum
#' @noRd
fixed_without <- function(combiner, held, kept) {
  all <- fit_combiner(combiner, held, NULL)$weights
  weights <- replace(all, -kept, 0)
  if (any(weights != all)) weights <- weights * sum(all) / sum(weights)
  if (all(is.finite(weights))) weighted_blend(weights, "fixed weights", held)
}

equal_blend <- function(chosen, words, held) {
  weighted_blend(replace(numeric(length(held$names)), chosen, 1 / length(chosen)), words, held)
}

#' @param wanted,available `character`, names of candidates.
#' @return `integer`, the places of `wanted`.
#' @noRd
match_candidates <- function(wanted, available) {
  found <- match(wanted, available)
  if (anyNA(found)) {
    abort(
      "argument", "No candidate is called ", quoted(wanted[is.na(found)]), "; the candidates are ",
      quoted(available), "."
    )
  }
  found
}
