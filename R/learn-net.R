#' A small neural network
#'
#' One hidden layer of sigmoid-weighted linear units, `z / (1 + exp(-z))`, trained on squared error
#' or log loss by Adamax on small random batches. Each checkpoint is a candidate, and averages the
#' parameters over the later half of the steps since the one before.
#'
#' Inputs are prepared as for [learn_kernel()] and held within six standard deviations; a numeric
#' response is standardised. The network works in single precision. Results depend on the seed.
#'
#' @param hidden `integer(1)`, the hidden units, up to 1,024. Multiples of 16 waste no time.
#' @param epochs `numeric`, the passes over the training rows at each checkpoint; fractions are
#'   allowed. `NULL` gives seven checkpoints, which end at 150 passes for small data, and at 4 for a
#'   million rows or 5,000 columns.
#' @param decay `numeric(1)`, the penalty on half the sum of the squared parameters, against the sum
#'   of the rows' half squared errors or log losses.
#' @param rate `numeric(1)`, about the most that a step changes a parameter. Past 50 inputs it is
#'   lowered in proportion.
#' @param patience `integer(1)`: training stops after this many checkpoints in a row that fail to
#'   lower the level-one loss; 0 never stops early.
#' @return A learner for [stackreg()].
#' @family learners
#' @examplesIf requireNamespace("MASS", quietly = TRUE)
#' stackreg(medv ~ . - black, MASS::Boston, learners = learn_net(epochs = c(10, 30)))
#' @export
learn_net <- function(hidden = 32, epochs = NULL, decay = 0.1, rate = 0.02, patience = 2) {
  new_learner("net", list(
    hidden = check_count(hidden, 1, 1024),
    epochs = if (!is.null(epochs)) ascending(check_numbers(epochs, 1e-3, 1e6)),
    decay = check_number(decay, 0, 1e6), rate = check_number(rate, 1e-6, 1),
    patience = check_count(patience, 0)
  ))
}

#' @export
plan_learner.stackreg_net <- function(learner, shape) {
  settings <- learner$settings
  if (is.null(settings$epochs)) {
    last <- min(150, 2e4 / shape$columns, 4000 / sqrt(shape$rows))
    settings$epochs <- signif(max(last, 2) / 2^(6:0), 2L)
  }
  epochs <- settings$epochs
  new_plan(
    "net",
    settings = settings, ids = epochs,
    words = paste(epochs, ifelse(epochs == 1, "epoch", "epochs")),
    cost = 8e-11 * shape$rows * max(epochs) * settings$hidden * (shape$width + 15),
    patience = settings$patience
  )
}
