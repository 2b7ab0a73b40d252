#include "core/predict.h"

#define SECONDS_PER_ROW 2e-7

static int chunk_rows(int rows, int start) {
  return rows - start < SR_PREDICT_ROWS ? rows - start : SR_PREDICT_ROWS;
}

void sr_predict(const sr_learner *learner, sr_request request) {
  const sr_rows rows = request.rows;
  const sr_mark mark = sr_arena_mark(&request.worker->scratch);
  for (int start = 0; start < rows.count; start += request.rows.count) {
    request.rows = (sr_rows){rows.index + start, chunk_rows(rows.count, start)};
    learner->predict(&request);
    request.output.values += request.rows.count;
    sr_arena_release(&request.worker->scratch, mark);
    sr_poll(request.worker);
  }
}

static const int *sequence_from(sr_worker *worker, sr_arena *arena, int first, int count) {
  int *sequence = SR_NEW_IN(worker, arena, int, count);
  for (int i = 0; i < count; i++)
    sequence[i] = first + i;
  return sequence;
}

const int *sr_sequence(sr_worker *worker, sr_arena *arena, int count) {
  return sequence_from(worker, arena, 0, count);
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
      !self->model.classification) {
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
  const int start = chunk * SR_PREDICT_ROWS, count = chunk_rows(self->predictors->rows, start);
  const sr_output output = {self->output.values + start, self->output.stride};
  sr_request request = {.worker = worker,
                        .model = &self->model,
                        .predictors = self->predictors,
                        .rows = {sequence_from(worker, &worker->scratch, start, count), count},
                        .wanted = self->wanted,
                        .wanted_count = self->wanted_count,
                        .output = output};
  if (self->weights) {
    const size_t columns = (size_t)self->wanted_count * (size_t)self->model.outputs;
    request.output = (sr_output){SR_NEW(worker, double, columns *(size_t)count), (size_t)count};
  }
  self->learner->predict(&request);
  if (self->weights) sum_candidates(&request, self->weights, output);
}

sr_job *sr_prediction_job(sr_prediction *prediction) {
  prediction->job = (sr_job){.next_round = start_prediction,
                             .run = predict_chunk,
                             .context = prediction,
                             .main_only = prediction->learner->predict_uses_blas,
                             .cost = SECONDS_PER_ROW * prediction->predictors->rows};
  return &prediction->job;
}
