#include "features/design.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "features/impute.h"

enum { COLUMN, LEVEL, MEAN, SD, BOUNDS, IMPUTATION, POOLED };

/* A design under construction. */
typedef struct {
  bool with_constants;
  int width, pooled_count;
  int *column, *level, *pooled;
  double *mean, *sd;
} draft;

static void add_feature(draft *d, int column, int level, double mean, double variance) {
  if (d->with_constants && !(variance > 0)) variance = mean * mean;
  if (!(variance > 0)) return;
  d->column[d->width] = column;
  d->level[d->width] = level;
  d->mean[d->width] = mean;
  d->sd[d->width++] = sqrt(variance);
}

/* `total` is summed like `weight`, so that the two are equal for a constant indicator. */
static void add_indicator(draft *d, int column, int level, double weight, double total) {
  add_feature(d, column, level, weight / total, weight / total * ((total - weight) / total));
}

static void add_pooled(draft *d, int column, int code) {
  int *pair = d->pooled + 2 * (size_t)d->pooled_count++;
  pair[0] = column;
  pair[1] = code;
}

static void add_number(draft *d, int column, const sr_column_summary *own) {
  if (own->present == 0) return;
  const double total = own->present + own->missing;
  add_feature(d, column, SR_FEATURE_VALUE, own->mean, own->squares / total);
  add_indicator(d, column, SR_FEATURE_MISSING, own->missing, total);
}

/* The number is the rank among training levels, since codes also count held-out levels. */
static void add_ranks(draft *d, int column, const sr_tally *tallies, int levels) {
  double present = 0, mean = 0, squares = 0;
  for (int code = 1, rank = 0; code <= levels; code++) {
    if (tallies[code].rows == 0) continue;
    add_pooled(d, column, code);
    const double deviation = ++rank - mean, before = present;
    present += tallies[code].weight;
    mean += deviation * (tallies[code].weight / present);
    squares += deviation * deviation * before * (tallies[code].weight / present);
  }
  const double total = present + tallies[0].weight;
  add_feature(d, column, SR_FEATURE_VALUE, mean, squares / total);
  add_indicator(d, column, SR_FEATURE_MISSING, tallies[0].weight, total);
}

typedef struct {
  int rows, code;
} frequency;

/* By rows, not weight, whose ties would fall differently when the weights are rescaled. */
static int more_frequent_first(const void *left, const void *right) {
  const frequency *a = left, *b = right;
  return a->rows != b->rows ? b->rows - a->rows : a->code - b->code;
}

/* The most frequent level that gets no indicator; it has no rows if all get one. */
static frequency first_left_out(sr_worker *worker, const sr_tally *tallies, int levels, int room) {
  frequency found = {0, 0};
  if (levels <= room) return found;
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  frequency *ranked = SR_NEW(worker, frequency, levels);
  int seen = 0;
  for (int code = 1; code <= levels; code++)
    if (tallies[code].rows > 0) ranked[seen++] = (frequency){tallies[code].rows, code};
  if (seen > room) {
    qsort(ranked, (size_t)seen, sizeof *ranked, more_frequent_first);
    found = ranked[room > 0 ? room : 0];
  }
  sr_arena_release(&worker->scratch, mark);
  return found;
}

static void add_levels(sr_worker *worker, draft *d, int column, const sr_tally *tallies, int levels,
                       int max_levels) {
  const frequency cut = first_left_out(worker, tallies, levels, max_levels - (tallies[0].rows > 0));
  double total = 0;
  for (int code = 0; code <= levels; code++)
    total += tallies[code].weight;
  for (int code = 1; code <= levels; code++) {
    if (tallies[code].rows == 0) continue;
    if (more_frequent_first(&(frequency){tallies[code].rows, code}, &cut) < 0)
      add_indicator(d, column, code, tallies[code].weight, total);
    else
      add_pooled(d, column, code);
  }
  if (tallies[0].weight < total)
    add_indicator(d, column, SR_FEATURE_MISSING, tallies[0].weight, total);
}

sr_design sr_design_draft(sr_worker *worker, sr_arena *arena, const sr_predictors *predictors,
                          const sr_summary *summary, sr_design_options options,
                          bool with_constants) {
  size_t codes = 0;
  for (int column = 0; column < predictors->columns; column++)
    codes += (size_t)predictors->levels[column];
  const size_t room = codes + 2 * (size_t)predictors->columns;
  draft d = {.with_constants = with_constants,
             .column = SR_NEW_IN(worker, arena, int, room),
             .level = SR_NEW_IN(worker, arena, int, room),
             .pooled = SR_NEW_IN(worker, arena, int, 2 * codes),
             .mean = SR_NEW_IN(worker, arena, double, room),
             .sd = SR_NEW_IN(worker, arena, double, room)};
  for (int column = 0; column < predictors->columns; column++) {
    const int levels = predictors->levels[column];
    const sr_column_summary *own = summary->column + column;
    if (levels == 0)
      add_number(&d, column, own);
    else if (options.ordered_as_number && predictors->ordered[column])
      add_ranks(&d, column, own->tally, levels);
    else
      add_levels(worker, &d, column, own->tally, levels, options.max_levels);
  }
  double *bounds = summary->bounds ? SR_NEW_IN(worker, arena, double, 2 * (size_t)d.width) : NULL;
  for (size_t j = 0; bounds && j < (size_t)d.width; j++) {
    bounds[2 * j] = summary->bounds[d.column[j]].lowest;
    bounds[2 * j + 1] = summary->bounds[d.column[j]].highest;
  }
  return (sr_design){d.width,  d.column,       d.level, d.mean, d.sd,
                     d.pooled, d.pooled_count, bounds,  NULL};
}

