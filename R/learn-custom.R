#' Any model as a learner
#'
#' Wraps two functions of yours, which are called on the same folds as the native learners. A
#' learner that fails, or predicts `NA` or the wrong number of values, is dropped with a warning
#' that gives its name, the fold and the cause.
#'
#' By default `x` is a data frame of complete numbers, learned from the fold's training rows. A
#' missing number takes the mean, and its column gains a `_missing` indicator. A category becomes an
#' indicator for each level but the first (at most the 100 commonest), missing being a level; a
#' level that training never saw counts as missing, or as the commonest level if none was missing.
#'
#' The fit saves your model and `predict`, with the objects that they name, your S3 methods for the
#' model's classes, and nothing else of your environment. What the model itself holds is up to you.
#'
#' @param fit A `function(x, y, weights)` that returns a model. `y` is numbers or a factor, and
#'   `weights` are positive, all 1 if there are no case weights. Both absorb any offset; see
#'   [stackreg-families]. A further argument `family` is given the family, as for [glm()].
#' @param predict A `function(model, x)` that returns a value for each row, or a matrix with a
#'   column for each of several candidates. For two classes the values are the second level's
#'   probability, or a matrix whose columns are named by the levels. For more they are rows x
#'   classes, or rows x candidates x classes.
#' @param factors `logical(1)`: whether categories stay factors.
#' @param impute `logical(1)`: whether missing values are filled in.
#' @return A learner for [stackreg()].
#' @family outside learners
#' @examples
#' smooth <- learn_custom(
#'   fit = function(x, y, weights) smooth.spline(x$wt, y, weights, df = 3),
#'   predict = function(model, x) predict(model, x$wt)$y
#' )
#' stackreg(mpg ~ ., mtcars, learners = list(spline = smooth, learn_ridge()))
#' @export
learn_custom <- function(fit, predict, factors = FALSE, impute = TRUE) {
  settings <- list(
    fit = check_function(fit, c("x", "y", "weights")),
    predict = check_function(predict, c("model", "x"))
  )
  if (!is.primitive(predict) && isNamespace(environment(predict))) {
    # A generic finds the user's methods from where it is called, which must be the user's code.
    settings$predict <- as.function(
      c(alist(model = , x = ), quote(predict(model, x))),
      list2env(list(predict = predict), parent = parent.frame())
    )
  }
  form <- list(factors = check_flag(factors), impute = check_flag(impute), safe_names = FALSE)
  new_outside_learner("custom", "custom", settings, form)
}

check_function <- function(x, arguments, name = deparse(substitute(x))) {
  formals <- if (!missing(x) && is.function(x)) names(formals(args(x)))
  if (length(formals) < length(arguments) && !"..." %in% formals) {
    abort("argument", "`", name, "` must be a function(", toString(arguments), ").")
  }
  x
}

#' @export
train_model.stackreg_custom <- function(learner, data, keep) {
  settings <- learner$settings
  weights <- if (is.null(data$weights)) rep(1, nrow(data$x)) else data$weights
  asks <- "family" %in% names(formals(settings$fit))[-(1:3)]
  told <- if (asks) list(family = as_stats_family(data$family))
  model <- call_apart(settings$fit, c(list(data$x, data$y, weights), told), keep)
  list(
    predicted = settings$predict(model, data$new_x),
    model = if (keep) {
      classes <- nested_classes(model)
      new_model(
        learner, model = model, predict = pack_function(settings$predict, classes = classes),
        package = predicting_packages(classes)
      )
    }
  )
}

#' Call a user's function so that its result does not hold the user's environment
#'
#' A model's formula keeps the frame that made it, and through that whatever encloses the function.
#' So the function runs in a go-between, which is afterwards cut loose and given only what it names.
#'
#' @param arguments A `list`.
#' @param keep `logical(1)`, whether the result will be saved.
#' @noRd
call_apart <- function(fun, arguments, keep) {
  home <- environment(fun)
  if (keep && !is.null(home) && !isNamespace(home)) {
    between <- new.env(parent = home)
    on.exit(parent.env(between) <- restore_objects(capture_objects(fun, home)))
    environment(fun) <- between
  }
  # Calling by symbols keeps the data out of any call that the model records.
  holder <- list2env(
    stats::setNames(arguments, paste0("argument", seq_along(arguments))), parent = baseenv()
  )
  holder$fun <- fun
  symbols <- stats::setNames(
    lapply(paste0("argument", seq_along(arguments)), as.name), names(arguments)
  )
  result <- eval(as.call(c(quote(fun), symbols)), holder)
  if (keep) rm("fun", envir = holder)
  result
}

#' @export
apply_model.stackreg_model_custom <- function(model, x) {
  for (package in model$package) check_installed(package, "A member of this stack")
  unpack_object(model$predict)(model$model, x)
}
