# nolint start: object_name_linter. The generics are registered when their package loads.

#' Tidy a stack
#'
#' Methods for the generics of the generics package, which broom and tidymodels export.
#'
#' @param x A `stackreg` fit.
#' @param data The data that was fitted: its rows get the held-out values of [fitted.stackreg()].
#' @param newdata A data frame to predict instead.
#' @param interval `character(1)`: `"prediction"` adds the interval of [predict.stackreg()], as
#'   `.lower` and `.upper`.
#' @param conf.level `numeric(1)`, the interval's coverage.
#' @param ... Must be empty for `augment()`; otherwise unused.
#' @return A tibble if that package is installed, and otherwise a data frame. `tidy()`: a row for
#'   each candidate, with its weight as `estimate` and its level-one `loss`. `glance()`: one row,
#'   which starts with the held-out [stack_metrics()]; its `level_one_loss` is optimistic.
#'   `augment()`: the data with `.fitted` and, if it has a numeric response, `.resid`; for classes,
#'   with `.pred_class` and a `.pred_` column for each level.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- stackreg(mpg ~ wt + hp, mtcars, learners = list(learn_tree(1:3), learn_linear()))
#' generics::tidy(fit)
#' generics::glance(fit)
#' generics::augment(fit, newdata = mtcars[1:3, c("mpg", "wt", "hp")])
#' @exportS3Method generics::tidy
tidy.stackreg <- function(x, ...) {
  x <- check_fit(x)
  table <- candidate_table(x, stack_losses(x))
  as_tidy(
    data.frame(
      term = table$name, table[c("learner", "description")], estimate = table$weight, table["loss"]
    )
  )
}

#' @rdname tidy.stackreg
#' @exportS3Method generics::glance
glance.stackreg <- function(x, ...) {
  x <- check_fit(x)
  scores <- stack_scores(x)
  weights <- coef(x)
  as_tidy(list2DF(c(as.list(scores$metrics), list(
    nobs = nobs(x), candidates = length(weights), members = sum(weights != 0),
    sum_of_weights = sum(weights),
    level_one_loss = scores$stack, best_single_loss = min(scores$candidates)
  ))))
}

#' @rdname tidy.stackreg
#' @exportS3Method generics::augment
augment.stackreg <- function(x, data = NULL, newdata = NULL, interval = c("none", "prediction"),
                             conf.level = 0.95, ...) {
  check_dots_empty(...)
  x <- check_fit(x)
  has_interval <- check_choice(interval, c("none", "prediction")) == "prediction"
  if (is.null(data) && is.null(newdata)) {
    abort("argument", "A fit keeps no predictors, so give `data` or `newdata`.")
  }
  frame <- as.data.frame(if (is.null(newdata)) data else newdata)
  values <- if (has_interval) {
    predict(x, newdata, interval = "prediction", level = check_number(conf.level, 0, 1))
  } else {
    predict(x, newdata)
  }
  values <- unname(as.matrix(values))
  if (is.null(newdata)) values <- by_data_row(values, x, nrow(frame))
  if (!has_classes(x$response)) {
    frame$.fitted <- values[, 1L]
    if (has_interval) frame[c(".lower", ".upper")] <- list(values[, 2L], values[, 3L])
    if (has_ranges(x$response) && has_response(x, names(frame))) {
      outcome <- observed_response(x, as_table(frame, "data"), parent.frame())
      frame$.resid <- traits(x$response$family)$read(outcome, x$response)$y[, 1L] - frame$.fitted
    }
  } else {
    probabilities <- as.data.frame(unname(class_probabilities(values, x$response)))
    frame$.pred_class <- likeliest_class(values, x$response)
    frame[paste0(".pred_", x$response$declared)] <- probabilities
  }
  as_tidy(frame)
}

# nolint end

as_tidy <- function(frame) {
  if (requireNamespace("tibble", quietly = TRUE)) tibble::as_tibble(frame) else frame
}

#' From values on the rows of `fitted()` to values on all the data's rows
#' @noRd
by_data_row <- function(values, fit, count) {
  check_same_row_count(fit, count)
  positions <- stats::naresid(fit$cases$na_action, row_numbers(fit$cases))
  values[match(seq_len(count), positions), , drop = FALSE]
}
