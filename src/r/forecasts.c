/* Entry points for forecasts that already exist. */

#include "r/solve.h"
#include "solve/gaps.h"
#include "solve/rolling.h"

typedef struct {
  sr_rolling rolling;
  double *weights;
} roll_call;

static void run_roll(sr_worker *worker, void *context) {
  const roll_call *call = context;
  sr_roll(worker, &call->rolling, call->weights);
}

static const int *read_flags(SEXP flags, R_xlen_t length) {
  if (TYPEOF(flags) != LGLSXP || XLENGTH(flags) != length)
    r_abort("argument", "The flags do not match the forecasts.");
  return LOGICAL(flags);
}

static sr_windows read_windows(SEXP first, SEXP end, int rows) {
  const int steps = Rf_length(first);
  const sr_windows windows = {steps, r_ints(first, steps, "first"), r_ints(end, steps, "end")};
  for (int step = 0, from = 0, to = 0; step < steps; step++) {
    const bool forward = windows.first[step] >= from && windows.end[step] >= to;
    from = windows.first[step];
    to = windows.end[step];
    if (!forward || from >= to || to > rows)
      r_abort("argument", "The windows must hold rows and move forward.");
  }
  return windows;
}

SEXP C_roll(SEXP z, SEXP y, SEXP weights, SEXP constraint, SEXP first, SEXP end, SEXP present) {
  sr_rolling rolling = {.history = r_regression(z, y, weights, constraint)};
  rolling.windows = read_windows(first, end, rolling.history.rows);
  const int steps = rolling.windows.steps, columns = rolling.history.columns;
  if (!Rf_isNull(present)) rolling.present = read_flags(present, (R_xlen_t)steps * columns);
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, steps, columns));
  roll_call call = {rolling, REAL(result)};
  r_run(run_roll, &call);
  UNPROTECT(1);
  return result;
}

SEXP C_window_sums(SEXP values, SEXP first, SEXP end) {
  int rows, columns;
  const double *column = r_matrix(values, &rows, &columns, "values");
  const sr_windows windows = read_windows(first, end, rows);
  double *room = (double *)R_alloc((size_t)rows + 1, sizeof(double));
  SEXP sums = Rf_allocMatrix(REALSXP, windows.steps, columns);
  for (size_t j = 0; j < (size_t)columns; j++, column += rows)
    sr_window_sums(windows, column, room, REAL(sums) + (size_t)windows.steps * j);
  return sums;
}

typedef struct {
  sr_gaps gaps;
  double *values, *noise;
} fill_call;

static void run_fill(sr_worker *worker, void *context) {
  const fill_call *call = context;
  sr_fill_gaps(worker, &call->gaps, call->values, call->noise);
}

SEXP C_fill_gaps(SEXP values, SEXP missing, SEXP weights, SEXP spread, SEXP prior, SEXP keys) {
  sr_gaps gaps = {.weights = r_reals(weights, -1, "weights"), .prior = r_real(prior, "prior")};
  r_matrix(values, &gaps.rows, &gaps.columns, "values");
  gaps.known = Rf_length(weights);
  if (gaps.known < 1 || gaps.known > gaps.rows)
    r_abort("argument", "The weights do not match the forecasts.");
  gaps.missing = read_flags(missing, XLENGTH(values));
  gaps.spread = r_reals(spread, gaps.columns, "spread");
  gaps.keys = r_ints(keys, gaps.rows, "keys");
  const char *names[] = {"values", "noise", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(result, 0, Rf_duplicate(values));
  SET_VECTOR_ELT(result, 1, Rf_allocMatrix(REALSXP, gaps.rows, gaps.columns));
  fill_call call = {gaps, REAL(VECTOR_ELT(result, 0)), REAL(VECTOR_ELT(result, 1))};
  r_run(run_fill, &call);
  UNPROTECT(1);
  return result;
}
