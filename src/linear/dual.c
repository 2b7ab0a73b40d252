#include "linear/dual.h"

/* Relative to the largest squared length of a row. */
static const double LEAST_PIVOT = 1e-13;

/* The lower triangle. */
static sr_matrix inner_products(sr_worker *worker, const sr_regressors *x) {
  const sr_matrix inner = sr_matrix_zeros(worker, x->rows, x->rows);
  sr_syrk(worker, 1, x->dense, SR_PLAIN, 1, inner);
  for (int j = 0; j < x->width; j++) {
    const sr_regressor *own = x->column + j;
    for (int a = 0; own->row && a < own->count; a++)
      for (int b = a; b < own->count; b++)
        *sr_at(inner, own->row[b], own->row[a]) += own->value[a] * own->value[b];
    if (j % 64 == 0) sr_poll(worker);
  }
  return inner;
}

sr_dual sr_dual_of(sr_worker *worker, const sr_regressors *x) {
  const sr_matrix inner = inner_products(worker, x);
  double largest = 0;
  for (int i = 0; i < x->rows; i++)
    largest = fmax(largest, *sr_at(inner, i, i));
  sr_dual dual = {.reduced = *x, .pivot = SR_NEW(worker, int, x->rows)};
  const int rank = sr_pstrf(worker, inner, LEAST_PIVOT * largest, dual.pivot);
  dual.factor = sr_part(inner, 0, 0, rank, rank);
  sr_regressors *reduced = &dual.reduced;
  reduced->width = rank;
  reduced->dense = sr_matrix_zeros(worker, x->rows, rank);
  reduced->column = SR_NEW(worker, sr_regressor, rank + x->responses);
  double *origin = SR_ZEROS(worker, double, rank + x->responses);
  reduced->origin = origin;
  for (int j = 0; j < rank; j++) {
    for (int i = j; i < x->rows; i++)
      *sr_at(reduced->dense, dual.pivot[i], j) = *sr_at(inner, i, j);
    reduced->column[j] = (sr_regressor){sr_at(reduced->dense, 0, j), NULL, x->rows};
  }
  for (int o = 0; o < x->responses; o++) {
    reduced->column[rank + o] = x->column[x->width + o];
    origin[rank + o] = x->origin[x->width + o];
  }
  return dual;
}

sr_matrix sr_dual_expand(sr_worker *worker, const sr_dual *dual, const sr_regressors *x,
                         sr_matrix reduced_slopes) {
  const int count = reduced_slopes.columns;
  const sr_matrix slopes = sr_matrix_new(worker, x->width, count);
  const sr_matrix by_row = sr_matrix_zeros(worker, x->rows, count);
  sr_trsm_left(worker, dual->factor, SR_TRANSPOSED, reduced_slopes);
  for (int k = 0; k < count; k++)
    for (int i = 0; i < reduced_slopes.rows; i++)
      *sr_at(by_row, dual->pivot[i], k) = *sr_at(reduced_slopes, i, k);
  const sr_matrix products = sr_matrix_new(worker, count, x->width);
  sr_regressors_dot(worker, x, (sr_columns){NULL, x->width}, by_row, products.values);
  for (int j = 0; j < x->width; j++)
    for (int k = 0; k < count; k++)
      *sr_at(slopes, j, k) = *sr_at(products, k, j);
  return slopes;
}
