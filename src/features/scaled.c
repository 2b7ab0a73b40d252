#include "features/scaled.h"

#include <math.h>

#include "core/sample.h"
#include "linalg/vector.h"

enum { TRANSFORM = SR_DESIGN_FIELD_COUNT, SAMPLE_ROWS = 4096 };

/* A value v becomes scale * (asinh(bend * (v - origin)) - offset), or scale * v with no bend. */
enum { ORIGIN, BEND, OFFSET, SCALE, TRANSFORM_LENGTH };

/* A change of level sets two indicators, so both kinds move a row by about two deviations. */
#define INDICATOR_SIZE 1.4
#define TWO_VALUED_SIZE 2.0
#define FARTHEST 1e4

/* The deviation over the mean distance from the median is 1.25 for a normal column, 1.44 for an
 * exponential one and 1.9 for a log-normal one. Bending starts and is complete at these ratios. */
#define LIGHT_TAILS 1.3
#define HEAVY_TAILS 1.7

/* The distance between the values if there are exactly two, else 0. `missing` is NULL, or positive
 * where a value was imputed. */
static double two_valued_gap(const double *v, const double *missing, int n) {
  double seen[2];
  int count = 0;
  for (int i = 0; i < n; i++) {
    if (missing && missing[i] > 0) continue;
    if ((count > 0 && v[i] == seen[0]) || (count > 1 && v[i] == seen[1])) continue;
    if (count == 2) return 0;
    seen[count++] = v[i];
  }
  return count == 2 ? fabs(seen[1] - seen[0]) : 0;
}

/* Within a few rounding errors of asinh() in absolute terms, and quicker. */
static double bent(double v, const double *transform) {
  const double u = transform[BEND] * (v - transform[ORIGIN]), size = fabs(u);
  return copysign(log(size < 1e8 ? size + sqrt(size * size + 1) : 2 * fmin(size, 1e300)), u);
}

static double deviation_of(const double *v, const double *w, int n, double *mean) {
  *mean = sr_dot(v, w, (size_t)n) / n;
  double squares = 0;
  for (int i = 0; i < n; i++)
    squares += w[i] * (v[i] - *mean) * (v[i] - *mean);
  return sqrt(squares / n);
}

/* By skewness and kurtosis, which cost far less than a median. `v` is centred. */
static bool is_plainly_light(const double *v, const double *w, int n, double sd) {
  const double scale = 1 / sd;
  double third = 0, fourth = 0;
  for (int i = 0; i < n; i++) {
    const double z = v[i] * scale, cube = w[i] * z * z * z;
    third += cube;
    fourth += cube * z;
  }
  return fabs(third) < 0.4 * n && fourth < 3.5 * n;
}

/* Overwrites `v`. */
static void bend_tails(double *v, const double *w, int n, int *index, double *transform) {
  for (int i = 0; i < n; i++)
    index[i] = i;
  sr_select(v, index, n, n / 2);
  const double median = v[index[n / 2]];
  double distance = 0, mean = 0;
  for (int i = 0; i < n; i++)
    distance += w[i] * fabs(v[i] - median);
  distance /= n;
  const double tails = deviation_of(v, w, n, &mean) / distance;
  /* The mean distance that a column symmetric like the shorter side would have. */
  const double unit = fmax(distance - fabs(mean - median), 0.3 * distance);
  if (!(distance > 0 && tails > LIGHT_TAILS + 1e-3)) return;
  transform[ORIGIN] = median;
  transform[BEND] = fmin(1, (tails - LIGHT_TAILS) / (HEAVY_TAILS - LIGHT_TAILS)) / unit;
  for (int i = 0; i < n; i++)
    v[i] = bent(v[i], transform);
  transform[SCALE] = 1 / fmax(deviation_of(v, w, n, &transform[OFFSET]), 1e-6);
}

int sr_features_learn(sr_task *task, int most_levels, sr_random *random) {
  sr_worker *worker = task->worker;
  const sr_design design =
      sr_design_learn(task, (sr_design_options){most_levels, true, .clip = true});
  double *transforms = sr_model_reals(task, TRANSFORM, (size_t)design.width * TRANSFORM_LENGTH);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const sr_rows rows = sr_sample_rows(worker, sr_training_rows(task), SAMPLE_ROWS, random);
  const sr_sample sample = sr_sample_of(worker, task->data, rows);
  double *values = SR_NEW(worker, double, (size_t)rows.count *(size_t)design.width);
  int *index = SR_NEW(worker, int, rows.count);
  sr_design_fill(worker, &design, &task->data->predictors, rows, values);
  for (int j = 0; j < design.width; j++) {
    double *transform = transforms + (size_t)j * TRANSFORM_LENGTH;
    double *v = values + (size_t)j * (size_t)rows.count;
    transform[SCALE] = INDICATOR_SIZE;
    if (design.level[j] != SR_FEATURE_VALUE) continue;
    const bool has_missing = sr_design_column_end(&design, j) > j + 1;
    const double gap = two_valued_gap(v, has_missing ? v + rows.count : NULL, rows.count);
    transform[SCALE] = gap > 0 ? TWO_VALUED_SIZE / fmax(gap, design.sd[j]) : 1 / design.sd[j];
    if (gap == 0 && !is_plainly_light(v, sample.w, rows.count, design.sd[j]))
      bend_tails(v, sample.w, rows.count, index, transform);
    sr_poll(worker);
  }
  sr_arena_release(&worker->scratch, mark);
  return design.width;
}

bool sr_features_are_valid(const sr_model *model, const sr_predictors *predictors) {
  return sr_design_is_valid(model, predictors) &&
         model->field[TRANSFORM].length == (size_t)sr_design_of(model).width * TRANSFORM_LENGTH;
}

double *sr_features(sr_worker *worker, const sr_model *model, const sr_predictors *predictors,
                    sr_rows rows) {
  const sr_design design = sr_design_of(model);
  double *values = SR_NEW(worker, double, (size_t)rows.count *(size_t)design.width);
  sr_design_fill(worker, &design, predictors, rows, values);
  for (int j = 0; j < design.width; j++) {
    const double *transform = model->field[TRANSFORM].reals + (size_t)j * TRANSFORM_LENGTH;
    double *v = values + (size_t)j * (size_t)rows.count;
    if (transform[BEND] != 0)
      for (int i = 0; i < rows.count; i++)
        v[i] = bent(v[i], transform) - transform[OFFSET];
    sr_scale(transform[SCALE], v, (size_t)rows.count);
    sr_clamp(-FARTHEST, FARTHEST, v, (size_t)rows.count);
  }
  return values;
}
