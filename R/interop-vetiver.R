# nolint start: object_name_linter, object_length_linter. The generics are vetiver's.

#' Pin and serve a stack with vetiver
#'
#' `vetiver::vetiver_model(fit, name)` takes a fit as it is. It keeps only what prediction needs, as
#' [slim()] does, and reads the prototype of the input from the fit. Categories, dates and times are
#' sent as text. As in [predict.stackreg()], a level that is new counts as missing. So does a level
#' spelt `"NA"` in a request where the column has no other text, since plumber reads it so.
#'
#' Further arguments of `vetiver::vetiver_api()`, such as `type` or `interval`, go to `predict()`.
#' The answer has the column `.pred` or, where `predict()` gives a matrix, `.pred_` and the name of
#' each of its columns.
#'
#' @examplesIf requireNamespace("vetiver", quietly = TRUE)
#' \donttest{
#' fit <- stackreg(mpg ~ wt + hp, mtcars, list(learn_tree(1:3), learn_linear()))
#' model <- vetiver::vetiver_model(fit, "mileage")
#' vetiver::vetiver_pin_write(pins::board_temp(), model)
#' }
#' @name stackreg-vetiver
NULL

#' @exportS3Method vetiver::vetiver_create_description
vetiver_create_description.stackreg <- function(model) {
  paste("A stacked", task_name(model), "of", model$response$name)
}

#' @exportS3Method vetiver::vetiver_create_meta
vetiver_create_meta.stackreg <- function(model, metadata) {
  vetiver::vetiver_meta(metadata, required_pkgs = "stackreg")
}

#' @exportS3Method vetiver::vetiver_prepare_model
vetiver_prepare_model.stackreg <- function(model) {
  # A server reads the pin without library(stackreg). Reading a namespace loads it, and its methods.
  structure(slim(model), namespace = topenv())
}

#' @exportS3Method vetiver::vetiver_ptype
vetiver_ptype.stackreg <- function(model, ..., prototype_data = NULL) {
  fit <- check_fit(model)
  names <- input_columns(fit)
  as_tidy(if (is.null(prototype_data)) {
    list2DF(sapply(names, column_prototype, fit, simplify = FALSE))
  } else {
    table_frame(new_table(fit, prototype_data, "prototype_data"), names, integer())
  })
}

#' @exportS3Method vetiver::handler_startup
handler_startup.stackreg <- function(vetiver_model) {
  vetiver::attach_pkgs(vetiver_model$metadata$required_pkgs)
}

#' @exportS3Method vetiver::handler_predict
handler_predict.stackreg <- function(vetiver_model, ...) {
  # vetiver would trim text and read "NA" as missing, though either may be a level.
  numbers <- Filter(function(x) is.numeric(x) || is.logical(x), vetiver_model$prototype)
  function(req) {
    rows <- table_frame(as_table(req$body, "body"))
    sent <- intersect(names(numbers), names(rows))
    if (length(sent)) rows[sent] <- vetiver::vetiver_type_convert(rows[sent], numbers[sent])
    predicted <- predict(vetiver_model$model, rows, ...)
    if (!is.matrix(predicted)) {
      return(data.frame(.pred = unname(predicted)))
    }
    stats::setNames(as.data.frame(unname(predicted)), paste0(".pred_", colnames(predicted)))
  }
}

# nolint end

#' An empty column of the type in which JSON carries one of a fit's inputs
#' @noRd
column_prototype <- function(name, fit) {
  blueprints <- c(fit$blueprints, list(fit$offsets, fit$blend[["blueprint"]]))
  blueprint <- Find(function(blueprint) name %in% blueprint$inputs, blueprints)
  at <- match(name, blueprint$bare)
  coder <- if (is.na(at)) blueprint$types[[name]] else blueprint$coders[[at]]
  if (name %in% blueprint$texts) {
    character()
  } else if (identical(coder$kind, "logical") || (is.na(at) && is.null(coder))) {
    logical()
  } else if (is.null(coder) || isTRUE(coder$number) || is.numeric(coder$codes)) {
    double()
  } else {
    character()
  }
}
