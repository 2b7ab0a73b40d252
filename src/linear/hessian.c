/* A row's second derivatives are a sum over the pairs of classes: the product of their
 * probabilities times the square of the difference of their scores. */
#include "linear/hessian.h"

/* Adds a pair's part to the scores x scores block whose corner is given. A lone score is paired
 * with itself, and measured from zero. */
static void add_pair(sr_matrix hessian, int row, int column, int first, int second, double value) {
  *sr_at(hessian, row + first, column + first) += value;
  if (first == second) return;
  *sr_at(hessian, row + second, column + second) += value;
  *sr_at(hessian, row + first, column + second) -= value;
  *sr_at(hessian, row + second, column + first) -= value;
}

static int partners_of(const sr_likelihood *l, int score) {
  return l->scores == 1 ? 1 : score;
}

/* Of a column of ones and then the features, about zero. */
static sr_matrix products_under(sr_worker *worker, const sr_regressors *x, sr_columns features,
                                const double *weight) {
  const int count = features.count;
  const sr_matrix products = sr_matrix_new(worker, count + 1, count + 1);
  double *mean = sr_at(products, 0, 0), total = 0;
  sr_regressors_cross(worker, x, features, weight, sr_part(products, 1, 1, count, count), mean + 1);
  for (int i = 0; i < x->rows; i++)
    total += weight[i];
  mean[0] = 1;
  for (int k = count; k >= 0; k--) {
    const double sum = total * mean[k];
    for (int j = 0; j <= count; j++)
      *sr_at(products, j, k) = sum * mean[j] + (j > 0 && k > 0 ? *sr_at(products, j, k) : 0);
  }
  return products;
}

sr_matrix sr_hessian_of(sr_worker *worker, const sr_likelihood *l, sr_columns features) {
  const int scores = l->scores, size = scores * (features.count + 1);
  const sr_matrix hessian = sr_matrix_zeros(worker, size, size);
  for (int first = 0; first < scores; first++)
    for (int second = 0; second < partners_of(l, first); second++) {
      const sr_mark mark = sr_arena_mark(&worker->scratch);
      double *weight = SR_NEW(worker, double, l->x->rows);
      sr_likelihood_curvature(l, first, second, 0, l->x->rows, weight);
      const sr_matrix products = products_under(worker, l->x, features, weight);
      for (int k = 0; k < products.columns; k++)
        for (int j = 0; j < products.rows; j++)
          add_pair(hessian, j * scores, k * scores, first, second, *sr_at(products, j, k));
      sr_arena_release(&worker->scratch, mark);
    }
  return hessian;
}
