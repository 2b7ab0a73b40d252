/* Entry points for forecasts that already exist. */

#include "r_solve.h"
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

SEXP C_roll(SEXP z, SEXP y, SEXP weights, SEXP constraint, SEXP first, SEXP end, SEXP present) {
  sr_rolling rolling = {.history = r_regression(z, y, weights, constraint),
                        .first = r_ints(first, -1, "first")};
  rolling.steps = Rf_length(first);
  rolling.end = r_ints(end, rolling.steps, "end");
  if (!Rf_isNull(present))
    rolling.present = read_flags(present, (R_xlen_t)rolling.steps * rolling.history.columns);
  for (int step = 0, from = 0, to = 0; step < rolling.steps; step++) {
    const bool forward = rolling.first[step] >= from && rolling.end[step] >= to;
    from = rolling.first[step];
    to = rolling.end[step];
    if (!forward || from >= to || to > rolling.history.rows)
      r_abort("argument", "The windows must hold rows and move forward.");
  }
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, rolling.steps, rolling.history.columns));
  roll_call call = {rolling, REAL(result)};
  r_run(run_roll, &call);
  UNPROTECT(1);
  return result;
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
