#include "network/embedding.h"

#include <math.h>
#include <string.h>

#include "core/sample.h"
#include "features/sort.h"
#include "features/summary.h"

enum { SAMPLE_ROWS = 8192, MOST_QUANTILES = 64, MOST_LEVELS = 2048, LEAST_LEVEL_ROWS = 3 };

/* ---- Knots ---- */

/* Quantiles, but a common value counts for no more than one gap between them, which leaves knots
 * for the rest of a column that is mostly zero. */
static int number_knots(sr_worker *worker, const double *x, sr_rows rows, double *knots) {
  int *order = SR_NEW(worker, int, rows.count);
  memcpy(order, rows.index, (size_t)rows.count * sizeof *order);
  sr_sort_index(worker, x, order, rows.count);
  const int most = (int)fmin(MOST_QUANTILES, 2 + sqrt(rows.count)),
            most_ties = rows.count / most + 1;
  int counted = 0, count = 0;
  double *values = SR_NEW(worker, double, rows.count);
  for (int i = 0; i < rows.count && !isnan(x[order[i]]); i++)
    if (i < most_ties || x[order[i]] != x[order[i - most_ties]]) values[counted++] = x[order[i]];
  for (int k = 0; k < most && counted > 0; k++) {
    const double value = values[(counted - 1) * k / (most - 1)];
    if (count == 0 || value > knots[count - 1]) knots[count++] = value;
  }
  return count > 2 ? count : 0;
}

/* The commonest levels. The rare ones share slot 0, and so teach it what a new level is like. */
static int level_knots(sr_worker *worker, const double *x, sr_rows rows, int levels,
                       double *knots) {
  int *tally = SR_ZEROS(worker, int, (size_t)levels + 1), present = 0;
  for (int i = 0; i < rows.count; i++)
    present += tally[sr_code(x[rows.index[i]])]++ == 0;
  if (present <= 2) return 0;
  for (int least = LEAST_LEVEL_ROWS;; least += least / 2) {
    int count = 0;
    for (int code = 1; code <= levels && count <= MOST_LEVELS; code++)
      if (tally[code] >= least) knots[count++] = code;
    if (count <= MOST_LEVELS) return count;
  }
}

sr_embedding sr_embedding_learn(sr_task *task, int dimensions, sr_random *random) {
  sr_worker *worker = task->worker;
  const sr_predictors *predictors = &task->data->predictors;
  const sr_rows rows = sr_training_rows(task);
  const sr_rows sample = sr_sample_rows(worker, rows, SAMPLE_ROWS, random);
  size_t room = 0;
  for (int j = 0; j < predictors->columns; j++)
    room += predictors->levels[j] ? MOST_LEVELS + 1 : MOST_QUANTILES;
  int *column = SR_NEW(worker, int, predictors->columns);
  int *knot_count = SR_NEW(worker, int, predictors->columns);
  double *knots = SR_NEW(worker, double, room);
  sr_embedding embedding = {0, dimensions, column, knot_count, predictors->levels, knots};
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  for (int j = 0; j < predictors->columns && dimensions > 0; j++) {
    const double *x = sr_column(predictors, j);
    const int levels = predictors->levels[j];
    const int count = levels ? level_knots(worker, x, rows, levels, knots)
                             : number_knots(worker, x, sample, knots);
    column[embedding.columns] = j;
    knot_count[embedding.columns] = count;
    embedding.columns += count > 0;
    knots += count;
    sr_arena_release(&worker->scratch, mark);
    sr_poll(worker);
  }
  return embedding;
}

size_t sr_embedding_knots(const sr_embedding *embedding) {
  size_t count = 0;
  for (int c = 0; c < embedding->columns; c++)
    count += (size_t)embedding->knot_count[c];
  return count;
}

