#' The default library
#'
#' @return A `list` of learners for [stackreg()], which is settled once the data's shape is known.
#' @family learners
#' @examples
#' stackreg(mpg ~ ., mtcars, learners = default_learners())
#' @export
default_learners <- function() list(new_learner("default"))

#' @param shape As for `plan_learner()`.
#' @return A named `list` of learners.
#' @noRd
default_library <- function(shape) {
  if (shape$sparse) {
    return(list(learn_mean(), learn_lasso()))
  }
  c(
    list(learn_mean(), learn_lasso(), learn_mars(), learn_boost(sample_rows = 0.6, max_rows = 5e4)),
    if (shape$rows <= 3e4) list(learn_kernel(2), learn_forest(50, splits = "random"))
  )
}
