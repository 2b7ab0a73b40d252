# nolint start: object_name_linter, object_length_linter. The generics are other packages'.

#' Explain a stack with other packages
#'
#' These packages take a fit as it is, with numbers or classes as its response. They see what
#' [predict.stackreg()] gives: for two classes, the probability of the second.
#'
#' | Package | Call |
#' |---|---|
#' | kernelshap, shapviz | `shapviz(kernelshap(fit, rows, bg_X = background))` |
#' | DALEX | `explain(fit, data, y)`; for two classes, `y` is `TRUE` for the second |
#' | iml | `Predictor$new(fit, data, y = y)`; `type = "prob"` gives both of two classes |
#' | pdp | `partial(fit, "x", train = data)`; for classes, add `prob = TRUE` and `which.class` |
#' | marginaleffects | `avg_comparisons(fit, newdata = data)` |
#'
#' A stack has no covariance matrix, so marginaleffects gives no standard errors. Prefer its
#' comparisons to its slopes, since trees move in steps.
#'
#' @seealso [partial_effect()] and [permutation_importance()], which need no other package.
#' @examplesIf requireNamespace("kernelshap", quietly = TRUE)
#' fit <- stackreg(mpg ~ wt + hp, mtcars, list(learn_tree(1:3), learn_linear()))
#' kernelshap::kernelshap(fit, mtcars[1, c("wt", "hp")], bg_X = mtcars, verbose = FALSE)
#' @name stackreg-explain
NULL

#' @exportS3Method DALEX::model_info
model_info.stackreg <- function(model, is_multiclass = FALSE, ...) {
  type <- if (is_multiclass) "multiclass" else task_name(model)
  version <- unname(getNamespaceVersion("stackreg"))
  structure(list(package = "stackreg", ver = version, type = type), class = "model_info")
}

#' @exportS3Method pdp::get_task
get_task.stackreg <- function(object) task_name(object)

#' @exportS3Method marginaleffects::get_predict
get_predict.stackreg <- function(model, newdata, type = "response", ...) {
  predicted <- predict(model, newdata, check_choice(type, c("response", "prob")))
  rows <- if (is.null(newdata[["rowid"]])) seq_len(NROW(predicted)) else newdata[["rowid"]]
  classes <- colnames(predicted)
  list2DF(c(
    list(rowid = rep_len(rows, length(predicted))),
    if (length(classes)) list(group = rep(factor(classes, classes), each = length(rows))),
    list(estimate = as.vector(predicted))
  ))
}

#' @exportS3Method marginaleffects::get_vcov
get_vcov.stackreg <- function(model, ...) NULL

#' @exportS3Method marginaleffects::get_coef
get_coef.stackreg <- function(model, ...) NULL

#' @exportS3Method insight::find_predictors
find_predictors.stackreg <- function(x, flatten = FALSE, ...) {
  columns <- input_columns(check_fit(x))
  if (flatten) columns else list(conditional = columns)
}

# nolint end

task_name <- function(fit) {
  if (has_classes(check_fit(fit)$response)) "classification" else "regression"
}