/* Always from 0 to `count`, whatever a saved model has for knots. */
static float place_of(double value, const double *knots, int count, bool interpolates) {
  int k = 0;
  for (int left = count; left > 1; left -= left / 2)
    k += knots[k + left / 2] <= value ? left / 2 : 0;
  if (!interpolates || isnan(value)) return knots[k] == value ? (float)(k + 1) : 0;
  const double share = k + 1 < count ? (value - knots[k]) / (knots[k + 1] - knots[k]) : 0;
  return (float)(k + 1 + (share > 0 && share <= 1 ? share : 0));
}

void sr_embedding_places(const sr_embedding *embedding, const sr_predictors *predictors,
                         sr_rows rows, sr_runs places) {
  const double *knots = embedding->knots;
  for (int c = 0; c < embedding->columns; knots += embedding->knot_count[c++]) {
    const double *x = sr_column(predictors, embedding->column[c]);
    float *place = places.values + places.stride * (size_t)c;
    for (int i = 0; i < rows.count; i++)
      place[i] = place_of(x[rows.index[i]], knots, embedding->knot_count[c],
                          sr_embeds_number(embedding, c));
  }
}

/* ---- Values. A column has a run of slots for each dimension. ---- */

static void centre(float *values, int count) {
  float sum = 0;
  for (int k = 0; k < count; k++)
    sum += values[k];
  for (int k = 0; k < count; k++)
    values[k] -= sum / (float)count;
}

void sr_embedding_tabulate(const sr_embedding *embedding, const float *parameters, float *table) {
  memcpy(table, parameters, sr_embedding_size(embedding) * sizeof *table);
  for (int c = 0; c < embedding->columns; c++) {
    const int knots = embedding->knot_count[c];
    for (int d = 0; d < embedding->dimensions; d++, table += knots + 1) {
      if (!sr_embeds_number(embedding, c)) continue;
      for (int k = 1; k < knots; k++)
        table[k + 1] += table[k];
      centre(table + 1, knots);
    }
  }
}

void sr_embed(const sr_embedding *embedding, const float *table, sr_runs places, float *out) {
  const size_t dimensions = (size_t)embedding->dimensions;
  for (int c = 0; c < embedding->columns; c++) {
    const size_t slots = (size_t)embedding->knot_count[c] + 1;
    for (size_t i = 0; i < places.rows; i++) {
      const int slot = (int)places.values[i];
      const float share = places.values[i] - (float)slot, *value = table + slot;
      const size_t next = share > 0;
      for (size_t d = 0; d < dimensions; d++, value += slots)
        out[places.stride * d + i] = value[0] + share * (value[next] - value[0]);
    }
    table += slots * dimensions, out += places.stride * dimensions, places.values += places.stride;
  }
}

void sr_embedding_gradient(const sr_embedding *embedding, sr_runs places, const float *derivatives,
                           float *gradient) {
  const size_t dimensions = (size_t)embedding->dimensions;
  memset(gradient, 0, sr_embedding_size(embedding) * sizeof *gradient);
  for (int c = 0; c < embedding->columns; c++) {
    const int knots = embedding->knot_count[c];
    for (size_t i = 0; i < places.rows; i++) {
      const int slot = (int)places.values[i];
      const float share = places.values[i] - (float)slot;
      const size_t next = share > 0;
      float *sum = gradient + slot;
      for (size_t d = 0; d < dimensions; d++, sum += knots + 1) {
        const float derivative = derivatives[places.stride * d + i];
        sum[0] += (1 - share) * derivative;
        sum[next] += share * derivative;
      }
    }
    for (size_t d = 0; d < dimensions; d++, gradient += knots + 1) {
      if (!sr_embeds_number(embedding, c)) continue;
      centre(gradient + 1, knots);
      for (int k = knots - 1; k > 1; k--)
        gradient[k] += gradient[k + 1];
      gradient[1] = 0; /* centring undoes the first step */
    }
    derivatives += places.stride * dimensions, places.values += places.stride;
  }
}
