#include "features/order.h"

typedef struct {
  const sr_predictors *predictors;
  int *order; /* rows x columns */
} sorted_columns;

static void *begin_sorting(sr_worker *worker, sr_arena *arena, const sr_data *data,
                           const sr_splits *splits, int *parts) {
  (void)splits;
  const sr_predictors *predictors = &data->predictors;
  sorted_columns *shared = SR_NEW_IN(worker, arena, sorted_columns, 1);
  shared->predictors = predictors;
  shared->order = SR_NEW_IN(worker, arena, int, (size_t)predictors->rows * predictors->columns);
  *parts = predictors->columns;
  return shared;
}

static void sort_column(sr_worker *worker, void *context, int column) {
  const sorted_columns *shared = context;
  const int rows = shared->predictors->rows;
  int *order = shared->order + (size_t)rows * column;
  for (int row = 0; row < rows; row++)
    order[row] = row;
  sr_sort_index(worker, sr_column(shared->predictors, column), order, rows);
}

const sr_preparation sr_sorted_columns = {.begin = begin_sorting, .part = sort_column};

const int *sr_column_order(const sr_task *task, int column) {
  const sorted_columns *shared = task->shared;
  return shared->order + (size_t)shared->predictors->rows * column;
}
