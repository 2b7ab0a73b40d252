#include "linalg/tridiagonal.h"

#include <math.h>

#include "linalg/vector.h"

static const double LEAST_SHIFT = 1e-14; /* relative to the largest diagonal entry */

double sr_least_shift(const sr_tridiagonal *t, int size) {
  double largest = 1e-290;
  for (int i = 0; i < size; i++)
    if (t->diagonal[i] > largest) largest = t->diagonal[i];
  return LEAST_SHIFT * largest;
}

/* Solves (t + shift I) x = right for all shifts at once, a row of `x` each: the recurrences of
 * different shifts overlap, where dptsv would wait for each division in turn. A pivot cannot truly
 * be below its shift, so it is held there. */
static void solve_shifted(const sr_tridiagonal *t, const double *right, const double *shift,
                          sr_matrix x, sr_matrix inverse_pivot) {
  const int size = x.columns, count = x.rows;
  for (int i = 0; i < size; i++) {
    const double off = i > 0 ? t->off_diagonal[i - 1] : 0;
    for (int k = 0; k < count; k++) {
      const double multiplier = i > 0 ? off * *sr_at(inverse_pivot, k, i - 1) : 0;
      const double pivot = t->diagonal[i] + shift[k] - multiplier * off;
      *sr_at(inverse_pivot, k, i) = 1 / (pivot > shift[k] ? pivot : shift[k]);
      *sr_at(x, k, i) = right[i] - (i > 0 ? multiplier * *sr_at(x, k, i - 1) : 0);
    }
  }
  for (int i = size - 1; i >= 0; i--)
    for (int k = 0; k < count; k++)
      *sr_at(x, k, i) =
          (*sr_at(x, k, i) - (i + 1 < size ? t->off_diagonal[i] * *sr_at(x, k, i + 1) : 0)) *
          *sr_at(inverse_pivot, k, i);
}

sr_matrix sr_solve_shifted(sr_worker *worker, const sr_tridiagonal *t, int size,
                           const double *right, const double *penalty, int count) {
  const sr_matrix solved = sr_matrix_new(worker, size, count);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const sr_matrix x = sr_matrix_new(worker, count, size);
  const double least = sr_least_shift(t, size);
  double *shift = SR_NEW(worker, double, count);
  for (int k = 0; k < count; k++)
    shift[k] = fmin(fmax(penalty[k], least), 1e290);
  solve_shifted(t, right, shift, x, sr_matrix_new(worker, count, size));
  for (int k = 0; k < count; k++)
    for (int i = 0; i < size; i++)
      *sr_at(solved, i, k) = *sr_at(x, k, i);
  sr_arena_release(&worker->scratch, mark);
  return solved;
}

/* The second projection keeps rounding from bringing back the first directions. */
double sr_lanczos_step(sr_matrix basis, const sr_tridiagonal *t, int k, double *overlap) {
  const size_t length = (size_t)basis.rows;
  const double *last = sr_at(basis, 0, k);
  double *next = sr_at(basis, 0, k + 1);
  if (k > 0) sr_axpy(-t->off_diagonal[k - 1], sr_at(basis, 0, k - 1), next, length);
  t->diagonal[k] = sr_dot(last, next, length);
  sr_axpy(-t->diagonal[k], last, next, length);
  const sr_matrix done = sr_part(basis, 0, 0, basis.rows, k + 1);
  sr_gemv(1, done, SR_TRANSPOSED, next, 0, overlap);
  sr_gemv(-1, done, SR_PLAIN, overlap, 1, next);
  return t->off_diagonal[k] = sqrt(sr_dot(next, next, length));
}
