# Workflows as learners.

#' hardhat looks for a formula's functions among the attached packages, which differ from process to
#' process. So `ns(x)` becomes `splines::ns(x)`.
#' @noRd
with_qualified_formula <- function(workflow) {
  formula <- workflow$pre$actions$formula$formula
  if (!is.null(formula)) {
    workflow$pre$actions$formula$formula <- qualified(formula, formula_env(formula))
  }
  workflow
}

qualified <- function(expr, env) {
  for (i in which(vapply(as.list(expr), is.call, NA))) expr[[i]] <- qualified(expr[[i]], env)
  name <- expr[[1L]]
  fun <- if (is.name(name)) get0(as.character(name), env, "function")
  if (typeof(fun) == "closure" && isNamespace(environment(fun))) {
    package <- environmentName(environment(fun))
    # terms() knows stats' offset() by its bare name.
    if (!package %in% c("base", "stats") && as.character(name) %in% getNamespaceExports(package)) {
      expr[[1L]] <- call("::", as.name(package), name)
    }
  }
  expr
}

fit_workflow <- function(workflow, data, weights) {
  frame <- data$x
  if (!is.null(weights)) {
    if (inherits(workflows::extract_preprocessor(workflow), "recipe")) {
      stop("a recipe cannot be given the stack's case weights")
    }
    frame$.weights <- weights
    workflow <- do.call(workflows::add_case_weights, list(workflow, quote(.weights)))
  }
  raw <- replace(frame, names(data$response_inputs), data$response_inputs)
  makes_response <- length(data$response_inputs) > 0L && tryCatch(
    has_outcome(workflows::.fit_pre(workflow, raw), data$y),
    error = function(e) {
      cause_of(e)
      FALSE
    }
  )
  frame[[data$response]] <- data$y
  fitted <- parsnip::fit(workflow, if (makes_response) raw else frame)
  if (!has_outcome(fitted, data$y)) {
    stop("its outcome is not the stack's response, so it would predict on another scale")
  }
  fitted
}

#' Whether a prepared workflow's model is given values of `y`. A recipe may drop or repeat rows.
#' @noRd
has_outcome <- function(workflow, y) {
  outcomes <- workflows::extract_mold(workflow)$outcomes
  formula <- workflow$fit$actions$model$formula
  values <- outcomes[[1L]]
  if (!is.null(formula)) values <- eval(formula[[2L]], outcomes, formula_env(formula))
  if (is.factor(y)) {
    return(is.factor(values) && all(values %in% y))
  }
  tolerance <- 1e-10 * max(abs(y))
  below <- findInterval(values - tolerance, sort(y), left.open = TRUE)
  isTRUE(all(findInterval(values + tolerance, sort(y)) > below))
}
