#include "network/embedding.h"

#include <math.h>
#include <string.h>

#include "core/lanes.h"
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

/* For each value, the last knot that is not above it, or the first. The values take each step of
 * the bisection in turn, so that their loads overlap. */
static void bisect(const double *values, int rows, const double *knots, int count, int *found) {
  memset(found, 0, (size_t)rows * sizeof *found);
  for (int left = count; left > 1; left -= left / 2)
    for (int i = 0; i < rows; i++)
      found[i] += -(knots[found[i] + left / 2] <= values[i]) & left / 2;
}

/* Always from 0 to `count`, whatever a saved model has for knots. */
static float place_of(double value, const double *knots, int count, int k, bool interpolates) {
  if (!interpolates || isnan(value)) return knots[k] == value ? (float)(k + 1) : 0;
  const double share = k + 1 < count ? (value - knots[k]) / (knots[k + 1] - knots[k]) : 0;
  return (float)(k + 1 + (share > 0 && share <= 1 ? share : 0));
}

void sr_embedding_places(sr_worker *worker, const sr_embedding *embedding,
                         const sr_predictors *predictors, sr_rows rows, sr_runs places) {
  double *values = SR_NEW(worker, double, rows.count);
  int *knot = SR_NEW(worker, int, rows.count);
  const double *knots = embedding->knots;
  for (int c = 0; c < embedding->columns; knots += embedding->knot_count[c++]) {
    const double *x = sr_column(predictors, embedding->column[c]);
    const int count = embedding->knot_count[c];
    const bool interpolates = sr_embeds_number(embedding, c);
    for (int i = 0; i < rows.count; i++)
      values[i] = x[rows.index[i]];
    bisect(values, rows.count, knots, count, knot);
    float *place = places.values + places.stride * (size_t)c;
    for (int i = 0; i < rows.count; i++)
      place[i] = place_of(values[i], knots, count, knot[i], interpolates);
  }
}

/* ---- Values. A column has a table, in which each slot's values lie together. ---- */

/* A slot's values are taken four at a time. Where fewer are left, the rest are zeros. */
typedef sr_four_floats four;

SR_INLINE four read_four(const float *from, size_t step, size_t left) {
  if (left >= 4) return (four){from[0], from[step], from[2 * step], from[3 * step]};
  return (four){from[0], left > 1 ? from[step] : 0, left > 2 ? from[2 * step] : 0, 0};
}

SR_INLINE void write_four(four values, float *to, size_t step, size_t left) {
  if (left >= 4 && step == 1) {
    *(four *)to = values;
    return;
  }
  SR_UNROLL
  for (size_t d = 0; d < 4; d++)
    if (d < left) to[d * step] = values[d];
}

/* Replaces the values of `count` slots, `step` apart, by their running sums. */
SR_INLINE void accumulate(float *slot, int count, ptrdiff_t step, size_t left) {
  four sum = {0};
  for (int k = 0; k < count; k++) {
    sum += read_four(slot + k * step, 1, left);
    write_four(sum, slot + k * step, 1, left);
  }
}

SR_INLINE void centre(float *slot, int count, ptrdiff_t step, size_t left) {
  four mean = {0};
  for (int k = 0; k < count; k++)
    mean += read_four(slot + k * step, 1, left);
  mean /= (float)count;
  for (int k = 0; k < count; k++)
    write_four(read_four(slot + k * step, 1, left) - mean, slot + k * step, 1, left);
}

void sr_embedding_tabulate(const sr_embedding *embedding, const float *parameters, float *table) {
  const ptrdiff_t width = embedding->dimensions;
  memcpy(table, parameters, sr_embedding_size(embedding) * sizeof *table);
  for (int c = 0; c < embedding->columns; table += width * (embedding->knot_count[c++] + 1))
    for (ptrdiff_t d = 0; d < width && sr_embeds_number(embedding, c); d += 4) {
      accumulate(table + width + d, embedding->knot_count[c], width, (size_t)(width - d));
      centre(table + width + d, embedding->knot_count[c], width, (size_t)(width - d));
    }
}

void sr_embed(const sr_embedding *embedding, const float *table, sr_runs places, float *out) {
  const size_t width = (size_t)embedding->dimensions;
  for (int c = 0; c < embedding->columns; c++) {
    for (size_t d = 0; d < width; d += 4)
      for (size_t i = 0; i < places.rows; i++) {
        const int slot = (int)places.values[i];
        const float share = places.values[i] - (float)slot, *at = table + width * (size_t)slot + d;
        const four here = read_four(at, 1, width - d);
        const four next = read_four(at + width * (share > 0), 1, width - d);
        write_four(here + share * (next - here), out + places.stride * d + i, places.stride,
                   width - d);
      }
    table += width * ((size_t)embedding->knot_count[c] + 1);
    out += places.stride * width, places.values += places.stride;
  }
}

void sr_embedding_gradient(const sr_embedding *embedding, sr_runs places, const float *derivatives,
                           float *gradient) {
  const size_t width = (size_t)embedding->dimensions;
  memset(gradient, 0, sr_embedding_size(embedding) * sizeof *gradient);
  for (int c = 0; c < embedding->columns; c++) {
    const int knots = embedding->knot_count[c];
    for (size_t d = 0; d < width; d += 4) {
      const size_t left = width - d;
      for (size_t i = 0; i < places.rows; i++) {
        const int slot = (int)places.values[i];
        const float share = places.values[i] - (float)slot;
        const four slope = read_four(derivatives + places.stride * d + i, places.stride, left);
        float *here = gradient + width * (size_t)slot + d, *next = here + width * (share > 0);
        write_four(read_four(here, 1, left) + (1 - share) * slope, here, 1, left);
        write_four(read_four(next, 1, left) + share * slope, next, 1, left);
      }
      if (!sr_embeds_number(embedding, c)) continue;
      float *first = gradient + width + d;
      centre(first, knots, (ptrdiff_t)width, left);
      accumulate(first + width * (size_t)(knots - 1), knots, -(ptrdiff_t)width, left);
      write_four((four){0}, first, 1, left); /* centring undoes the first step */
    }
    gradient += width * ((size_t)knots + 1);
    derivatives += places.stride * width, places.values += places.stride;
  }
}
