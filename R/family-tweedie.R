# Counts and amounts under a log link: Poisson, gamma and the Tweedie powers between them.

tweedie_traits <- list(
  loss_name = "mean deviance", linear_name = "Log-linear", is_quadratic = FALSE,
  is_probability = FALSE, range = c(0, Inf), link = log,
  read = function(outcome, response) read_numbers(outcome, response),
  impossible = function(outcome, family, weights) {
    unless_numbers(outcome, impossible_amounts(outcome, family, weights))
  },
  with_offset = function(means, offset) means * exp(offset),
  absorb_offset = function(y, weights, offset, family) {
    list(y * exp(-offset), weights * exp(offset * (2 - family$power)))
  },
  variance_powers = function(family) c(family$power, 0),
  is_count = function(family) family$name == "poisson",
  combiner = function() combine_deviance(), sum_kind = "sum",
  as_stats = function(family) stats_tweedie(family)
)

impossible_amounts <- function(y, family, weights) {
  if (family$power == 2) {
    list(rows = which(y <= 0), needs = "numbers above zero; family_tweedie() allows zeros")
  } else if (family$name == "poisson" && is.null(weights) && !is_whole(y) && min(y) >= 0) {
    list(
      rows = which.max(abs(y - round(y))),
      needs = "counts, or rates with their exposure as `weights`; quasipoisson() takes any amounts"
    )
  } else {
    list(rows = which(y < 0), needs = "numbers from zero up")
  }
}

#' Working data holds rates, whose Poisson likelihood `glm()` would warn about
#' @noRd
stats_tweedie <- function(family) {
  power <- family$power
  if (power == 2) {
    return(stats::Gamma("log"))
  }
  told <- stats::quasipoisson()
  told$family <- if (power == 1) "poisson" else "Tweedie"
  told$power <- power
  if (power > 1) {
    told$variance <- as.function(c(alist(mu = ), bquote(mu^.(power))), baseenv())
    deviance <- bquote(2 * wt * (
      (y^.(2 - power) - y * mu^.(1 - power)) / .(1 - power) -
        (y^.(2 - power) - mu^.(2 - power)) / .(2 - power)
    ))
    told$dev.resids <- as.function(c(alist(y = , mu = , wt = ), deviance), baseenv())
  }
  told
}
