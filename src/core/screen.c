#include "core/screen.h"

#include <math.h>

/* One output of the response, over all rows of the data; zero outside the training rows. */
typedef struct {
  const double *weight;
  const double *weighted_residual;
  double total_weight;
  double by_chance; /* what one degree of freedom explains */
} target;

static double category_score(sr_worker *worker, const double *codes, int levels, sr_rows rows,
                             const target *y) {
  double *weight = SR_ZEROS(worker, double, (size_t)levels + 1);
  double *sum = SR_ZEROS(worker, double, (size_t)levels + 1);
  for (int i = 0; i < rows.count; i++) {
    const int row = rows.index[i], level = isnan(codes[row]) ? 0 : (int)codes[row];
    weight[level] += y->weight[row];
    sum[level] += y->weighted_residual[row];
  }
  double score = y->by_chance;
  int present = 0;
  for (int level = 0; level <= levels; level++)
    if (weight[level] > 0) {
      score += sum[level] / weight[level] * sum[level] - y->by_chance;
      present++;
    }
  return present > 1 ? score : -INFINITY;
}

/* Of the listed rows, whose values are values[row[k]] if `by_row`, else values[k]. Other rows hold
 * the `origin`; if there are none, NaN takes it from the values, which keeps their digits. */
static double number_score(const double *values, const int *row, int count, bool by_row,
                           double origin, const target *y) {
  double sum = 0, squares = 0, cross = 0;
  double missing_weight = 0, missing_sum = 0;
  for (int k = 0; k < count; k++) {
    const double value = values[by_row ? row[k] : k], weight = y->weight[row[k]];
    if (weight == 0) continue;
    if (isnan(value)) {
      missing_weight += weight;
      missing_sum += y->weighted_residual[row[k]];
      continue;
    }
    if (isnan(origin)) origin = value;
    sum += weight * (value - origin);
    squares += weight * (value - origin) * (value - origin);
    cross += y->weighted_residual[row[k]] * (value - origin);
  }
  if (isnan(origin)) return -INFINITY;
  const double seen = y->total_weight - missing_weight;
  squares -= sum / seen * sum;
  cross += sum / seen * missing_sum;
  if (!(squares > 0) && missing_weight == 0) return -INFINITY;
  double score = squares > 0 ? cross / squares * cross - y->by_chance : 0;
  if (missing_weight > 0)
    score += missing_sum * missing_sum * (1 / missing_weight + 1 / seen) - y->by_chance;
  return score;
}

static double column_score(sr_worker *worker, const sr_predictors *x, int j, sr_rows rows,
                           const target *y) {
  if (!x->x) {
    const int start = x->sparse_start[j], count = x->sparse_start[j + 1] - start;
    int stored = 0;
    for (int k = 0; count >= rows.count && k < count; k++)
      stored += y->weight[x->sparse_row[start + k]] > 0;
    return number_score(x->sparse_value + start, x->sparse_row + start, count, false,
                        stored == rows.count ? NAN : 0, y);
  }
  if (x->levels[j]) return category_score(worker, sr_column(x, j), x->levels[j], rows, y);
  return number_score(sr_column(x, j), rows.index, rows.count, true, NAN, y);
}

void sr_screen(sr_worker *worker, const sr_data *data, sr_rows rows, double *scores) {
  const sr_predictors *x = &data->predictors;
  double *weight = SR_ZEROS(worker, double, x->rows);
  double *weighted_residual = SR_ZEROS(worker, double, x->rows);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  for (int j = 0; j < x->columns; j++)
    scores[j] = 0;
  for (int output = 0; output < data->outputs; output++) {
    const double *response = sr_response(data, output), mean = sr_mean(data, response, rows);
    target y = {weight, weighted_residual, 0, 0};
    for (int i = 0; i < rows.count; i++) {
      const int row = rows.index[i];
      weight[row] = sr_weight(data, row);
      weighted_residual[row] = weight[row] * (response[row] - mean);
      y.total_weight += weight[row];
      y.by_chance += weighted_residual[row] * (response[row] - mean) / rows.count;
    }
    for (int j = 0; j < x->columns; j++) {
      scores[j] += column_score(worker, x, j, rows, &y);
      sr_arena_release(&worker->scratch, mark);
      sr_poll(worker);
    }
  }
}
