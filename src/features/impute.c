#include "features/impute.h"

#include "core/sample.h"
#include "linalg/sweep.h"
#include "linalg/vector.h"

enum { MOST_NUMBERS = 256, SAMPLE_ROWS = 1024, SWEEPS = 8 };

int sr_complete_numbers(const sr_design *design, const sr_predictors *predictors, int *feature) {
  int count = 0;
  for (int j = 0; j < design->width; j++) {
    const int column = design->column[j];
    if (predictors->levels[column] > 0 || design->level[j] != SR_FEATURE_VALUE ||
        sr_design_column_end(design, j) > j + 1)
      continue;
    if (feature) feature[count] = j;
    count++;
  }
  return count;
}

static sr_rows places_with_gaps(sr_worker *worker, const sr_design *design,
                                const sr_predictors *predictors, sr_rows rows) {
  int *feature = SR_NEW(worker, int, design->width), *place = SR_ZEROS(worker, int, rows.count);
  for (int k = sr_complete_numbers(design, predictors, feature); k-- > 0;) {
    const double *x = sr_column(predictors, design->column[feature[k]]);
    for (int i = 0; i < rows.count; i++)
      place[i] |= isnan(x[rows.index[i]]) != 0;
  }
  int count = 0;
  for (int i = 0; i < rows.count; i++)
    if (place[i]) place[count++] = i;
  return (sr_rows){place, count};
}

sr_rows sr_places_to_impute(sr_worker *worker, const sr_design *design,
                            const sr_predictors *predictors, sr_rows rows) {
  if (!design->imputation || !predictors->x) return (sr_rows){NULL, 0};
  return places_with_gaps(worker, design, predictors, rows);
}

/* Of a sample of the training rows; the lower triangle. The fewer rows to a number, the larger the
 * ridge on its diagonal. */
static sr_matrix correlations(sr_task *task, const sr_design *design, const int *feature,
                              int count) {
  sr_worker *worker = task->worker;
  sr_random random = sr_stream(0, 0);
  const sr_rows rows = sr_sample_rows(worker, sr_training_rows(task), SAMPLE_ROWS, &random);
  const sr_matrix x = sr_matrix_new(worker, rows.count, count);
  const sr_matrix products = sr_matrix_zeros(worker, count, count);
  const double crowding = (double)count / rows.count;
  for (int k = 0; k < count; k++) {
    const sr_design one = sr_design_part(design, feature[k], 1);
    sr_design_fill(worker, &one, &task->data->predictors, rows, sr_at(x, 0, k));
    sr_scale(1 / (*one.sd * sqrt(rows.count)), sr_at(x, 0, k), (size_t)rows.count);
    for (int j = 0; j <= k; j++)
      *sr_at(products, k, j) = sr_dot(sr_at(x, 0, j), sr_at(x, 0, k), (size_t)rows.count);
    *sr_at(products, k, k) += crowding * crowding * (1 + *sr_at(products, k, k));
  }
  return products;
}

void sr_imputation_learn(sr_task *task, const sr_design *design, int field) {
  sr_worker *worker = task->worker;
  const sr_predictors *predictors = &task->data->predictors;
  int *feature = SR_NEW(worker, int, design->width);
  const int count = sr_complete_numbers(design, predictors, feature);
  if (!predictors->x || sr_directions(task) || count < 2 || count > MOST_NUMBERS) return;
  if (!task->is_saved &&
      places_with_gaps(worker, design, predictors, sr_held_out_rows(task)).count == 0)
    return;
  const sr_matrix inverse = correlations(task, design, feature, count);
  double *room = SR_NEW(worker, double, count);
  for (int k = 0; k < count; k++)
    sr_sweep(inverse, k, room);
  double *slope = sr_model_reals(task, field, (size_t)count * (size_t)count);
  for (int k = 0; k < count; k++)
    for (int j = 0; j < count; j++, slope++)
      if (j != k)
        *slope = -*sr_lower(inverse, j, k) / *sr_at(inverse, k, k) *
                 (design->sd[feature[k]] / design->sd[feature[j]]);
}

/* Several missing numbers are predicted from each other in turn. */
void sr_impute(sr_worker *worker, const sr_design *design, const sr_predictors *predictors,
               sr_rows rows, double *features) {
  if (!design->imputation) return;
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const sr_rows places = sr_places_to_impute(worker, design, predictors, rows);
  int *feature = SR_NEW(worker, int, design->width), *missing = SR_NEW(worker, int, design->width);
  const size_t count = (size_t)sr_complete_numbers(design, predictors, feature);
  double *value = SR_NEW(worker, double, count);
  for (int i = 0; i < places.count; i++) {
    double *own = features + places.index[i];
    int gaps = 0;
    for (size_t k = 0; k < count; k++) {
      value[k] = own[(size_t)rows.count * (size_t)feature[k]];
      if (isnan(sr_column(predictors, design->column[feature[k]])[rows.index[places.index[i]]]))
        missing[gaps++] = (int)k;
    }
    for (int turn = 0; turn < (gaps > 1 ? SWEEPS : 1) * gaps; turn++) {
      const size_t k = (size_t)missing[turn % gaps];
      const int j = feature[k];
      value[k] = sr_dot(design->imputation + count * k, value, count);
      sr_winsorise(sr_design_bounds(design, j), design->mean[j], 1, value + k, 1);
      own[(size_t)rows.count * (size_t)j] = value[k];
    }
    sr_poll(worker);
  }
  sr_arena_release(&worker->scratch, mark);
}
