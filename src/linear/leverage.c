/* Along the eigenvectors of the cross-products, a penalty only shifts the eigenvalues. */
#include "linear/leverage.h"

#include "core/simd.h"
#include "linalg/vector.h"

enum { TILE = 256 };

static const double LEAST_EIGENVALUE = 1e-8; /* relative to the largest */
static const double LEAST_REMAINDER = 1e-5;  /* of one minus the leverage */

typedef struct {
  const sr_regressors *x;
  sr_columns features;
  double *mean;
  sr_matrix vectors;
  sr_matrix inverse, slopes; /* eigenvectors x penalties */
} spectrum;

static bool find_spectrum(sr_worker *worker, const sr_normal *normal, sr_columns features,
                          const double *penalty, int penalties, spectrum *s) {
  const sr_regressors *x = normal->x;
  const int count = features.count;
  *s = (spectrum){.x = x,
                  .features = features,
                  .mean = SR_ZEROS(worker, double, count),
                  .vectors = sr_matrix_new(worker, count, count),
                  .inverse = sr_matrix_new(worker, count, penalties),
                  .slopes = sr_matrix_new(worker, count, penalties)};
  if (x->centred) sr_regressors_dot(worker, x, features, sr_view(x->weight, x->rows, 1), s->mean);
  const sr_matrix cross = sr_matrix_new(worker, count, count);
  double *xty = SR_NEW(worker, double, count), *values = SR_NEW(worker, double, count);
  for (int k = 0; k < count; k++) {
    sr_normal_column(worker, normal, sr_chosen(features, k), features, sr_at(cross, 0, k));
    xty[k] = normal->xty.values[sr_chosen(features, k)];
  }
  sr_syevr(worker, cross, values, s->vectors);
  for (int j = 0; j < count; j++) {
    const double along = sr_dot(sr_at(s->vectors, 0, j), xty, (size_t)count);
    for (int k = 0; k < penalties; k++) {
      if (!(values[j] + penalty[k] > LEAST_EIGENVALUE * values[count - 1])) return false;
      *sr_at(s->inverse, j, k) = 1 / (values[j] + penalty[k]);
      *sr_at(s->slopes, j, k) = along * *sr_at(s->inverse, j, k);
    }
  }
  return true;
}

/* The centred rows from `first` on. `cursor` notes how far each sparse column has been read. */
SR_KERNEL(fill_rows, (const spectrum *s, int first, int *cursor, sr_matrix rows),
          (s, first, cursor, rows)) {
  for (int k = 0; k < rows.columns; k++) {
    const sr_regressor *own = s->x->column + sr_chosen(s->features, k);
    double *out = sr_at(rows, 0, k);
    const double mean = s->mean[k];
    SR_SIMD()
    for (int i = 0; i < rows.rows; i++)
      out[i] = -mean;
    if (!own->row) sr_axpy(1, own->value + first, out, (size_t)rows.rows);
    for (; own->row && cursor[k] < own->count && own->row[cursor[k]] < first + rows.rows;
         cursor[k]++)
      out[own->row[cursor[k]] - first] += own->value[cursor[k]];
  }
}

SR_KERNEL(square, (double *x, size_t length), (x, length)) {
  SR_SIMD()
  for (size_t i = 0; i < length; i++)
    x[i] *= x[i];
}

static bool hold_out_tile(sr_worker *worker, const spectrum *s, int first, int *cursor,
                          sr_matrix residuals) {
  const sr_regressors *x = s->x;
  const sr_matrix rows = sr_matrix_new(worker, residuals.rows, s->features.count);
  const sr_matrix rotated = sr_matrix_new(worker, rows.rows, rows.columns);
  const sr_matrix distance = sr_matrix_new(worker, rows.rows, residuals.columns);
  fill_rows(s, first, cursor, rows);
  sr_gemm(worker, 1, rows, SR_PLAIN, s->vectors, SR_PLAIN, 0, rotated);
  sr_gemm(worker, 1, rotated, SR_PLAIN, s->slopes, SR_PLAIN, 0, residuals);
  square(rotated.values, (size_t)rows.rows * (size_t)rows.columns);
  sr_gemm(worker, 1, rotated, SR_PLAIN, s->inverse, SR_PLAIN, 0, distance);
  for (int k = 0; k < residuals.columns; k++)
    for (int i = 0; i < rows.rows; i++) {
      const double remainder = 1 - x->weight[first + i] * (*sr_at(distance, i, k) + x->centred);
      if (!(remainder > LEAST_REMAINDER)) return false;
      *sr_at(residuals, i, k) =
          (x->response.values[first + i] - *sr_at(residuals, i, k)) / remainder;
    }
  return true;
}

bool sr_held_out_residuals(sr_worker *worker, const sr_normal *normal, sr_columns features,
                           const double *penalty, sr_matrix residuals) {
  spectrum s;
  bool is_sound = find_spectrum(worker, normal, features, penalty, residuals.columns, &s);
  int *cursor = SR_ZEROS(worker, int, features.count);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  for (int first = 0, rows = 0; is_sound && first < residuals.rows; first += rows) {
    rows = residuals.rows - first < TILE ? residuals.rows - first : TILE;
    is_sound = hold_out_tile(worker, &s, first, cursor,
                             sr_part(residuals, first, 0, rows, residuals.columns));
    sr_arena_release(&worker->scratch, mark);
  }
  return is_sound;
}
