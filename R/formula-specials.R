# Calls that other packages read as instructions. Evaluated as terms, they would become predictors.

special_remedies <- local({
  remedy <- function(names, text) stats::setNames(rep(text, length(names)), names)
  c(
    remedy(
      c("cluster", "Error", "frailty", paste0("frailty.", c("gamma", "gaussian", "t")), "random"),
      "To keep a group's rows together, use `folds = folds_cv(group = ~id)`."
    ),
    remedy(
      c("strata", "strat"),
      "Use the column itself as a predictor, or balance the folds with folds_cv(strata = ~g)."
    ),
    remedy(
      c("s", "te", "ti", "t2", "lo", "pspline", "ridge", "tt"),
      "Use the column itself, and leave curves and penalties to the learners."
    ),
    remedy(c("|", "||"), "Add predictors with `+`, or write I(a | b) for a logical or."),
    offset = "Write offset() as a term of its own, without a package's name."
  )
})

#' A function of the user's own may have any name
#'
#' @param variables `list` of the expressions in a formula's terms.
#' @param env The formula's `environment`.
#' @noRd
check_no_specials <- function(variables, env) {
  for (variable in Filter(is.call, variables)) {
    head <- variable[[1L]]
    name <- term_label(if (is_call_to(head, c("::", ":::"))) head[[3L]] else head)
    if (!name %in% names(special_remedies)) next
    fun <- if (is.name(head)) get0(name, env, "function")
    if (is.null(fun) || is.primitive(fun) || isNamespace(environment(fun))) {
      abort(
        "formula", "The term `", deparse1(variable), "` has no meaning in a stack's formula. ",
        special_remedies[[name]]
      )
    }
  }
}
