#include "linear/leverage.h"

static const double LEAST_EIGENVALUE = 1e-8; /* relative to the largest */
static const double LEAST_REMAINDER = 1e-5;  /* of one minus the leverage */

/* rows x features: the centred rows along the eigenvectors. */
static sr_matrix rotate_rows(sr_worker *worker, const sr_normal *normal, sr_choice features,
                             double *eigenvalues) {
  const sr_regressors *x = normal->x;
  const int count = features.count;
  const sr_matrix cross = sr_matrix_new(worker, count, count);
  const sr_matrix vectors = sr_matrix_new(worker, count, count);
  const sr_matrix rows = sr_matrix_new(worker, x->rows, count);
  const sr_matrix rotated = sr_matrix_new(worker, x->rows, count);
  for (int k = 0; k < count; k++) {
    const int j = sr_chosen(features, k);
    for (int i = 0; i < count; i++)
      *sr_at(cross, i, k) = *sr_at(normal->cross, sr_chosen(features, i), j);
    const double mean = x->centred ? sr_regressor_dot(x->column + j, x->weight) : 0;
    for (int i = 0; i < x->rows; i++)
      *sr_at(rows, i, k) = -mean;
    sr_regressors_times(worker, x, (sr_choice){&j, 1}, &(double){1},
                        sr_part(rows, 0, k, x->rows, 1));
  }
  sr_syevr(worker, cross, eigenvalues, vectors);
  sr_gemm(worker, 1, rows, SR_PLAIN, vectors, SR_PLAIN, 0, rotated);
  return rotated;
}

bool sr_held_out_residuals(sr_worker *worker, const sr_normal *normal, sr_choice features,
                           const double *penalty, sr_matrix residuals) {
  const sr_regressors *x = normal->x;
  const int count = features.count, penalties = residuals.columns;
  double *eigenvalues = SR_NEW(worker, double, count);
  const sr_matrix rotated = rotate_rows(worker, normal, features, eigenvalues);
  const sr_matrix inverse = sr_matrix_new(worker, count, penalties);
  const sr_matrix slopes = sr_matrix_new(worker, count, penalties);
  for (int j = 0; j < count; j++) {
    double toward = 0;
    for (int i = 0; i < x->rows; i++)
      toward += *sr_at(rotated, i, j) * x->weight[i] * x->response.values[i];
    for (int k = 0; k < penalties; k++) {
      if (!(eigenvalues[j] + penalty[k] > LEAST_EIGENVALUE * eigenvalues[count - 1])) return false;
      *sr_at(inverse, j, k) = 1 / (eigenvalues[j] + penalty[k]);
      *sr_at(slopes, j, k) = toward * *sr_at(inverse, j, k);
    }
  }
  sr_gemm(worker, 1, rotated, SR_PLAIN, slopes, SR_PLAIN, 0, residuals);
  for (size_t i = 0; i < (size_t)x->rows * (size_t)count; i++)
    rotated.values[i] *= rotated.values[i];
  const sr_matrix distance = sr_matrix_new(worker, x->rows, penalties);
  sr_gemm(worker, 1, rotated, SR_PLAIN, inverse, SR_PLAIN, 0, distance);
  for (int k = 0; k < penalties; k++)
    for (int i = 0; i < x->rows; i++) {
      const double remainder = 1 - x->weight[i] * (*sr_at(distance, i, k) + x->centred);
      if (!(remainder > LEAST_REMAINDER)) return false;
      *sr_at(residuals, i, k) = (x->response.values[i] - *sr_at(residuals, i, k)) / remainder;
    }
  return true;
}
