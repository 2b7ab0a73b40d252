/* A column's ceiling is the best score of any cut in its order, even one between equal values. That
 * takes no branch and no look at the values, and is found for four columns at once. Only the few
 * columns with high ceilings then need the exact search. */
#include <math.h>

#include "core/simd.h"
#include "tree/cart.h"

enum { LANES = 4 };

/* Without weights all columns divide by the same numbers, so that is done once. */
SR_KERNEL(set_factors, (const sr_cart_sample *sample, int count), (sample, count)) {
  double *factor = sample->factor;
  const double weighted = sample->weight != NULL;
  SR_SIMD()
  for (int i = 0; i < count - 1; i++)
    factor[i] = 1 / (weighted + (1 - weighted) * (i + 1) * (count - 1 - i));
  for (int i = 0; i < sample->min_leaf - 1; i++)
    factor[i] = 0;
}

SR_INLINE void scan_lanes(const sr_cart_sample *sample, const sr_cart_node *node,
                          sr_cart_column *const *column, const double *weight) {
  const double *residual = sample->residual, *factor = sample->factor, total = node->weight;
  const int *a = column[0]->sorted + node->begin, *b = column[1]->sorted + node->begin;
  const int *c = column[2]->sorted + node->begin, *d = column[3]->sorted + node->begin;
  const double least = SR_CART_LEAST_SHARE / 2 * total;
  double sum[LANES] = {0}, left[LANES] = {0}, top[LANES] = {0};
  for (int i = 0; i < node->count - sample->min_leaf; i++) {
    const double next[LANES] = {residual[a[i]], residual[b[i]], residual[c[i]], residual[d[i]]};
    const double added[LANES] = {weight ? weight[a[i]] : 1, weight ? weight[b[i]] : 1,
                                 weight ? weight[c[i]] : 1, weight ? weight[d[i]] : 1};
    SR_SIMD()
    for (int lane = 0; lane < LANES; lane++) {
      sum[lane] += next[lane];
      left[lane] += added[lane];
      const double rest = total - left[lane], scaled = sum[lane] * sum[lane] * factor[i];
      const double score = weight ? scaled / (left[lane] * (rest > least ? rest : least)) : scaled;
      top[lane] = score > top[lane] ? score : top[lane];
    }
  }
  for (int lane = 0; lane < LANES; lane++)
    column[lane]->ceiling = top[lane] * (1 + SR_CART_TIE / 2);
}

SR_KERNEL(scan, (const sr_cart_sample *sample, const sr_cart_node *node, sr_cart_column **column),
          (sample, node, column)) {
  if (sample->weight)
    scan_lanes(sample, node, column, sample->weight);
  else
    scan_lanes(sample, node, column, NULL);
}

/* Several outputs, missing values and unordered levels allow splits that no single order shows. */
static bool has_one_order(const sr_cart_sample *sample, const sr_cart_node *node, int number) {
  const sr_predictors *predictors = &sample->data->predictors;
  const sr_cart_column *column = &sample->column[number];
  if (sample->data->outputs > 1 || (predictors->levels[number] && !column->ladder)) return false;
  const int last = node->begin + node->count - 1;
  return !column->has_missing ||
         !isnan(sr_column(predictors, number)[sample->row[column->sorted[last]]]);
}

double sr_cart_set_ceilings(const sr_cart_sample *sample, const sr_cart_node *node) {
  const int columns = sample->data->predictors.columns;
  sr_cart_column *batch[LANES];
  double highest = 0;
  set_factors(sample, node->count);
  for (int number = 0, count = 0; number < columns; number++) {
    sample->column[number].ceiling = INFINITY;
    if (has_one_order(sample, node, number)) batch[count++] = &sample->column[number];
    if (count == 0 || (count < LANES && number < columns - 1)) continue;
    for (; count < LANES; count++)
      batch[count] = batch[0];
    scan(sample, node, batch);
    for (; count > 0; count--)
      highest = batch[count - 1]->ceiling > highest ? batch[count - 1]->ceiling : highest;
    if (node->count > 4096) sr_poll(sample->worker);
  }
  return highest;
}
