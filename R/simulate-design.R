#' The design of Breiman's linear simulation
#'
#' Forty normal predictors have the covariances \eqn{G_{km} = r^{|k - m|}}{G[k, m] = r^|k - m|}. The
#' coefficients \eqn{b} lie in three clusters, around the predictors \eqn{c} = 10, 20 and 30: they
#' are proportional to \eqn{(h - |m - c|)^2} where \eqn{|m - c| < h}, and zero elsewhere. They are
#' scaled so that \eqn{b'Gb = 1}. The response is \eqn{x'b} plus standard normal noise.
#'
#' The model error of estimates \eqn{\hat b}{bhat} is
#' \eqn{N (\hat b - b)' G (\hat b - b)}{N (bhat - b)' G (bhat - b)}: the expected squared error
#' that they add to the noise, over \eqn{N} new rows. The scale of the coefficients and the factor
#' \eqn{N} are inferred, as the conventions under which the paper's figures are reproduced.
#'
#' @param r `numeric(1)` between -1 and 1, the correlation of neighbouring predictors. The paper has
#'   -0.7, 0 and 0.7.
#' @param h `integer(1)` from 1 to 10, the clusters' half-width. The paper has 1 to 5, which give
#'   from 3 to 27 coefficients that are not zero.
#' @param rows `integer(1)`, \eqn{N}.
#' @param design The result of `breiman_design()`.
#' @param estimates `numeric`: 40 coefficients, or a matrix of 40 rows with a column for each model.
#' @return `breiman_design()` gives a `list` of `coefficients`, `covariance` and `rows`.
#'   `breiman_sample()` gives a random data frame of `x1` to `x40` and `y`. `model_error()` gives
#'   one number for each model.
#' @references Breiman, L. (1996). Stacked regressions. *Machine Learning*, 24, 49-64.
#'   \doi{10.1007/BF00117832}
#' @seealso [breiman_simulation()] runs the whole study.
#' @examples
#' design <- breiman_design(r = 0.7, h = 3)
#' data <- breiman_sample(design)
#' fit <- stackreg(y ~ ., data, learners = learn_subsets(intercept = FALSE))
#' model_error(coef(as_linear(fit))[-1], design)
#' model_error(coef(lm(y ~ . - 1, data)), design)
#' @export
breiman_design <- function(r, h, rows = 60L) {
  if (abs(check_number(r, -1, 1)) == 1) {
    abort("argument", "`r` must be between -1 and 1, not ", r, ".")
  }
  names <- paste0("x", 1:40)
  covariance <- r^abs(outer(1:40, 1:40, "-"))
  dimnames(covariance) <- list(names, names)
  shape <- rowSums(pmax(check_count(h, 1, 10) - abs(outer(1:40, c(10, 20, 30), "-")), 0)^2)
  coefficients <- shape / sqrt(sum(shape * covariance %*% shape))
  structure(
    list(
      coefficients = stats::setNames(coefficients, names), covariance = covariance,
      rows = check_count(rows)
    ),
    class = "stackreg_design"
  )
}

check_design <- function(design) {
  if (!inherits(design, "stackreg_design")) {
    abort(
      "argument", "`design` must come from `breiman_design()`, not be ", describe_value(design), "."
    )
  }
  design
}

#' @rdname breiman_design
#' @export
breiman_sample <- function(design) {
  sample <- draw_sample(check_design(design))
  data.frame(sample$x, y = sample$y)
}

draw_sample <- function(design) {
  x <- matrix(stats::rnorm(design$rows * 40), design$rows) %*% chol(design$covariance)
  list(x = x, y = drop(x %*% design$coefficients) + stats::rnorm(design$rows))
}

#' @rdname breiman_design
#' @export
model_error <- function(estimates, design) {
  check_design(design)
  if (!is.numeric(estimates) || NROW(estimates) != 40L || length(dim(estimates)) > 2L) {
    abort(
      "argument", "`estimates` must have a coefficient for each of the 40 predictors and no ",
      "intercept, not be ", describe_value(estimates), "."
    )
  }
  miss <- as.matrix(estimates - design$coefficients)
  design$rows * colSums(miss * design$covariance %*% miss)
}
