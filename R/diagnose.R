#' What theory says about a stack
#'
#' For a numeric response and constant weights, [summary.stackreg()] reports two results of Breiman
#' (1996), computed from the held-out predictions with their case weights.
#'
#' @section Whether mixing can help:
#' Let \eqn{R_{ij}} be the mean product of the residuals of candidates \eqn{i} and \eqn{j}, and
#' \eqn{k} the best candidate. Among non-negative weights that sum to one, \eqn{k} alone is optimal
#' exactly when \eqn{R_{kk} \le R_{ik}} for all \eqn{i}. In other words, candidate \eqn{i} helps
#' when the correlation of its residuals with those of \eqn{k} is below the ratio of their root mean
#' squared errors, \eqn{\sigma_k / \sigma_i}. The correlation is not centred, unlike [cor()].
#'
#' @section The sum of the weights:
#' Let \eqn{s} be the sum, \eqn{v} the stack's predictions and \eqn{v^* = v / s}. Then
#' \deqn{\frac{|y| - |y - v|}{|y| + |y - v^*|} \le s \le \frac{|y| + |y - v|}{|y| - |y - v^*|},}
#' where the upper bound exists only if \eqn{|y - v^*| < |y|}. So weights that predict well nearly
#' sum to one without being made to.
#'
#' @section The `theory` element of a summary:
#' * `best`: the name of the best candidate.
#' * `can_improve`: whether some mixture has a lower held-out error.
#' * `helpful`: a data frame of the candidates that break the condition, with their `name`,
#'   `correlation` and `error_ratio`; the one that helps most comes first.
#' * `sum`, `lower`, `upper`: the sum of the weights and its bounds, which are `NA` unless the sum
#'   is positive.
#'
#' @references Breiman, L. (1996) Stacked regressions. *Machine Learning* 24, 49-64.
#'   \doi{10.1007/BF00117832}
#' @examples
#' theory <- summary(stackreg(mpg ~ ., mtcars, learners = list(learn_tree(), learn_ridge())))$theory
#' theory
#' head(theory$helpful)
#' @name stackreg-theory
NULL

#' @return A `stackreg_theory`, or `NULL` unless the blend is a weighted sum of numbers.
#' @noRd
diagnose_stack <- function(held, blend) {
  if (!blend$linear || !traits(held$family)$is_quadratic) {
    return(NULL)
  }
  bounds <- bound_sum(sum(blend$weights), blend_values(blend, held), held$y, row_shares(held))
  if (!is.null(blend$among)) held <- held_candidates(held, blend$among)
  structure(c(find_helpful(held), bounds), class = "stackreg_theory")
}

find_helpful <- function(held) {
  losses <- candidate_losses(held)
  best <- which.min(losses)
  weighted <- row_shares(held) * (held$y[, 1L] - held$z[, best])
  # R_kk - R_ik, from the candidates' difference, which is exactly zero for a duplicate.
  leader <- held$z[, best]
  gain <- vapply(seq_along(losses), function(i) sum(weighted * (held$z[, i] - leader)), 0)
  errors <- sqrt(losses)
  helpful <- which(gain > 1e-12 * errors[best] * errors)
  distance <- losses[helpful] - losses[best] + 2 * gain[helpful]
  helpful <- helpful[order(-gain[helpful] / sqrt(pmax(distance, gain[helpful])))]
  list(
    best = held$names[best], can_improve = length(helpful) > 0L,
    helpful = data.frame(
      name = held$names[helpful],
      correlation = (losses[best] - gain[helpful]) / (errors[best] * errors[helpful]),
      error_ratio = errors[best] / errors[helpful]
    )
  )
}

bound_sum <- function(total, stacked, y, shares) {
  norm_of <- function(values) sqrt(sum(shares * values^2))
  size <- norm_of(y)
  if (total <= 0 || size == 0) {
    return(list(sum = total, lower = NA_real_, upper = NA_real_))
  }
  error <- norm_of(y - stacked)
  rescaled_error <- norm_of(y - stacked / total)
  list(
    sum = total, lower = max(size - error, 0) / (size + rescaled_error),
    upper = if (rescaled_error < size) (size + error) / (size - rescaled_error) else Inf
  )
}

#' @export
format.stackreg_theory <- function(x, ...) {
  figure <- function(value) formatC(value, 3L, format = "f")
  mixing <- if (x$can_improve) {
    paste0(
      "A mixture beats the best single candidate, ", quoted(x$best), ", on the level-one data. ",
      "Residuals differ enough from its own for ", counted(nrow(x$helpful), "candidate"), ": ",
      quoted(x$helpful$name), "."
    )
  } else {
    paste0(
      "No mixture with weights that sum to one beats the best single candidate, ", quoted(x$best),
      "."
    )
  }
  bounds <- if (is.finite(x$upper)) {
    paste("; the stack's error bounds the sum from", figure(x$lower), "to", figure(x$upper))
  } else if (!is.na(x$lower)) {
    paste("; the stack's error bounds the sum only from below, by", figure(x$lower))
  }
  strwrap(c(mixing, paste0("The weights sum to ", figure(x$sum), bounds, ".")), exdent = 2L)
}

#' @export
print.stackreg_theory <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
}
