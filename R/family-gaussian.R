# Squared error. Its offset is taken from the response once, so learners and combiners see none.

gaussian_traits <- list(
  loss_name = "mean squared error", linear_name = "Linear", is_quadratic = TRUE,
  is_probability = FALSE, range = c(-Inf, Inf), link = identity,
  read = function(outcome, response) read_numbers(outcome, response),
  impossible = function(outcome, family, weights) unless_numbers(outcome, NULL),
  with_offset = function(means, offset) means + offset,
  absorb_offset = function(y, weights, offset, family) list(y - offset, weights),
  variance_powers = function(family) c(0, 0), is_count = function(family) FALSE,
  combiner = function() combine_nnls(), sum_kind = "sum",
  as_stats = function(family) stats::gaussian()
)
