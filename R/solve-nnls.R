#' Non-negative least squares
#'
#' Finds the `x` that minimises the norm of `A x - b` subject to `x >= 0`.
#'
#' `"lawson-hanson"` is the active-set method. It updates a triangular factor as columns enter and
#' leave. It works on the cross-products of the centred, rescaled columns that look promising,
#' checks the answer against `A` itself, and goes on with orthogonal factors of the columns if the
#' cross-products held too few digits. Duplicate or nearly collinear columns, more columns than
#' rows, and huge or tiny scales and shifts are all allowed. Where several solutions fit equally
#' well, it returns one whose positive entries belong to independent columns.
#'
#' `"projected-gradient"` takes accelerated gradient steps, setting negative entries to zero after
#' each. On correlated columns such steps close in too slowly to give every digit, so the answer is
#' then solved exactly on the columns they left positive and checked in the same way; active-set
#' steps mend it if that choice of columns was wrong. It forms all the cross-products, and takes at
#' most 10,000 columns.
#'
#' @param A A numeric matrix or a data frame of numbers; a vector is one column.
#' @param b A numeric vector with one value for each row of `A`.
#' @param method `character(1)`, `"lawson-hanson"` or `"projected-gradient"`.
#' @param max_steps `integer(1)`, the most gradient steps to take.
#' @return A list of class `stackreg_nnls`, with `coef()` and `print()` methods:
#'   * `x`: the solution, named after the columns of `A`.
#'   * `residual_norm`: the norm of `A x - b`.
#'   * `kkt_violation`: the largest violation of the optimality (Karush-Kuhn-Tucker) conditions,
#'     relative to the size of the terms in that entry of the gradient. Rounding alone gives about
#'     `1e-16`.
#'   * `iterations`: gradient steps, plus the times that a column entered the active set.
#'   * `converged`: whether the violation is below `1e-9`, beyond what the rounding of the data
#'     explains. If not, there is also a warning.
#'   * `method`.
#' @references Lawson, C. L. and Hanson, R. J. (1974) *Solving Least Squares Problems*, chapter 23.
#' @seealso [combine_nnls()], [stack_predictions()]
#' @examples
#' # Least squares gives (-1, 1). The answer is (0, 8/13), not the clamped (0, 1).
#' solve_nnls(cbind(f1 = c(1, 1), f2 = c(3, 2)), c(2, 1))
#' @export
solve_nnls <- function(A, b, # nolint: object_name_linter.
                       method = c("lawson-hanson", "projected-gradient"), max_steps = 1000L) {
  method <- if (missing(method)) method[1L] else check_choice(method, eval(formals()$method))
  steps <- if (method == "projected-gradient") check_count(max_steps) else 0L
  if (is.object(b)) shared_times(series_times(A), b, "b")
  a <- as_number_matrix(A, "A")
  if (!is.numeric(b) || length(b) != nrow(a)) {
    abort(
      "argument", "`b` must hold ", counted(nrow(a), "number"), ", one for each row of `A`, not ",
      describe_value(b), "."
    )
  }
  if (steps > 0L) check_gram_size(ncol(a), "Projected gradient", "method = \"lawson-hanson\"")
  # The solver's first pass finds a bad value; only then is it worth a search to name it.
  solution <- withCallingHandlers(
    .Call(C_least_squares, a, as.double(b), NULL, 0L, steps, 0, TRUE),
    error = function(e) {
      check_finite(a, "A")
      check_finite(b, "b")
    }
  )
  if (!solution$converged) {
    warn("solver", "`solve_nnls()` found no solution that it could verify in double precision.")
  }
  names(solution$x) <- dimnames(a)[[2L]]
  result <- list(
    x = solution$x, residual_norm = solution$mean_error * sqrt(length(b)),
    kkt_violation = solution$violation, iterations = solution$iterations + solution$steps,
    converged = solution$converged, method = method
  )
  class(result) <- "stackreg_nnls"
  result
}

#' @export
coef.stackreg_nnls <- function(object, ...) object$x

#' @export
print.stackreg_nnls <- function(x, digits = 4L, ...) {
  positive <- x$x > 0
  cat(
    "Non-negative least squares (", x$method, "): ",
    if (x$converged) "solved in " else "NOT solved in ", counted(x$iterations, "iteration"), "\n",
    "Residual norm ", format(x$residual_norm, digits = digits), ", KKT violation ",
    format(x$kkt_violation, digits = 2L), "\n",
    "Positive: ", sum(positive), " of ", counted(length(positive), "coefficient"), "\n",
    sep = ""
  )
  if (is.null(names(x$x))) names(x$x) <- seq_along(positive)
  if (any(positive)) print(x$x[positive], digits = digits)
  invisible(x)
}

check_finite <- function(x, name) {
  bad <- which(!is.finite(x))[1L]
  if (!is.na(bad)) {
    column <- (bad - 1) %/% NROW(x) + 1
    label <- if (is.matrix(x) && !is.null(colnames(x))) quoted(colnames(x)[column]) else column
    abort(
      "data", "`", name, "` has ", x[bad], " in row ", sprintf("%.0f", (bad - 1) %% NROW(x) + 1),
      if (is.matrix(x)) paste(" of column", label), "; remove or replace it."
    )
  }
}
