# A blend is what a combiner learned: how to turn candidates' predictions into the stack's.

#' @param weights `double`, one for each candidate.
#' @param words `character(1)`, the method as print names it.
#' @param kind `character(1)`, how it predicts: `"sum"` of weights times candidates; `"shares"`,
#'   the same sum made into probabilities; `"logits"`; `"gated"`; or `"learner"`.
#' @param used `integer`, the candidates that prediction needs.
#' @param ... What else that kind needs. A combiner that cross-validates itself adds its
#'   `honest` values, which the fit takes over.
#' @noRd
new_blend <- function(weights, words, kind = "sum", used = which(weights != 0), ...) {
  list(weights = weights, used = used, linear = kind == "sum", words = words, kind = kind, ...)
}

reweighted <- function(blend, weights) {
  blend$weights <- weights
  blend$used <- which(weights != 0)
  blend
}

#' A blend of any weights, which for classes need not give probabilities as they are
#' @noRd
weighted_blend <- function(weights, words, held) {
  new_blend(weights, words, traits(held$family)$sum_kind)
}

#' @param z Matrix of the predictions of the candidates in `blend$used`, output fastest.
#' @param data The data frame of the same rows. Few blends touch it.
#' @return A matrix of rows x outputs.
#' @noRd
predict_blend <- function(blend, z, outputs, data) {
  switch(blend$kind,
    sum = weighted_sum(z, blend$weights[blend$used], outputs),
    shares = as_probabilities(weighted_sum(z, blend$weights[blend$used], outputs)),
    logits = .Call(C_add_logits, z, blend$weights[blend$used], blend$intercepts, blend$least),
    gated = predict_gated(blend, z, outputs, data),
    learner = predict_meta_model(blend, z, outputs)
  )
}

#' A row's value does not depend on the rows that come with it, as it could through BLAS
#' @noRd
weighted_sum <- function(z, weights, outputs) .Call(C_weighted_sum, z, weights, as.integer(outputs))

#' Refuse a saved blend that `predict_blend()` could not follow
#'
#' @param candidates `integer(1)`, how many the fit has.
#' @param outputs `integer(1)`, values per prediction, or `NULL` not to check them.
#' @noRd
check_blend <- function(blend, candidates, outputs = NULL) {
  sound <- is.list(blend) && is_finite_doubles(blend[["weights"]], candidates) &&
    is_ascending_index(blend[["used"]], candidates) && is_one_string(blend[["words"]]) &&
    is_one_string(blend[["kind"]]) && identical(blend[["linear"]], blend[["kind"]] == "sum")
  if (!sound || !has_sound_parts(blend, outputs)) {
    abort("damaged", "The fit is damaged: its `blend` is not valid.")
  }
  invisible(blend)
}

has_sound_parts <- function(blend, outputs) {
  switch(blend$kind,
    sum = ,
    shares = sum(blend$weights != 0) == sum(blend$weights[blend$used] != 0),
    logits = is_finite_doubles(blend$intercepts, outputs) && is_small_probability(blend$least),
    gated = is_sound_gate(blend),
    learner = is_sound_meta_model(blend),
    FALSE
  )
}

#' A blend's predictions for the rows of `held`
#' @noRd
blend_values <- function(blend, held, data = NULL) {
  if (blend$linear) {
    return(weighted_sum(held$z, blend$weights, held$outputs))
  }
  predict_blend(blend, candidate_values(held, blend$used), held$outputs, data)
}
