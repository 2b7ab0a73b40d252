#include "tree/bins.h"

#include <math.h>
#include <string.h>

#include "tree/categories.h"
#include "tree/order.h"

enum { ROWS_AT_ONCE = 256, MOST_FEATURES = 1 << 22 };

sr_codes sr_codes_new(sr_worker *worker, sr_arena *arena, int rows, int features) {
  /* An odd number of blocks keeps the features of one row out of each other's cache sets. */
  const size_t stride = (((size_t)rows + SR_CODE_BLOCK - 1) / SR_CODE_BLOCK | 1) * SR_CODE_BLOCK;
  return (sr_codes){SR_ZEROS_IN(worker, arena, uint8_t, stride * features), stride};
}

/* Many binary searches take each step together, so that none waits for another. */
static void search_cuts(const sr_feature *feature, const double *value, int count, uint8_t *code) {
  int below[ROWS_AT_ONCE];
  memset(below, 0, (size_t)count * sizeof *below);
  for (int left = feature->cut_count + 1; left > 1; left -= left / 2) {
    const int half = left / 2;
    const double *probe = feature->cut + half - 1;
    for (int i = 0; i < count; i++)
      below[i] += -(value[i] >= probe[below[i]]) & half;
  }
  for (int i = 0; i < count; i++)
    code[i] = (uint8_t)(below[i] + !isnan(value[i]));
}

void sr_encode(const sr_feature *feature, const sr_predictors *predictors, sr_rows rows,
               uint8_t *code) {
  const double *x = sr_column(predictors, feature->column);
  double value[ROWS_AT_ONCE];
  for (int start = 0, count = 0; start < rows.count; start += count) {
    count = rows.count - start < ROWS_AT_ONCE ? rows.count - start : ROWS_AT_ONCE;
    for (int i = 0; i < count; i++)
      value[i] = x[rows.index[start + i]];
    for (int i = 0; feature->score && i < count; i++)
      value[i] =
          feature->score[value[i] >= 1 && value[i] < feature->score_count ? (int)value[i] : 0];
    search_cuts(feature, value, count, code + start);
  }
}

typedef struct {
  sr_task *task;
  sr_rows train;
  sr_bins bins;
  int *sorted;      /* the training rows in the order of the values at hand */
  double *in_order; /* those values */
  uint8_t *by_row;  /* their codes, by row of the data */
} binner;

/* Each distinct value has a bin if they are few enough. Otherwise a bin takes about its share of
 * the rows still to place, and a value shared by more than that starts a bin. */
static int place_cuts(const binner *work, int complete, int distinct, double *cut) {
  const double *value = work->in_order;
  int cuts = 0, filled = 0, share = complete / (SR_MOST_CUTS + 1);
  for (int begin = 0, end = 1; begin < complete; begin = end++, distinct--) {
    while (end < complete && value[end] == value[begin])
      end++;
    const int free = SR_MOST_CUTS - cuts;
    if (filled > 0 && free > 0 && (distinct <= free || filled + (end - begin + 1) / 2 > share)) {
      cut[cuts++] = sr_cut_between(value[begin - 1], value[begin]);
      share = (complete - begin) / free;
      filled = 0;
    }
    filled += end - begin;
    for (int i = begin; i < end; i++)
      work->by_row[work->sorted[i]] = (uint8_t)(cuts + 1);
  }
  return cuts;
}

/* `value` is by row of the data, and work->sorted follows it. */
static void add_feature(binner *work, sr_feature feature, const double *value) {
  sr_worker *worker = work->task->worker;
  int complete = work->train.count, distinct = 1;
  for (; complete > 0 && isnan(value[work->sorted[complete - 1]]); complete--)
    work->by_row[work->sorted[complete - 1]] = 0;
  for (int i = 0; i < complete; i++)
    work->in_order[i] = value[work->sorted[i]];
  for (int i = 1; i < complete; i++)
    distinct += work->in_order[i] != work->in_order[i - 1];
  if (complete == 0 || (distinct == 1 && complete == work->train.count)) return;

  double *cut = SR_NEW_IN(worker, work->task->kept, double,
                          distinct < SR_MOST_CUTS ? distinct : SR_MOST_CUTS);
  feature.cut = cut;
  feature.cut_count = place_cuts(work, complete, distinct, cut);
  sr_bins *bins = &work->bins;
  uint8_t *code = bins->codes.code + bins->codes.stride * bins->count;
  for (int i = 0; i < work->train.count; i++)
    code[i] = work->by_row[work->train.index[i]];
  bins->feature[bins->count++] = feature;
}

static void add_category(binner *work, int column) {
  sr_worker *worker = work->task->worker;
  const sr_category category = sr_category_of(work->task, column);
  for (int view = 0; view < category.views; view++) {
    double *score = SR_NEW_IN(worker, work->task->kept, double, category.slots);
    const double *value = sr_category_scores(&category, view, score);
    memcpy(work->sorted, work->train.index, (size_t)work->train.count * sizeof *work->sorted);
    sr_sort_index(worker, value, work->sorted, work->train.count);
    const sr_feature feature = {.column = column, .score = score, .score_count = category.slots};
    add_feature(work, feature, value);
  }
}

sr_bins sr_bins_learn(sr_task *task, sr_rows extra) {
  sr_arena *arena = task->kept;
  sr_worker *worker = task->worker;
  const sr_predictors *predictors = &task->data->predictors;
  const sr_rows train = sr_training_rows(task);
  size_t most = 0;
  for (int column = 0; column < predictors->columns; column++)
    most += predictors->levels[column] ? sr_category_most_views(task->data, column) : 1;
  if (most > MOST_FEATURES)
    sr_fail(worker, "Forests and boosting take at most 4,194,304 features.");

  const bool *flags = sr_training_flags(task);
  binner work = {task,
                 train,
                 {SR_NEW_IN(worker, arena, sr_feature, most), 0,
                  sr_codes_new(worker, arena, train.count + extra.count, (int)most)},
                 SR_NEW(worker, int, (size_t)train.count + 1),
                 SR_NEW(worker, double, train.count),
                 SR_NEW(worker, uint8_t, predictors->rows)};
  for (int column = 0; column < predictors->columns; column++) {
    const sr_mark mark = sr_arena_mark(&worker->scratch);
    if (predictors->levels[column]) {
      add_category(&work, column);
    } else {
      sr_sorted_rows(task, flags, column, work.sorted);
      add_feature(&work, (sr_feature){.column = column}, sr_column(predictors, column));
    }
    sr_arena_release(&worker->scratch, mark);
  }
  const sr_bins bins = work.bins;
  for (int f = 0; f < bins.count; f++) {
    sr_encode(&bins.feature[f], predictors, extra,
              bins.codes.code + bins.codes.stride * f + train.count);
    sr_poll(worker);
  }
  return bins;
}
