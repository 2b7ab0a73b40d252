/* Entry points for weights and quantiles that follow a stream of outcomes. */

#include "solve/online.h"
#include "r/bridge.h"
#include "solve/tracking.h"

static sr_timeline read_timeline(SEXP list, int rows) {
  SEXP row = r_element(list, "row"), matured = r_element(list, "matured");
  const int steps = Rf_length(row);
  const sr_timeline timeline = {steps, r_positions(row, steps, rows, "row"),
                                r_positions(matured, Rf_length(matured), rows, "matured"),
                                r_ints(r_element(list, "end"), steps, "end")};
  bool forward = steps == 0 || timeline.end[steps - 1] <= Rf_length(matured);
  for (int step = 0; step < steps; step++)
    forward &= timeline.end[step] >= (step > 0 ? timeline.end[step - 1] : 0);
  r_require(forward, "end");
  return timeline;
}

static sr_online read_online(SEXP rule, SEXP held, SEXP variance_powers, SEXP timeline) {
  sr_online online = {.rule = (sr_online_rule)r_int(rule, 0, SR_ONLINE_RULES - 1, "rule"),
                      .variance_powers = r_reals(variance_powers, 2, "variance_powers")};
  int rows, columns;
  online.y = r_matrix(r_element(held, "y"), &online.rows, &online.outputs, "y");
  online.z = r_matrix(r_element(held, "z"), &rows, &columns, "z");
  r_require(rows == online.rows && online.outputs > 0 && columns > 0 &&
                columns % online.outputs == 0,
            "z");
  online.forecasters = columns / online.outputs;
  SEXP weights = r_element(held, "weights");
  if (weights != R_NilValue) online.case_weights = r_reals(weights, rows, "weights");
  online.timeline = read_timeline(timeline, rows);
  return online;
}

typedef struct {
  sr_online online;
  sr_regrets state;
  double *weights, *predicted;
} online_call;

static void run_online(sr_worker *worker, void *context) {
  const online_call *call = context;
  sr_weigh_online(worker, &call->online, call->state, call->weights, call->predicted);
}

/* `predicted` is like `y`, and holds the combined forecasts that were made earlier. Only the steps'
 * rows of the weights are written. */
SEXP C_weigh_online(SEXP rule, SEXP held, SEXP variance_powers, SEXP timeline, SEXP state,
                    SEXP predicted) {
  online_call call = {.online = read_online(rule, held, variance_powers, timeline)};
  const R_xlen_t count = call.online.forecasters;
  r_reals(state, 2 * count + 2, "state");
  r_reals(predicted, (R_xlen_t)call.online.rows * call.online.outputs, "predicted");
  const char *names[] = {"weights", "predicted", "state", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  call.weights = REAL(SET_VECTOR_ELT(result, 0, r_new_matrix(call.online.rows, (int)count)));
  call.predicted = REAL(SET_VECTOR_ELT(result, 1, Rf_duplicate(predicted)));
  double *sums = REAL(SET_VECTOR_ELT(result, 2, Rf_duplicate(state)));
  call.state = (sr_regrets){sums, sums + count, sums + 2 * count, sums + 2 * count + 1};
  r_run(run_online, &call);
  UNPROTECT(1);
  return result;
}

SEXP C_track_quantile(SEXP errors, SEXP weights, SEXP timeline, SEXP probability, SEXP start) {
  const int rows = Rf_length(errors);
  const sr_tracking tracking = {r_reals(errors, rows, "errors"), r_reals(weights, rows, "weights"),
                                read_timeline(timeline, rows), r_real(probability, "probability"),
                                r_real(start, "start")};
  SEXP quantiles = Rf_allocVector(REALSXP, rows);
  for (int i = 0; i < rows; i++)
    REAL(quantiles)[i] = NA_REAL;
  sr_track_quantile(&tracking, REAL(quantiles));
  return quantiles;
}
