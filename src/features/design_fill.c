/* Turns rows into the features of a design. */
#include "features/design.h"

#include <math.h>

#include "features/impute.h"

int sr_design_column_end(const sr_design *design, int first) {
  int end = first + 1;
  while (end < design->width && design->column[end] == design->column[first])
    end++;
  return end;
}

/* The order of a column's features: its value or levels, then the indicator of missing values. */
static unsigned rank_of(int level) {
  return (unsigned)level;
}

bool sr_design_seek(const sr_design *design, int *at, int column, int level) {
  while (*at < design->width &&
         (design->column[*at] < column ||
          (design->column[*at] == column && rank_of(design->level[*at]) < rank_of(level))))
    ++*at;
  return *at < design->width && design->column[*at] == column && design->level[*at] == level;
}

/* The first pooled pair whose column is at least `column`. */
static int first_pooled(const sr_design *design, int column) {
  int low = 0, high = design->pooled_count;
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (design->pooled[2 * (size_t)middle] < column)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

int *sr_design_lookup(sr_worker *worker, const sr_design *design, int first, int levels) {
  const int column = design->column[first], end = sr_design_column_end(design, first);
  const int missing = design->level[end - 1] == SR_FEATURE_MISSING ? end - 1 : SR_LEVEL_UNKNOWN;
  int *feature = SR_NEW(worker, int, (size_t)levels + 1);
  for (int code = 0; code <= levels; code++)
    feature[code] = missing;
  for (int i = first_pooled(design, column), last = first_pooled(design, column + 1); i < last; i++)
    feature[design->pooled[2 * (size_t)i + 1]] = SR_LEVEL_POOLED;
  for (int j = first; j < end; j++)
    if (design->level[j] > 0) feature[design->level[j]] = j;
  return feature;
}

static void fill_number(const sr_design *design, int j, const double *x, sr_rows rows,
                        double *out) {
  const double mean = design->mean[j];
  if (design->level[j] == SR_FEATURE_MISSING) {
    for (int i = 0; i < rows.count; i++)
      out[i] = (isnan(x[rows.index[i]]) ? 1.0 : 0.0) - mean;
    return;
  }
  for (int i = 0; i < rows.count; i++) {
    const double deviation = x[rows.index[i]] - mean;
    out[i] = isnan(deviation) ? 0 : deviation;
  }
  sr_winsorise(sr_design_bounds(design, j), mean, 1, out, rows.count);
}

static void fill_category(sr_worker *worker, const sr_design *design, int first, int levels,
                          const double *x, sr_rows rows, double *out) {
  const int *lookup = sr_design_lookup(worker, design, first, levels);
  int *codes = SR_NEW(worker, int, rows.count), *feature = SR_NEW(worker, int, rows.count);
  for (int i = 0; i < rows.count; i++) {
    codes[i] = sr_code(x[rows.index[i]]);
    feature[i] = lookup[codes[i]];
  }
  for (int j = first, end = sr_design_column_end(design, first); j < end; j++) {
    double *values = out + (size_t)rows.count * (size_t)j;
    const double mean = design->mean[j];
    if (design->level[j] == SR_FEATURE_VALUE) {
      int *rank = SR_ZEROS(worker, int, (size_t)levels + 1);
      for (int code = 1; code <= levels; code++)
        rank[code] = rank[code - 1] + (lookup[code] == SR_LEVEL_POOLED);
      for (int i = 0; i < rows.count; i++)
        values[i] = feature[i] == SR_LEVEL_POOLED ? rank[codes[i]] - mean : 0;
    } else {
      for (int i = 0; i < rows.count; i++)
        values[i] = feature[i] == SR_LEVEL_UNKNOWN ? 0 : (feature[i] == j) - mean;
    }
  }
}

void sr_design_fill(sr_worker *worker, const sr_design *design, const sr_predictors *predictors,
                    sr_rows rows, double *out) {
  for (int first = 0, end = 0; first < design->width; first = end) {
    end = sr_design_column_end(design, first);
    const int column = design->column[first], levels = predictors->levels[column];
    const double *x = sr_column(predictors, column);
    if (levels == 0) {
      for (int j = first; j < end; j++)
        fill_number(design, j, x, rows, out + (size_t)rows.count * (size_t)j);
    } else {
      const sr_mark mark = sr_arena_mark(&worker->scratch);
      fill_category(worker, design, first, levels, x, rows, out);
      sr_arena_release(&worker->scratch, mark);
    }
    if (rows.count > 64) sr_poll(worker);
  }
  sr_impute(worker, design, predictors, rows, out);
}
