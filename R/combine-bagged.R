#' Weights as cautious as the information demands
#'
#' The combiner of [default_learners()]. Exact weights follow the luck of a few held-out rows when
#' there are few rows, few events or a heavy tail. These are non-negative, sum to about one, and
#' are steadied in two ways.
#'
#' * **Bagging.** They are the average over up to 20 fits, each with random weights on the rows (or
#'   groups) and a random half of the candidates. Each minimises the family's loss, or for classes
#'   the Brier score. The draws are fixed, so the user's seed plays no part. Level-one data of more
#'   than about 150,000 cells is fitted once, whole, and for classes by [combine_logloss()].
#' * **Shrinking.** They are then moved toward the library's forest and its mean, if it has them. The
#'   share moved falls with the evidence that the stack is better: its relative gain in loss, times
#'   the effective number of rows. That number is small if a few rows, such as rare events or
#'   extreme responses, hold most of the loss.
#'
#' @inherit combine_nnls return
#' @family combiners
#' @examples
#' fit <- stackreg(mpg ~ ., mtcars, list(learn_mean(), learn_ridge()), combiner = combine_bagged())
#' coef(fit)
#' @export
combine_bagged <- function() new_combiner("bagged")

#' @export
fit_combiner.stackreg_combine_bagged <- function(combiner, held, data) {
  blend <- with_seed(1L, bagged_blend(held))
  for (engine in intersect(names(shrinking_pulls), held$engines)) {
    steady <- (held$engines == engine) / sum(held$engines == engine)
    pull <- shrinking_pulls[[engine]]
    share <- pull / (pull + evidence(blend, reweighted(blend, steady), held))
    blend <- reweighted(blend, (1 - share) * blend$weights + share * steady)
  }
  # A member that prediction must evaluate has to earn it.
  kept <- blend$weights * (blend$weights >= 0.002)
  blend$words <- "non-negative, bagged and shrunk"
  reweighted(blend, kept * sum(blend$weights) / sum(kept))
}

# The evidence at which a steady learner gets half of the weight.
shrinking_pulls <- c(forest = 1, mean = 0.5)

bagged_blend <- function(held) {
  inner <- summing_to_one(held$family, 16, NULL)
  resamples <- min(20, 1e6 %/% length(held$z))
  if (resamples < 6) {
    return(fit_combiner(inner, held, NULL))
  }
  # A mean of probabilities, unlike one of logits, cannot be dragged to 0 by one candidate.
  if (traits(held$family)$is_probability) inner <- combine_simplex()
  count <- length(held$names)
  unit <- if (is.null(held$group)) seq_len(nrow(held$y)) else as_ids(held$group)
  held$cases <- effective_count(row_shares(held))
  weights <- numeric(count)
  for (resample in seq_len(resamples)) {
    drawn <- union(which(held$engines == "mean"), sample.int(count, ceiling(count / 2)))
    sample <- held_candidates(held, drawn)
    sample$weights <- row_shares(held) * stats::rexp(max(unit))[unit]
    blend <- fit_combiner(inner, sample, NULL)
    weights[drawn] <- weights[drawn] + blend$weights / resamples
  }
  reweighted(blend, weights)
}

#' How surely a blend beats a steadier one
#' @noRd
evidence <- function(blend, steady, held) {
  losses <- stack_loss(cbind(blend_values(blend, held), blend_values(steady, held)), held)
  if (losses[2L] <= losses[1L]) {
    return(0)
  }
  rows <- effective_rows(held)
  if (!traits(held$family)$is_probability) {
    return((losses[2L] / losses[1L] - 1) * rows)
  }
  # Luck can separate a handful of events, so even a loss of zero proves little.
  (1 - losses[1L] / losses[2L]) * rows^2 / (rows + 5)
}

#' How many rows, or groups, hold the response's variance
#' @noRd
effective_rows <- function(held) {
  held <- working_data(held)
  shares <- row_shares(held)
  squares <- shares * rowSums(sweep(held$y, 2L, colSums(shares * held$y))^2)
  effective_count(if (is.null(held$group)) squares else rowsum(squares, held$group))
}

#' Kish's number of equal parts that would hold a total as evenly as these do
#' @noRd
effective_count <- function(parts) if (any(parts > 0)) 1 / sum((parts / sum(parts))^2) else 0
