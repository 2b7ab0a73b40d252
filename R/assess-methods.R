#' Read an assessment
#'
#' `print()` shows each method's outer loss and its difference from the stack's. `plot()` draws
#' those differences with two standard errors on each side. `predict()` gives the outer predictions.
#'
#' @param x,object The result of [assess()].
#' @param digits `integer(1)`, significant digits.
#' @param method `character(1)`: `"stack"`, `"best"`, `"average"` or a learner's label.
#' @param ... For `plot()`, graphical parameters; otherwise unused.
#' @return `predict()` gives values or probabilities for the rows of the data, with `NA` for a row
#'   that no outer fold held out. `as.data.frame()` gives the table of losses. The others return `x`
#'   invisibly.
#' @examples
#' honest <- assess(mpg ~ ., mtcars, list(learn_mean(), learn_ridge()), outer = 4)
#' as.data.frame(honest)
#' cor(predict(honest), predict(honest, method = "best"))
#' @export
print.stackreg_assessment <- function(x, digits = 3L, ...) {
  x <- migrate(x)
  table <- x$table
  writeLines(strwrap(exdent = 2L, c(
    paste0("Honest ", traits(x$response$family)$loss_name, " for ", x$response$name),
    paste("Outer folds:", x$folds$words)
  )))
  against <- function(values) c("", format(values[-1L], digits = digits))
  shown <- cbind(
    loss = format(table$loss, digits = digits + 1L), se = format(table$se, digits = digits),
    "minus stack" = against(table$difference), se = against(table$difference_se)
  )
  rownames(shown) <- method_labels(table)
  writeLines("")
  print(shown, quote = FALSE, right = TRUE)
  writeLines(c("", "Each best candidate was chosen inside the outer fold."))
  invisible(x)
}

method_labels <- function(table) {
  c("stack", "best single candidate", "plain average", table$method[-(1:3)])
}

#' @rdname print.stackreg_assessment
#' @export
plot.stackreg_assessment <- function(x, ...) {
  x <- migrate(x)
  rivals <- x$table[-1L, ]
  title <- paste("Outer", traits(x$response$family)$loss_name, "minus the stack's")
  dot_plot(rivals$difference, method_labels(x$table)[-1L], 2 * rivals$difference_se, title, ...)
  invisible(x)
}

#' @rdname print.stackreg_assessment
#' @export
predict.stackreg_assessment <- function(object, ..., method = "stack") {
  if (...length() > 0L) {
    abort("argument", "An assessment holds no model for new data; fit one with stackreg().")
  }
  object <- migrate(object)
  methods <- object$table$method
  columns <- candidate_columns(
    match(check_choice(method, methods), methods), count_outputs(object$response)
  )
  as_row_values(object$predictions[, columns, drop = FALSE], object)
}

#' @rdname print.stackreg_assessment
#' @export
as.data.frame.stackreg_assessment <- function(x, ...) migrate(x)$table
