#' A parsnip model or a workflow as a learner
#'
#' A model is given complete columns with factors, as by `learn_custom(factors = TRUE)`. A workflow
#' is given the data's own columns that the stack's formula uses, untouched, so its recipe is
#' prepared inside each fold; its outcome must be the stack's. If that is `log(y)`, say, the
#' workflow may take the log itself, or name `y` and be given the log. One that predicts on another
#' scale is dropped, as is a model that cannot use case weights from a weighted stack.
#'
#' @param spec A parsnip `model_spec`, whose mode may be left unknown, or an unfitted `workflow`.
#' @return A learner for [stackreg()].
#' @family outside learners
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' \donttest{
#' stackreg(mpg ~ ., mtcars, list(learn_parsnip(parsnip::linear_reg()), learn_tree(1:4)), folds = 3)
#' }
#' @export
learn_parsnip <- function(spec) {
  check_installed("parsnip", "learn_parsnip()")
  if (inherits(spec, "workflow")) {
    check_installed("workflows", "A workflow")
    label <- class(workflows::extract_spec_parsnip(spec))[1L]
    spec <- with_qualified_formula(spec)
    form <- list(raw = TRUE)
  } else if (inherits(spec, "model_spec")) {
    label <- class(spec)[1L]
    spec <- with_evaluated_arguments(spec)
    form <- list(factors = TRUE, impute = TRUE, safe_names = TRUE)
  } else {
    abort(
      "argument", "`spec` must be a parsnip model or a workflow, not ", describe_value(spec), "."
    )
  }
  # Packages such as bonsai register their engines on loading, which another process must repeat.
  settings <- list(spec = self_contained(spec), packages = parsnip::required_pkgs(spec))
  new_outside_learner("parsnip", label, settings, form)
}

#' A value holds less of the caller's environment than its code. Descriptors such as `.cols()` have
#' none until the model is fitted.
#' @noRd
with_evaluated_arguments <- function(spec) {
  for (part in c("args", "eng_args")) {
    spec[[part]][] <- lapply(spec[[part]], function(argument) {
      tryCatch(
        rlang::new_quosure(rlang::eval_tidy(argument), emptyenv()),
        error = function(e) argument
      )
    })
  }
  spec
}

#' @export
train_model.stackreg_parsnip <- function(learner, data, keep) {
  spec <- learner$settings$spec
  packages <- learner$settings$packages
  for (package in packages) check_installed(package, "This model")
  weights <- if (!is.null(data$weights)) parsnip::importance_weights(data$weights)
  fitted <- if (inherits(spec, "workflow")) {
    fit_workflow(spec, data, weights)
  } else {
    fit_model_spec(spec, data, weights)
  }
  model <- new_model(
    learner, fitted = fitted, by_class = is.factor(data$y), packages = packages
  )
  list(predicted = apply_model(model, data$new_x), model = model)
}

fit_model_spec <- function(spec, data, weights) {
  if (spec$mode == "unknown") {
    spec <- parsnip::set_mode(spec, if (is.factor(data$y)) "classification" else "regression")
  }
  frame <- data$x
  frame$.outcome <- if (is.factor(data$y)) droplevels(data$y) else data$y
  parsnip::fit(spec, eval(quote(.outcome ~ .), globalenv()), frame, case_weights = weights)
}

#' @export
apply_model.stackreg_model_parsnip <- function(model, x) {
  owner <- if (inherits(model$fitted, "workflow")) "workflows" else "parsnip"
  for (package in c(owner, model$packages)) check_installed(package, "A member of this stack")
  if (!model$by_class) {
    return(predict(model$fitted, x)$.pred)
  }
  probabilities <- predict(model$fitted, x, type = "prob")
  stats::setNames(probabilities, sub("^[.]pred_", "", names(probabilities)))
}
