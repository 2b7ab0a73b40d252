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
default_library <- function(shape) list(learn_mean())
