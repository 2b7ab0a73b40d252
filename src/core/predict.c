#include "core/predict.h"

#include <math.h>

#include "linalg/vector.h"

#define SECONDS_PER_ROW 2e-7

static void predict_in_range(const sr_learner *learner, const sr_request *request) {
  const sr_model *model = request->model;
  learner->predict(request);
  if (learner->has_likelihood || model->family->is_quadratic) return;
  for (int k = 0; k < request->wanted_count; k++)
    for (int output = 0; output < model->outputs; output++)
      sr_clamp(fmax(model->least_mean, model->family->lowest), model->family->highest,
               sr_output_column(request, k, output), (size_t)request->rows.count);
}

void sr_predict(const sr_learner *learner, sr_request request) {
  const sr_rows rows = request.rows;
  const sr_mark mark = sr_arena_mark(&request.worker->scratch);
  for (int start = 0; start < rows.count; start += request.rows.count) {
    request.rows = sr_rows_from(rows, start, SR_PREDICT_ROWS);
    predict_in_range(learner, &request);
    request.output.values += request.rows.count;
    sr_arena_release(&request.worker->scratch, mark);
    sr_poll(request.worker);
  }
}

static sr_rows rows_of_chunk(sr_worker *worker, int rows, int start) {
  const int count = rows - start < SR_PREDICT_ROWS ? rows - start : SR_PREDICT_ROWS;
  int *index = sr_sequence(worker, count);
  for (int i = 0; i < count; i++)
    index[i] += start;
  return (sr_rows){index, count};
}

/* The one-candidate model that predicts a weighted sum; its new arrays are in `arena`. */
static sr_model collapse(sr_worker *worker, sr_arena *arena, const sr_learner *learner,
                         const sr_model *model, const double *weights) {
  sr_task task = {.worker = worker, .kept = arena, .model = *model};
  task.model.candidates = 1;
  learner->collapse(&task, model, weights);
  return task.model;
}

static int start_prediction(sr_worker *worker, sr_job *job) {
  static const int only_candidate = 0;
  sr_prediction *self = job->context;
  if (job->round > 0) return 0;
  if (self->weights && self->wanted_count > 1 && self->learner->collapse &&
      self->model.family->is_quadratic) {
    self->model = collapse(worker, &self->arena, self->learner, &self->model, self->weights);
    self->wanted = &only_candidate;
    self->wanted_count = 1;
    self->weights = NULL;
  }
  const int rows = self->predictors->rows;
  return rows / SR_PREDICT_ROWS + (rows % SR_PREDICT_ROWS > 0);
}

static void sum_candidates(const sr_request *request, const double *weights, sr_output sum) {
  for (int output = 0; output < request->model->outputs; output++) {
    double *out = sum.values + sum.stride * (size_t)output;
    for (int i = 0; i < request->rows.count; i++)
      out[i] = 0;
    for (int k = 0; k < request->wanted_count; k++) {
      const double *values = sr_output_column(request, k, output);
      for (int i = 0; i < request->rows.count; i++)
        out[i] += weights[request->wanted[k]] * values[i];
    }
  }
}

static void predict_chunk(sr_worker *worker, sr_job *job, int chunk) {
  const sr_prediction *self = job->context;
  const int start = chunk * SR_PREDICT_ROWS;
  const sr_rows rows = rows_of_chunk(worker, self->predictors->rows, start);
  const sr_output output = {self->output.values + start, self->output.stride};
  sr_request request = {.worker = worker,
                        .model = &self->model,
                        .predictors = self->predictors,
                        .rows = rows,
                        .wanted = self->wanted,
                        .wanted_count = self->wanted_count,
                        .output = output};
  if (self->weights) {
    const size_t columns = (size_t)self->wanted_count * (size_t)self->model.outputs;
    request.output =
        (sr_output){SR_NEW(worker, double, columns *(size_t)rows.count), (size_t)rows.count};
  }
  predict_in_range(self->learner, &request);
  if (self->weights) sum_candidates(&request, self->weights, output);
}

sr_job *sr_prediction_job(sr_prediction *prediction) {
  prediction->job = (sr_job){.next_round = start_prediction,
                             .run = predict_chunk,
                             .context = prediction,
                             .cost = SECONDS_PER_ROW * prediction->predictors->rows};
  return &prediction->job;
}
