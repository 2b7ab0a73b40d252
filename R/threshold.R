#' Choose a threshold from the costs of mistakes
#'
#' Finds the probability above which predicting the second of two classes would have cost least on
#' the held-out rows, with their case weights. Give it to [predict.stackreg()] as `threshold`.
#'
#' The *positive* class is the response's **second level**, whose probability `predict()` gives:
#' `TRUE`, 1, or the later in `levels()`. Only the ratio of the costs matters. These say the same,
#' for the levels `"repaid"` and `"default"`:
#'
#' | `cost` | Meaning |
#' |---|---|
#' | `c(repaid = 1, default = 10)` | the cost of misjudging a row that truly has that level |
#' | `c(false_positive = 1, false_negative = 10)` | the same, in any order; `fp` and `fn` do too |
#' | `c(1, 10)` | a false positive, then a false negative |
#' | `10` | a false negative costs as much as ten false positives |
#'
#' Naming the levels is safest, since it does not depend on their order.
#'
#' With perfectly calibrated probabilities the best threshold is the cost of a false positive over
#' the sum of the two. Of the thresholds that did equally well, the result is the nearest to that.
#' It is noisy when a class has few rows, and its cost on these same rows is a little optimistic.
#'
#' @param fit A fit of two classes that has not been slimmed, or the result of [assess()],
#'   [cross_fit()] or [stack_predictions()].
#' @param cost `numeric`, one or two positive numbers; see Details.
#' @return `double(1)`, from 0 to 1.
#' @examplesIf requireNamespace("MASS", quietly = TRUE)
#' fit <- stackreg(type ~ ., MASS::Pima.tr, list(learn_ridge(), learn_tree(1:4)))
#' threshold <- choose_threshold(fit, c(No = 1, Yes = 4))
#' table(MASS::Pima.te$type, predict(fit, MASS::Pima.te, type = "class", threshold = threshold))
#' @export
choose_threshold <- function(fit, cost = 1) {
  fit <- check_result(fit)
  if (length(fit$response$levels) != 2L) {
    abort("argument", "A threshold needs two classes, which ", quoted(fit$response$name), " lacks.")
  }
  cost <- check_cost(cost, fit$response$levels)
  scored <- score_held_out(fit)
  events <- scored$weights * scored$y[, 1L]
  others <- scored$weights - events
  if (sum(events) == 0 || sum(others) == 0) {
    abort("data", "A threshold needs held-out rows of both classes.")
  }
  curve <- roc_curve(scored$predicted[, 1L], events, others)
  costs <- cost[1L] * sum(others) * curve$x + cost[2L] * sum(events) * (1 - curve$y)
  values <- rev(curve$at[-1L])
  calibrated <- cost[1L] / sum(cost)
  thresholds <- c(calibrated, (c(0, values) + c(values, 1)) / 2)
  costs <- rev(costs)[1L + findInterval(thresholds, values)]
  cheapest <- thresholds[costs <= min(costs) * (1 + 1e-10)]
  cheapest[which.min(abs(cheapest - calibrated))]
}

#' @param levels `character(2)`.
#' @return `double(2)`: the costs of a false positive and of a false negative.
#' @noRd
check_cost <- function(cost, levels) {
  if (is.list(cost)) cost <- unlist(cost)
  if (!is.numeric(cost) || !length(cost) %in% 1:2 || !all(is.finite(cost) & cost > 0)) {
    abort("argument", "`cost` must be one or two positive numbers, not ", describe_value(cost), ".")
  }
  if (is.null(names(cost))) {
    return(utils::tail(c(1, cost), 2L))
  }
  mistakes <- c("falsepositive", "falsenegative", "fp", "fn")
  by_mistake <- 2L - match(gsub("[_. -]|s$", "", tolower(names(cost))), mistakes) %% 2L
  by_level <- match_text(names(cost), levels)
  at <- if (anyNA(by_level)) by_mistake else by_level
  if (anyNA(at) || anyDuplicated(at)) {
    abort(
      "argument", "`cost` must be named by the classes ", quoted(levels, "\""),
      ", or `false_positive` and `false_negative`, not ", quoted(names(cost), "\""), "."
    )
  }
  replace(c(1, 1), at, cost)
}
