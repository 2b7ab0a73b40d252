#include "features/effects.h"

#include <math.h>
#include <string.h>

#include "linalg/vector.h"

/* An effect is only a feature, so a residual of a hundredth will do. */
#define TOLERANCE 1e-2
enum { MOST_STEPS = 30 };

static double indicator(const sr_tokens *tokens, int row) {
  const int length = tokens->start[row + 1] - tokens->start[row];
  return length > 1 ? 1 / sqrt(length) : 1;
}

void sr_token_sums(const sr_tokens *tokens, const double *effects, sr_rows rows, double *sums) {
  for (int i = 0; i < rows.count; i++) {
    const int row = rows.index[i];
    double sum = 0;
    for (int k = tokens->start[row]; k < tokens->start[row + 1]; k++)
      if (tokens->token[k] > 0) sum += effects[tokens->token[k] - 1];
    sums[i] = sum * indicator(tokens, row);
  }
}

/* The transpose of sr_token_sums(). */
static void token_totals(const sr_tokens *tokens, const double *values, sr_rows rows,
                         double *totals) {
  memset(totals, 0, (size_t)tokens->count * sizeof(double));
  for (int i = 0; i < rows.count; i++) {
    const int row = rows.index[i];
    const double value = values[i] * indicator(tokens, row);
    for (int k = tokens->start[row]; k < tokens->start[row + 1]; k++)
      if (tokens->token[k] > 0) totals[tokens->token[k] - 1] += value;
  }
}

typedef struct {
  const sr_tokens *tokens;
  sr_rows rows;
  const double *weight;   /* per row */
  const double *diagonal; /* of the normal equations, without the penalty */
  double penalty;
} ridge;

/* Conjugate gradients, preconditioned by the diagonal, which makes the first step exact where no
 * row has two tokens. `residual` starts as the right-hand side. */
static void solve(sr_worker *worker, const ridge *self, double *residual, double *effects) {
  const int count = self->tokens->count;
  double *direction = SR_ZEROS(worker, double, count), *image = SR_NEW(worker, double, count);
  double *sums = SR_NEW(worker, double, self->rows.count);
  double first = 0, previous = INFINITY;
  for (int step = 0; step < MOST_STEPS; step++) {
    double size = 0;
    for (int t = 0; t < count; t++) {
      image[t] = residual[t] / (self->diagonal[t] + self->penalty);
      size += image[t] * residual[t];
    }
    if (step == 0) first = size;
    if (!(size > TOLERANCE * TOLERANCE * first)) return;
    for (int t = 0; t < count; t++)
      direction[t] = image[t] + size / previous * direction[t];
    previous = size;
    sr_token_sums(self->tokens, direction, self->rows, sums);
    for (int i = 0; i < self->rows.count; i++)
      sums[i] *= self->weight[i];
    token_totals(self->tokens, sums, self->rows, image);
    for (int t = 0; t < count; t++)
      image[t] += self->penalty * direction[t];
    const double length = size / sr_dot(direction, image, (size_t)count);
    for (int t = 0; t < count; t++) {
      effects[t] += length * direction[t];
      residual[t] -= length * image[t];
    }
    sr_poll(worker);
  }
}

void sr_token_effects(sr_worker *worker, const sr_tokens *tokens, const sr_data *response,
                      sr_rows rows, double penalty, double *effects) {
  const size_t count = (size_t)tokens->count, outputs = (size_t)response->outputs;
  if (count == 0) return;
  memset(effects, 0, count * (outputs + 1) * sizeof(double));
  if (rows.count == 0) return;
  const double *weight = sr_unit_weights(worker, &worker->scratch, response, rows);
  double *values = SR_NEW(worker, double, rows.count);
  double *diagonal = SR_NEW(worker, double, count), *totals = SR_NEW(worker, double, count);
  for (int i = 0; i < rows.count; i++)
    values[i] = weight[i] * indicator(tokens, rows.index[i]);
  token_totals(tokens, values, rows, diagonal);
  const ridge problem = {tokens, rows, weight, diagonal, penalty};
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  for (size_t output = 0; output < outputs; output++) {
    const double *y = sr_response(response, (int)output), mean = sr_mean(response, y, rows);
    for (int i = 0; i < rows.count; i++)
      values[i] = weight[i] * (y[rows.index[i]] - mean);
    token_totals(tokens, values, rows, totals);
    solve(worker, &problem, totals, effects + count * output);
    sr_arena_release(&worker->scratch, mark);
  }
  for (size_t t = 0; t < count; t++)
    effects[count * outputs + t] = diagonal[t] / rows.count;
}
