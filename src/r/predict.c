/* The entry point that predicts from fitted members. */
#include "core/predict.h"
#include "r/data.h"

typedef struct {
  sr_prediction *predictions;
  sr_job **jobs;
  int count, threads;
} predicting;

static SEXP run_predictions(void *context) {
  const predicting *self = context;
  r_run_jobs(self->jobs, self->count, self->threads, R_NilValue);
  return R_NilValue;
}

static void free_predictions(void *context) {
  const predicting *self = context;
  for (int m = 0; m < self->count; m++)
    sr_arena_free(&self->predictions[m].arena);
}

/* `weights` has one value per candidate of the whole stack; those that are not zero are wanted. */
static void choose_candidates(sr_prediction *self, SEXP member, SEXP weights, bool summed) {
  const int count = self->model.candidates;
  const int *place = r_ints(r_element(member, "candidates"), count, "candidates");
  const double *all = r_reals(weights, -1, "weights");
  int *wanted = (int *)R_alloc((size_t)count, sizeof(int));
  double *own = (double *)R_alloc((size_t)count, sizeof(double));
  for (int k = 0; k < count; k++) {
    r_require(place[k] >= 1 && place[k] <= XLENGTH(weights), "candidates");
    own[k] = all[place[k] - 1];
    if (own[k] != 0) wanted[self->wanted_count++] = k;
  }
  r_require(self->wanted_count > 0, "weights");
  self->wanted = wanted;
  self->weights = summed ? own : NULL;
}

/* Predicts each member from its own element of `inputs`. The result has a block of columns for each
 * wanted candidate or, if `summed`, for each member's weighted sum. */
SEXP C_predict_members(SEXP members, SEXP inputs, SEXP weights, SEXP summed, SEXP family,
                       SEXP response_columns, SEXP threads) {
  const int count = r_list_length(members, "members");
  r_require(count > 0 && r_list_length(inputs, "inputs") == count, "members");
  const int outputs = r_int(response_columns, 1, INT_MAX, "outputs");
  predicting self = {(sr_prediction *)R_alloc((size_t)count, sizeof(sr_prediction)),
                     (sr_job **)R_alloc((size_t)count, sizeof(sr_job *)), count,
                     r_int(threads, 1, INT_MAX, "threads")};
  sr_predictors *predictors = (sr_predictors *)R_alloc((size_t)count, sizeof(sr_predictors));
  double columns = 0;
  for (int m = 0; m < count; m++) {
    SEXP member = VECTOR_ELT(members, m), input = VECTOR_ELT(inputs, m);
    const bool as_before = m > 0 && input == VECTOR_ELT(inputs, m - 1);
    predictors[m] = as_before ? predictors[m - 1] : r_predictors(input);
    r_require(predictors[m].rows == predictors[0].rows, "inputs");
    sr_prediction *prediction = &self.predictions[m];
    *prediction =
        (sr_prediction){.learner = r_engine(member, &predictors[m]), .predictors = &predictors[m]};
    prediction->model =
        r_model(member, prediction->learner, &predictors[m], outputs, r_family(family, outputs));
    choose_candidates(prediction, member, weights, r_flag(summed, "summed"));
    columns += (double)outputs * (prediction->weights ? 1 : prediction->wanted_count);
  }
  r_require(columns <= INT_MAX, "candidates");

  SEXP z = PROTECT(r_new_matrix(predictors[0].rows, (int)columns));
  sr_output output = {REAL(z), (size_t)predictors[0].rows};
  for (int m = 0; m < count && output.stride > 0; m++) {
    sr_prediction *prediction = &self.predictions[m];
    prediction->output = output;
    self.jobs[m] = sr_prediction_job(prediction);
    output.values += output.stride * (size_t)outputs *
                     (size_t)(prediction->weights ? 1 : prediction->wanted_count);
  }
  if (output.stride > 0) R_ExecWithCleanup(run_predictions, &self, free_predictions, &self);
  UNPROTECT(1);
  return z;
}
