#' Weights that learn from one outcome at a time
#'
#' Starts from equal weights. After each outcome, it moves weight to the forecasters that would have
#' done better than the combination did. The weights are never negative and sum to one. Nothing
#' needs tuning, and no model of the data is assumed: in the long run the combination loses no more
#' than the best fixed average, and it follows a change in who is best.
#'
#' In [stack_predictions()] every row gets its own weights, from the first row on, and
#' [update()][update.stackreg_predictions] adds rows. Weight is shared among the forecasters that
#' are present, and one that is absent neither gains nor loses. An outcome counts once it has
#' matured (see `label_end` and `horizon` there), against the forecast that was made at the time. A
#' case weight multiplies the row's loss, which is that of the family.
#'
#' In [stackreg()] the rule needs [folds_time()]. It runs through the held-out rows in order of
#' time, and the stack predicts with the weights that it ends on.
#'
#' @param rule `character(1)`. `"mlpol"` gives weight in proportion to a forecaster's regret, and
#'   none to those that are behind. `"boa"` gives weights that are exponential in it. Each has its
#'   own learning rate for each forecaster. Under squared error they agree with the opera package.
#' @return A combiner.
#' @references Gaillard, P., Stoltz, G. and van Erven, T. (2014). A second-order bound with excess
#'   losses. *Conference on Learning Theory*, 176-196.
#'
#'   Wintenberger, O. (2017). Optimal learning with Bernstein online aggregation. *Machine
#'   Learning*, 106, 119-141.
#' @family combiners
#' @examples
#' set.seed(1)
#' y <- rnorm(400)
#' noise <- rep(c(0.3, 2), each = 200)
#' z <- cbind(early = y + rnorm(400, sd = noise), late = y + rnorm(400, sd = rev(noise)))
#' fit <- stack_predictions(z, y, combine_online())
#' summary(fit)
#' plot(fit)
#' @export
combine_online <- function(rule = c("mlpol", "boa")) {
  new_combiner("online", rule = check_choice(rule, names(online_rules)))
}

# In the order of `sr_online_rule`.
online_rules <- c(mlpol = "MLpol", boa = "BOA")

is_online <- function(combiner) combiner$kind == "online"

#' @export
fit_combiner.stackreg_combine_online <- function(combiner, held, data) {
  if (is.null(held$time)) {
    abort(
      "folds", "`combine_online()` learns in order of time, so it needs `folds = folds_time()`. ",
      "For forecasts that already exist, use stack_predictions()."
    )
  }
  run <- run_online(combiner, held, seq_along(held$time), NULL)
  blend <- online_blend(combiner, run$recent)
  blend$honest <- run$predicted
  blend
}

#' @param held Rows with times: those of `recent`, then the `fresh` ones.
#' @param recent `NULL`, or an earlier result's.
#' @return `list` of matrices of the `weights` and `predicted` values of `held`, of which only the
#'   fresh rows count; and `recent`: the rule's `state`, the rows that it has yet to learn from as
#'   `held`, and what was `predicted` for them.
#' @noRd
run_online <- function(combiner, held, fresh, recent) {
  state <- if (is.null(recent)) numeric(2L * length(held$names) + 2L) else recent$state
  run <- weigh_online(combiner, held, timeline(held, fresh), state, recent$predicted)
  # C gives NaN to a row without forecasts.
  if (anyNA(run$predicted)) run[1:2] <- lapply(run[1:2], function(x) replace(x, is.na(x), NA))
  pending <- pending_rows(held)
  run$recent <- list(
    state = run$state, held = held_rows(held, pending),
    predicted = take_rows(run$predicted, pending)
  )
  run
}

#' @param predicted The combined forecasts of the first rows, or `NULL`.
#' @noRd
weigh_online <- function(combiner, held, timeline, state, predicted) {
  all <- array(NA_real_, dim(held$y))
  all[seq_len(NROW(predicted)), ] <- predicted
  .Call(
    C_weigh_online, match(combiner$rule, names(online_rules)) - 1L, held,
    variance_powers(held$family), timeline, state, all
  )
}

#' Weigh new forecasts, once every pending outcome has matured
#'
#' @return `list` of the `weights` and `predicted` values of the rows of `z`.
#' @noRd
weigh_new_online <- function(combiner, recent, z) {
  held <- recent$held
  matured <- matured_rows(held)
  new <- nrow(held$z) + seq_len(nrow(z))
  held$z <- rbind(held$z, z)
  held$y <- rbind(held$y, matrix(0, nrow(z), held$outputs))
  if (!is.null(held$weights)) held$weights[new] <- 0
  steps <- list(row = new, matured = matured, end = rep(length(matured), nrow(z)))
  run <- weigh_online(combiner, held, steps, recent$state, recent$predicted)
  lapply(run[c("weights", "predicted")], take_rows, new)
}

#' The latest weights, with every forecaster present
#' @noRd
online_blend <- function(combiner, recent) {
  weights <- weigh_new_online(combiner, recent, matrix(0, 1L, ncol(recent$held$z)))$weights
  weighted_blend(drop(weights), paste("online, by", online_rules[[combiner$rule]]), recent$held)
}
