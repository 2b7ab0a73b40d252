#include "core/folds.h"

#include <math.h>
#include <string.h>

#include "core/random.h"
#include "core/vector_math.h"

static inline uint64_t hash_in(uint64_t hash, double value) {
  const uint64_t bits = isnan(value) ? 1 : sr_bits_of(value + 0.0); /* -0 becomes 0 */
  return sr_scramble(hash + bits + 1);
}

static void hash_column(const sr_predictors *predictors, int column, uint64_t *hash) {
  if (predictors->x) {
    const double *values = sr_column(predictors, column);
    for (int i = 0; i < predictors->rows; i++)
      hash[i] = hash_in(hash[i], values[i]);
    return;
  }
  for (int k = predictors->sparse_start[column]; k < predictors->sparse_start[column + 1]; k++) {
    uint64_t *own = &hash[predictors->sparse_row[k]];
    if (predictors->sparse_value[k] != 0)
      *own = hash_in(hash_in(*own, column), predictors->sparse_value[k]);
  }
}

static int match_hashes(sr_worker *worker, const uint64_t *hash, int rows, int *first) {
  size_t size = 2;
  while (size < 2 * (size_t)rows)
    size *= 2;
  int *table = SR_ZEROS(worker, int, size);
  int repeats = 0;
  for (int i = 0; i < rows; i++) {
    size_t place = hash[i] & (size - 1);
    while (table[place] && hash[table[place] - 1] != hash[i])
      place = (place + 1) & (size - 1);
    if (table[place])
      repeats++;
    else
      table[place] = i + 1;
    first[i] = table[place];
  }
  return repeats;
}

int sr_find_copies(sr_worker *worker, const sr_data *data, int *first) {
  enum { QUICK_LOOK_COLUMNS = 3 };
  const int rows = data->predictors.rows;
  uint64_t *hash = SR_ZEROS(worker, uint64_t, rows);
  for (int output = 0; output < data->outputs; output++)
    for (int i = 0; i < rows; i++)
      hash[i] = hash_in(hash[i], sr_response(data, output)[i]);
  for (int j = 0; j < data->predictors.columns; j++) {
    if (j == QUICK_LOOK_COLUMNS && match_hashes(worker, hash, rows, first) == 0) return 0;
    hash_column(&data->predictors, j, hash);
    sr_poll(worker);
  }
  return match_hashes(worker, hash, rows, first);
}

double sr_fingerprint(const sr_predictors *predictors) {
  const size_t count = predictors->x ? (size_t)predictors->rows * (size_t)predictors->columns
                                     : (size_t)predictors->sparse_start[predictors->columns];
  const double *values = predictors->x ? predictors->x : predictors->sparse_value;
  uint64_t hash = 0;
  for (size_t i = 0; i < count; i++)
    hash += hash_in(predictors->x ? i : (uint64_t)predictors->sparse_row[i], values[i]);
  return (double)(hash >> 11);
}

void sr_balance_groups(sr_worker *worker, sr_grouping grouping, int folds, int *fold) {
  const size_t width = (size_t)folds;
  double *total = SR_ZEROS(worker, double, grouping.strata);
  /* share[f + folds * s]: how much of stratum s fold f has */
  double *share = SR_ZEROS(worker, double, width *(size_t)grouping.strata);
  double *crowding = SR_NEW(worker, double, folds);
  int *size = SR_ZEROS(worker, int, folds);
  for (int i = 0; i < grouping.rows; i++)
    total[grouping.stratum[i] - 1]++;
  for (int start = 0, end = 0; start < grouping.rows; start = end) {
    memset(crowding, 0, width * sizeof(double));
    for (; end < grouping.rows && grouping.group[end] == grouping.group[start]; end++) {
      const size_t s = (size_t)grouping.stratum[end] - 1;
      for (size_t f = 0; f < width; f++)
        crowding[f] += share[f + width * s] / total[s];
    }
    size_t best = 0;
    for (size_t f = 1; f < width; f++)
      if (crowding[f] < crowding[best] || (crowding[f] == crowding[best] && size[f] < size[best]))
        best = f;
    for (int i = start; i < end; i++) {
      const size_t s = (size_t)grouping.stratum[i] - 1;
      share[best + width * s] += 1 / total[s];
      fold[i] = (int)best + 1;
    }
    size[best] += end - start;
    sr_poll(worker);
  }
}
