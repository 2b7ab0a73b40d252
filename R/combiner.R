# A combiner says how to learn from the candidates' held-out predictions; a blend is what it
# learned.
#
# `held` is a list of `z` (n x (outputs * K), output fastest), `y` (n x outputs), `weights` (n or
# NULL), `classification`, `outputs`, `names` (K), `rows`, `fold`, `group`, `time` and `label_end`.

#' @param kind `character(1)`: gives the class `stackreg_combine_<kind>`.
#' @param ... Checked settings; plain data.
#' @noRd
new_combiner <- function(kind, ...) {
  combiner <- list(kind = kind, ...)
  class(combiner) <- c(paste0("stackreg_combine_", kind), "stackreg_combiner")
  combiner
}

is_combiner <- function(x) inherits(x, "stackreg_combiner")

#' @param combiner What the user gave; `NULL` means the default.
#' @noRd
check_combiner <- function(combiner, classification) {
  if (is.null(combiner)) {
    return(default_combiner(classification))
  }
  if (!is_combiner(combiner)) {
    abort(
      "argument", "`combiner` must be a combiner such as `combine_nnls()`, not ",
      describe_value(combiner), "."
    )
  }
  combiner
}

default_combiner <- function(classification) {
  if (classification) combine_logloss() else combine_nnls()
}

#' @export
print.stackreg_combiner <- function(x, ...) {
  cat("<stackreg combiner: ", x$kind, ">\n", sep = "")
  print_settings(unclass(x)[-1L])
  if (!is.null(x$terms)) cat("  terms: ", deparse1(x$terms$call), "\n", sep = "")
  if (!is.null(x$learner)) print(x$learner)
  invisible(x)
}

#' Learn a blend
#'
#' @param data The user's data frame cut to `held$rows`. Few combiners touch it.
#' @return The result of `new_blend()`.
#' @noRd
fit_combiner <- function(combiner, held, data) {
  if (length(combiner[["excluded"]])) {
    return(fit_without(combiner, held, data))
  }
  UseMethod("fit_combiner")
}

#' Learn a blend from some rows of `held`, which may repeat
#'
#' To least squares, rows are just weights, so they need not be copied.
#'
#' @param rows `integer`, or `NULL` for all.
#' @noRd
fit_on_rows <- function(combiner, held, rows) {
  if (!is.null(rows) && combiner$kind %in% c("nnls", "simplex")) {
    held$weights <- tabulate(rows, nrow(held$y)) * if (is.null(held$weights)) 1 else held$weights
  } else if (!is.null(rows)) {
    held <- held_rows(held, rows)
  }
  fit_combiner(combiner, held, NULL)
}

#' A combiner's `excluded` candidates get no weight, and it never sees them
#' @noRd
fit_without <- function(combiner, held, data) {
  kept <- seq_along(held$names)[-combiner$excluded]
  combiner$excluded <- NULL
  blend <- fit_combiner(combiner, held_candidates(held, kept), data)
  blend$weights <- replace(numeric(length(held$names)), kept, blend$weights)
  blend$used <- kept[blend$used]
  blend$among <- kept
  blend
}

#' The names of the data columns that a combiner needs
#' @noRd
combiner_columns <- function(combiner) UseMethod("combiner_columns")

#' @export
combiner_columns.default <- function(combiner) character()

#' @param weights `double`, one for each candidate.
#' @param words `character(1)`, the method as print names it.
#' @param kind `character(1)`, how it predicts: `"sum"` of weights times candidates; `"shares"`,
#'   the same sum made into probabilities; `"logits"`; `"gated"`; or `"learner"`.
#' @param used `integer`, the candidates that prediction needs.
#' @param ... What else that kind needs. A combiner that cross-validates itself adds its
#'   `calibration`, and perhaps held-out `fitted` values, which the fit takes over.
#' @noRd
new_blend <- function(weights, words, kind = "sum", used = which(weights != 0), ...) {
  list(weights = weights, used = used, linear = kind == "sum", words = words, kind = kind, ...)
}

#' A blend of any weights, which for classes need not give probabilities as they are
#' @noRd
weighted_blend <- function(weights, words, held) {
  new_blend(weights, words, if (held$classification) "shares" else "sum")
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

#' The nearest thing to probabilities: clipped for two classes, and rescaled for more
#' @noRd
as_probabilities <- function(values) {
  values[values < 0] <- 0
  if (ncol(values) == 1L) {
    values[values > 1] <- 1
    return(values)
  }
  values[rowSums(values) == 0, ] <- 1
  values / rowSums(values)
}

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

is_finite_doubles <- function(x, count = NULL) {
  is.double(x) && !is.object(x) && length(x) > 0L && all(is.finite(x), length(x) == count)
}

is_ascending_index <- function(x, highest) {
  is.integer(x) && !is.object(x) && !anyNA(x) && !is.unsorted(c(0, x, highest + 1), strictly = TRUE)
}

is_one_string <- function(x) is.character(x) && length(x) == 1L && !is.na(x)

is_small_probability <- function(x) is_finite_doubles(x, 1L) && x >= 1e-15 && x <= 0.1
