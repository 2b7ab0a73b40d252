#' A parsnip model or a workflow as a learner
#'
#' A model is given complete columns with factors, as by `learn_custom(factors = TRUE)`. A workflow
#' is given the data's own columns that the stack's formula uses, untouched, so its recipe is
#' prepared inside each fold; its outcome must be the stack's. A model that cannot use case weights
#' is dropped from a weighted stack.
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
    return(new_outside_learner("parsnip", label, list(spec = spec), list(raw = TRUE)))
  }
  if (!inherits(spec, "model_spec")) {
    abort(
      "argument", "`spec` must be a parsnip model or a workflow, not ", describe_value(spec), "."
    )
  }
  # Arguments are evaluated now, so that the model does not hold the caller's environment.
  for (part in c("args", "eng_args")) {
    spec[[part]][] <- lapply(spec[[part]], function(argument) {
      rlang::new_quosure(
        tryCatch(rlang::eval_tidy(argument), error = function(e) argument), emptyenv()
      )
    })
  }
  form <- list(factors = TRUE, impute = TRUE, safe_names = TRUE)
  new_outside_learner("parsnip", class(spec)[1L], list(spec = spec), form)
}

#' @export
train_model.stackreg_parsnip <- function(learner, data, keep) {
  spec <- learner$settings$spec
  weights <- if (!is.null(data$weights)) parsnip::importance_weights(data$weights)
  fitted <- if (inherits(spec, "workflow")) {
    fit_workflow(spec, data, weights)
  } else {
    fit_model_spec(spec, data, weights)
  }
  model <- new_model(learner, fitted = fitted, classification = is.factor(data$y))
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

fit_workflow <- function(workflow, data, weights) {
  check_installed("workflows", "A workflow")
  frame <- data$x
  frame[[data$response]] <- data$y
  if (!is.null(weights)) {
    if (!inherits(workflows::extract_preprocessor(workflow), "recipe")) {
      frame$.weights <- weights
      workflow <- do.call(workflows::add_case_weights, list(workflow, quote(.weights)))
    } else {
      stop("a recipe cannot be given the stack's case weights")
    }
  }
  parsnip::fit(workflow, frame)
}

#' @export
apply_model.stackreg_model_parsnip <- function(model, x) {
  check_installed(
    if (inherits(model$fitted, "workflow")) "workflows" else "parsnip", "A member of this stack"
  )
  if (!model$classification) {
    return(predict(model$fitted, x)$.pred)
  }
  probabilities <- predict(model$fitted, x, type = "prob")
  stats::setNames(probabilities, sub("^[.]pred_", "", names(probabilities)))
}

#' stackreg as a parsnip model
#'
#' A model specification for tidymodels, with the one engine `"stackreg"`. It works in workflows and
#' in `tune::fit_resamples()`, with case weights, and needs neither dummy variables nor imputation.
#' Regression also predicts with `type = "pred_int"`. Engine arguments, such as `threads`, go to
#' [stackreg()].
#'
#' @param mode `character(1)`: `"regression"`, `"classification"` or `"unknown"`.
#' @param engine `character(1)`, `"stackreg"`.
#' @param learners,folds,combiner As in [stackreg()]; `NULL` is the default there.
#' @return `stacked_model()`: a parsnip `model_spec`. `stackreg_engine()`, which parsnip calls to
#'   fit it: a `stackreg` fit.
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' \donttest{
#' spec <- stacked_model("regression", learners = list(learn_ridge(), learn_tree(1:4)))
#' predict(parsnip::fit(spec, mpg ~ ., mtcars), mtcars[1:3, ])
#' }
#' @export
stacked_model <- function(mode = "unknown", engine = "stackreg", learners = NULL, folds = NULL,
                          combiner = NULL) {
  check_installed("parsnip", "stacked_model()")
  arguments <- list(learners = learners, folds = folds, combiner = combiner)
  parsnip::new_model_spec(
    "stacked_model",
    args = lapply(arguments, rlang::new_quosure, emptyenv()), eng_args = NULL, mode = mode,
    user_specified_mode = !missing(mode), method = NULL, engine = engine,
    user_specified_engine = !missing(engine)
  )
}

#' @rdname stacked_model
#' @param formula,data,weights,... What parsnip passes on to [stackreg()].
#' @export
stackreg_engine <- function(formula, data, weights = NULL, ...) {
  # As a value, the weights cannot be mistaken for a column of that name.
  do.call(
    stackreg, list(formula, quote(data), weights = if (!is.null(weights)) as.double(weights), ...)
  )
}

#' @export
print.stacked_model <- function(x, ...) {
  cat("Stacked model specification (", x$mode, ")\n", sep = "")
  invisible(x)
}

#' parsnip calls this when it has to merge or finalise a specification
#' @noRd
#' @export
update.stacked_model <- function(object, parameters = NULL, ...) {
  changes <- list(...)
  if (!all(names(changes) %in% names(object$args))) check_dots_empty(...)
  object$args[names(changes)] <- lapply(changes, rlang::new_quosure, emptyenv())
  object
}

register_parsnip_model <- function(...) {
  model <- "stacked_model"
  if (model %in% parsnip::get_from_env("models")) {
    return(invisible())
  }
  parsnip::set_new_model(model)
  for (mode in c("regression", "classification")) {
    parsnip::set_model_mode(model, mode)
    parsnip::set_model_engine(model, mode, "stackreg")
    parsnip::set_dependency(model, "stackreg", "stackreg", mode)
    parsnip::set_fit(model, mode, "stackreg", list(
      interface = "formula", protect = c("formula", "data", "weights"),
      func = c(pkg = "stackreg", fun = "stackreg_engine"), defaults = list()
    ))
    parsnip::set_encoding(model, mode, "stackreg", list(
      predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
      allow_sparse_x = FALSE
    ))
  }
  for (name in c("learners", "folds", "combiner")) {
    parsnip::set_model_arg(
      model, "stackreg", name, name, list(pkg = "stackreg", fun = "stackreg"), FALSE
    )
  }
  register_prediction("regression", "numeric")
  register_prediction(
    "regression", "pred_int", parsnip_interval, interval = "prediction", level = quote(level)
  )
  register_prediction("classification", "class", type = "class")
  register_prediction("classification", "prob", parsnip_probabilities)
}

register_prediction <- function(mode, kind, post = NULL, ...) {
  parsnip::set_pred("stacked_model", mode, "stackreg", kind, list(
    pre = NULL, post = post, func = c(fun = "predict"),
    args = list(object = quote(object$fit), newdata = quote(new_data), ...)
  ))
}

parsnip_interval <- function(bounds, object) {
  tibble::tibble(.pred_lower = unname(bounds[, "lwr"]), .pred_upper = unname(bounds[, "upr"]))
}

parsnip_probabilities <- function(values, object) {
  tibble::as_tibble(class_probabilities(values, check_fit(object$fit)$response))
}
