#' Keep only what prediction needs
#'
#' Drops the level-one data, the folds and the members without weight. The result predicts exactly
#' as before, intervals included, and still has `coef()`, `print()` and `summary()`. What needs the
#' dropped parts, such as [level_one()] or [recombine()], is an error.
#'
#' @param fit A `stackreg` fit.
#' @return A smaller `stackreg` fit.
#' @examples
#' fit <- stackreg(mpg ~ ., mtcars, learners = list(learn_tree(), learn_ridge()))
#' c(object.size(fit), object.size(slim(fit)))
#' @export
slim <- function(fit) {
  fit <- check_fit(fit)
  if (is.null(fit$held)) {
    return(fit)
  }
  fit$scores <- stack_scores(fit)
  fit$calibration <- own_calibration(fit)
  fit$spread <- slim_spread(fit)
  needed <- c(fit$blend$used, spread_candidates(fit))
  for (m in setdiff(seq_along(fit$members), fit$candidates$member[needed])) {
    fit$members[[m]]$fits <- list()
  }
  fit[c("held", "fitted", "honest", "weightless")] <- NULL
  fit$folds <- unclass(fit$folds)["words"]
  fit$cases[c("rows", "names", "y", "weights", "offset", "follow_up", "na_action")] <- NULL
  fit
}
