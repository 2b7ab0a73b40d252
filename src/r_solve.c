#include "r_solve.h"

#include <limits.h>
#include <string.h>

#include "core/simd.h"
#include "solve/least_squares.h"

sr_regression r_regression(SEXP z, SEXP y, SEXP weights, SEXP constraint) {
  const double *response = r_reals(y, -1, "y"), *values = r_reals(z, -1, "z");
  const R_xlen_t rows = XLENGTH(y);
  if (rows >= INT_MAX) r_abort("limit", "The combiner takes fewer than 2^31 rows times classes.");
  const R_xlen_t columns = rows > 0 ? XLENGTH(z) / rows : 0;
  if (columns < 1 || columns >= INT_MAX || columns * rows != XLENGTH(z)) {
    r_abort("argument", "The predictions do not match the response.");
  }
  const double **column = (const double **)R_alloc((size_t)columns + 1, sizeof(double *));
  for (R_xlen_t j = 0; j < columns; j++)
    column[j] = values + rows * j;
  column[columns] = response;
  return (sr_regression){(int)rows, (int)columns, column,
                         Rf_isNull(weights) ? NULL : r_reals(weights, rows, "weights"),
                         (sr_constraint)r_int(constraint, SR_NON_NEGATIVE, SR_FREE, "constraint")};
}

typedef struct {
  sr_regression regression;
  sr_method method;
  double *x;
  sr_report report;
} least_squares_call;

static void run_least_squares(sr_worker *worker, void *context) {
  least_squares_call *call = context;
  call->report = sr_least_squares(worker, &call->regression, call->method, call->x);
}

SEXP C_least_squares(SEXP z, SEXP y, SEXP weights, SEXP constraint, SEXP steps, SEXP ridge) {
  least_squares_call call = {.regression = r_regression(z, y, weights, constraint),
                             .method = {r_int(steps, 0, INT_MAX, "steps"), r_real(ridge, "ridge")}};
  const char *names[] = {"x", "mean_error", "violation", "iterations", "steps", "converged", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(result, 0, Rf_allocVector(REALSXP, call.regression.columns));
  call.x = REAL(VECTOR_ELT(result, 0));
  memset(call.x, 0, (size_t)call.regression.columns * sizeof(double));
  r_run(run_least_squares, &call);
  SET_VECTOR_ELT(result, 1, Rf_ScalarReal(call.report.mean_error));
  SET_VECTOR_ELT(result, 2, Rf_ScalarReal(call.report.violation));
  SET_VECTOR_ELT(result, 3, Rf_ScalarInteger(call.report.iterations));
  SET_VECTOR_ELT(result, 4, Rf_ScalarInteger(call.report.gradient_steps));
  SET_VECTOR_ELT(result, 5, Rf_ScalarLogical(call.report.converged));
  UNPROTECT(1);
  return result;
}

SEXP C_weighted_sum(SEXP z, SEXP weights, SEXP outputs) {
  int rows = 0, columns = 0;
  const double *values = r_matrix(z, &rows, &columns, "z");
  const int width = r_int(outputs, 1, INT_MAX, "outputs");
  if (columns % width != 0) r_abort("argument", "The predictions do not match the classes.");
  const double *weight = r_reals(weights, columns / width, "weights");
  SEXP result = Rf_allocMatrix(REALSXP, rows, width);
  double *sum = REAL(result);
  const size_t cells = (size_t)rows * (size_t)width;
  for (size_t i = 0; i < cells; i++)
    sum[i] = 0;
  for (int k = 0; k < columns / width; k++) {
    const double *candidate = values + cells * (size_t)k, times = weight[k];
    SR_SIMD()
    for (size_t i = 0; i < cells; i++)
      sum[i] += times * candidate[i];
  }
  return result;
}
