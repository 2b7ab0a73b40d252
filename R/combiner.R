# A combiner says how to learn from the candidates' held-out predictions; a blend is what it learned.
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
  invisible(x)
}

#' Learn a blend
#'
#' @param data The user's data frame cut to `held$rows`. Few combiners touch it.
#' @return The result of `new_blend()`.
#' @noRd
fit_combiner <- function(combiner, held, data) UseMethod("fit_combiner")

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
#' @param ... What else that kind needs.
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
    logits = .Call(C_add_logits, z, blend$weights[blend$used], blend$intercepts, blend$least)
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

#' The columns of `z` that belong to some candidates
#' @noRd
candidate_columns <- function(candidates, outputs) {
  rep((candidates - 1L) * outputs, each = outputs) + seq_len(outputs)
}

#' Case weights that sum to one
#' @noRd
row_shares <- function(held) {
  weights <- if (is.null(held$weights)) rep(1, nrow(held$y)) else held$weights / max(held$weights)
  weights / sum(weights)
}