sr_design sr_design_store(sr_task *task, const sr_design *design, const bool *used) {
  size_t width = 0;
  for (int j = 0; j < design->width; j++)
    width += !used || used[design->column[j]];
  int *column = sr_model_ints(task, COLUMN, width), *level = sr_model_ints(task, LEVEL, width);
  double *mean = sr_model_reals(task, MEAN, width), *sd = sr_model_reals(task, SD, width);
  double *bounds = sr_model_reals(task, BOUNDS, design->bounds ? 2 * width : 0);
  for (size_t j = 0, k = 0; j < (size_t)design->width; j++) {
    if (used && !used[design->column[j]]) continue;
    column[k] = design->column[j], level[k] = design->level[j];
    mean[k] = design->mean[j], sd[k] = design->sd[j];
    if (design->bounds) memcpy(bounds + 2 * k, design->bounds + 2 * j, 2 * sizeof *bounds);
    k++;
  }
  const size_t pooled_length = 2 * (size_t)design->pooled_count;
  int *pooled = sr_model_ints(task, POOLED, pooled_length);
  for (size_t i = 0; i < pooled_length; i++)
    pooled[i] = design->pooled[i];
  const sr_design stored = sr_design_of(&task->model);
  if (stored.bounds) sr_imputation_learn(task, &stored, IMPUTATION);
  return sr_design_of(&task->model);
}

sr_design sr_design_of_training(sr_task *task, sr_design_options options) {
  sr_worker *worker = task->worker;
  const sr_predictors *predictors = &task->data->predictors;
  const sr_rows rows = sr_training_rows(task);
  const sr_interval *bounds = options.clip ? sr_bounds_of(worker, predictors, rows).column : NULL;
  const sr_summary summary = sr_summarise(worker, &worker->scratch, task->data, rows, bounds);
  return sr_design_draft(worker, &worker->scratch, predictors, &summary, options, false);
}

sr_design sr_design_learn(sr_task *task, sr_design_options options) {
  const sr_design design = sr_design_of_training(task, options);
  return sr_design_store(task, &design, NULL);
}

sr_design sr_design_part(const sr_design *design, int first, int width) {
  return (sr_design){.width = width,
                     .column = design->column + first,
                     .level = design->level + first,
                     .mean = design->mean + first,
                     .sd = design->sd + first,
                     .bounds = design->bounds ? design->bounds + 2 * (size_t)first : NULL};
}

sr_design sr_design_of(const sr_model *model) {
  const sr_array *field = model->field;
  return (sr_design){.width = (int)field[COLUMN].length,
                     .column = field[COLUMN].ints,
                     .level = field[LEVEL].ints,
                     .mean = field[MEAN].reals,
                     .sd = field[SD].reals,
                     .pooled = field[POOLED].ints,
                     .pooled_count = (int)(field[POOLED].length / 2),
                     .bounds = field[BOUNDS].length ? field[BOUNDS].reals : NULL,
                     .imputation = field[IMPUTATION].length ? field[IMPUTATION].reals : NULL};
}

/* Whether a column follows the one before it and has the level. */
static bool is_in_order(const sr_predictors *predictors, int before, int column, int level) {
  return column >= before && column < predictors->columns && level <= predictors->levels[column];
}

bool sr_design_is_valid(const sr_model *model, const sr_predictors *predictors) {
  const sr_array *field = model->field;
  const size_t width = field[COLUMN].length;
  if (width > INT32_MAX || field[LEVEL].length != width || field[MEAN].length != width ||
      field[SD].length != width || field[POOLED].length > INT32_MAX)
    return false;
  const sr_design design = sr_design_of(model);
  for (int j = 0; j < design.width; j++)
    if (!is_in_order(predictors, j > 0 ? design.column[j - 1] : 0, design.column[j],
                     design.level[j]) ||
        design.level[j] < SR_FEATURE_MISSING || !isfinite(design.mean[j]) ||
        !isfinite(design.sd[j]) || design.sd[j] <= 0)
      return false;
  for (int i = 0; i < design.pooled_count; i++) {
    const int *pair = design.pooled + 2 * (size_t)i;
    if (!is_in_order(predictors, i > 0 ? pair[-2] : 0, pair[0], pair[1]) || pair[1] < 1)
      return false;
  }
  if (design.bounds && field[BOUNDS].length != 2 * width) return false;
  const size_t numbers =
      design.imputation ? (size_t)sr_complete_numbers(&design, predictors, NULL) : 0;
  return field[IMPUTATION].length == numbers * numbers &&
         sr_all_finite(field[IMPUTATION].reals, numbers * numbers);
}
