#include "tree/categories.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/random.h"
#include "tree/order.h"

enum { MOST_VIEWS = 8 };
static double knob(const char *name, double fallback) { const char *v = getenv(name); return v ? atof(v) : fallback; }
#define FEW_LEVELS knob("FEW", 8)
#define ROWS_PER_LEVEL knob("RPL", 50)
#define PRIOR_ROWS knob("PRIOR", 3)
#define PARTS (int)knob("PARTS", 5)

static inline int slot_of(double code) { return isnan(code) ? 0 : (int)code; }

static inline double weight_of(const sr_category *category, int place) {
  return category->row_weight ? category->row_weight[place] : 1;
}

int sr_category_most_views(const sr_data *data, int column) {
  if (data->predictors.ordered[column]) return 1;
  return data->outputs < MOST_VIEWS ? data->outputs : MOST_VIEWS;
}

sr_category sr_category_of(sr_task *task, int column) {
  const sr_data *data = task->data;
  const sr_rows train = sr_training_rows(task);
  const double *x = sr_column(&data->predictors, column);
  sr_category category = {
      .task = task,
      .column = column,
      .weight = SR_ZEROS(task->worker, double, (size_t)data->predictors.levels[column] + 1),
      .row_weight = sr_relative_weights(task, &task->worker->scratch),
      .value = SR_NEW(task->worker, double, data->predictors.rows)};
  for (int i = 0; i < train.count; i++)
    category.weight[slot_of(x[train.index[i]])] += weight_of(&category, i);
  for (int slot = 0; slot <= data->predictors.levels[column]; slot++)
    if (category.weight[slot] > 0) {
      category.present++;
      category.slots = slot + 1;
    }
  const int most = sr_category_most_views(data, column);
  category.views = category.present - 1 < most ? category.present - 1 : most;
  return category;
}

/* The response, or the indicator of the class that is `view`th in frequency. */
static const double *response_of(sr_task *task, int view) {
  const sr_data *data = task->data;
  if (data->outputs == 1) return data->y;
  double *rarity = SR_NEW(task->worker, double, data->outputs);
  int *order = SR_NEW(task->worker, int, data->outputs);
  for (int output = 0; output < data->outputs; output++) {
    rarity[output] = -sr_mean(data, sr_response(data, output), sr_training_rows(task));
    order[output] = output;
  }
  sr_sort_index(task->worker, rarity, order, data->outputs);
  return sr_response(data, order[view]);
}

/* Replaces the scores of the slots from `first` that training has by their ranks. */
static void rank_slots(const sr_category *category, int first, double *score) {
  int *order = SR_NEW(category->task->worker, int, category->slots), count = 0;
  for (int slot = first; slot < category->slots; slot++)
    if (category->weight[slot] > 0) order[count++] = slot;
  sr_sort_index(category->task->worker, score, order, count);
  if (first > 0 || category->weight[0] == 0) score[0] = NAN;
  for (int rank = 0; rank < count; rank++)
    score[order[rank]] = rank;
}

/* Scores the slots by their shrunken means, as departures from the overall mean. Rows are taken in
 * a random order, and each gets the score that its level had before it. */
static void score_by_mean(const sr_category *category, const double *y, double *score) {
  sr_task *task = category->task;
  const sr_rows train = sr_training_rows(task);
  const double *x = sr_column(&task->data->predictors, category->column);
  const double mean = sr_mean(task->data, y, train), prior = PRIOR_ROWS;
  const int parts = PARTS;
  double *weight = SR_ZEROS(task->worker, double, category->slots);
  int *shuffled = SR_NEW(task->worker, int, train.count);
  sr_random random = sr_stream(~task->seed, (uint64_t)category->column);
  for (int i = 0; i < train.count; i++) {
    shuffled[i] = i;
    const int other = sr_below(&random, i + 1);
    shuffled[i] = shuffled[other];
    shuffled[other] = i;
  }
  for (int i = 0; i < train.count; i++) {
    const int row = train.index[shuffled[i]], slot = slot_of(x[row]);
    const double w = weight_of(category, shuffled[i]);
    category->value[row] = score[slot] / (weight[slot] + prior);
    score[slot] += w * (y[row] - mean);
    weight[slot] += w;
  }
  if (parts > 1) {
    double *pw = SR_ZEROS(task->worker, double, category->slots * parts), *ps = SR_ZEROS(task->worker, double, category->slots * parts);
    for (int i = 0; i < train.count; i++) {
      const int row = train.index[shuffled[i]], at = slot_of(x[row]) * parts + i % parts;
      const double w = weight_of(category, shuffled[i]);
      pw[at] += w; ps[at] += w * (y[row] - mean);
    }
    for (int i = 0; i < train.count; i++) {
      const int row = train.index[shuffled[i]], slot = slot_of(x[row]), at = slot * parts + i % parts;
      category->value[row] = (score[slot] - ps[at]) / (weight[slot] - pw[at] + prior);
    }
  }
  for (int slot = 0; slot < category->slots; slot++)
    score[slot] /= weight[slot] + prior;
}

const double *sr_category_scores(const sr_category *category, int view, double *score) {
  sr_task *task = category->task;
  const sr_rows train = sr_training_rows(task);
  const bool ordered = task->data->predictors.ordered[category->column];
  const bool ranked = ordered || category->present <= FEW_LEVELS ||
                      category->present <= train.count / ROWS_PER_LEVEL;
  memset(score, 0, (size_t)category->slots * sizeof *score);
  if (!ordered) score_by_mean(category, response_of(task, view), score);
  if (ranked) rank_slots(category, ordered, score);
  for (int slot = 1; slot < category->slots; slot++)
    if (category->weight[slot] == 0) score[slot] = score[0];

  const double *x = sr_column(&task->data->predictors, category->column);
  for (int i = 0; ranked && i < train.count; i++)
    category->value[train.index[i]] = score[slot_of(x[train.index[i]])];
  return category->value;
}
