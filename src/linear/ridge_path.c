/* The cross-products are brought to tridiagonal form, q t q', once. A penalty only shifts the
 * diagonal of t. */
#include "linear/ridge_path.h"

#include <string.h>

#include "linalg/vector.h"

/* The reflections are one call of LAPACK, which cannot be interrupted. */
enum { ALWAYS_REFLECTED = 400, MOST_REFLECTED = 1000 };

enum { CHECK_EVERY = 8, BASIS_CELLS = 1 << 24, FEWEST_STEPS = 256 };

/* Relative to the largest diagonal entry of t, and to the right-hand side. */
static const double LEAST_PENALTY = 1e-14, LANCZOS_TOLERANCE = 1e-10;

static double least_penalty(const sr_tridiagonal *t, int size) {
  double largest = 1e-290;
  for (int i = 0; i < size; i++)
    if (t->diagonal[i] > largest) largest = t->diagonal[i];
  return LEAST_PENALTY * largest;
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

/* size x penalties. */
static sr_matrix solve_path(sr_worker *worker, const sr_tridiagonal *t, int size,
                            const double *right, const double *penalty, int count) {
  const sr_matrix solved = sr_matrix_new(worker, size, count);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const sr_matrix x = sr_matrix_new(worker, count, size);
  const double least = least_penalty(t, size);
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

static sr_matrix by_reflections(sr_worker *worker, const sr_normal *normal, const double *penalty,
                                int count) {
  const sr_tridiagonal t = sr_sytrd(worker, sr_matrix_copy(worker, normal->cross));
  const sr_matrix right = sr_matrix_copy(worker, normal->toward);
  sr_ormtr(worker, &t, SR_TRANSPOSED, right);
  const sr_matrix slopes = solve_path(worker, &t, normal->width, right.values, penalty, count);
  sr_ormtr(worker, &t, SR_PLAIN, slopes);
  return slopes;
}

/* ---- Lanczos builds q a column at a time, and can stop when the slopes have converged ---- */

typedef struct {
  sr_matrix basis;
  sr_tridiagonal t;
  double *right, *overlap;
  int steps;
} lanczos;

static void take_step(sr_worker *worker, const sr_normal *normal, lanczos *l) {
  const int k = l->steps++;
  const size_t width = (size_t)normal->width;
  const double *last = sr_at(l->basis, 0, k);
  double *next = sr_at(l->basis, 0, k + 1);
  sr_normal_times(worker, normal, last, next);
  l->t.diagonal[k] = sr_dot(last, next, width);
  sr_axpy(-l->t.diagonal[k], last, next, width);
  if (k > 0) sr_axpy(-l->t.off_diagonal[k - 1], sr_at(l->basis, 0, k - 1), next, width);
  const sr_matrix done = sr_part(l->basis, 0, 0, normal->width, l->steps);
  sr_gemv(1, done, SR_TRANSPOSED, next, 0, l->overlap);
  sr_gemv(-1, done, SR_PLAIN, l->overlap, 1, next);
  const double norm = sqrt(sr_dot(next, next, width));
  l->t.off_diagonal[k] = norm > least_penalty(&l->t, l->steps) ? norm : 0;
  if (l->t.off_diagonal[k] > 0) sr_scale(1 / norm, next, width);
  sr_poll(worker);
}

/* The residual is largest at the smallest penalty, and lies along the next column of q. */
static bool has_converged(sr_worker *worker, const lanczos *l, double smallest) {
  const int last = l->steps - 1;
  if (l->t.off_diagonal[last] == 0) return true;
  if (l->steps % CHECK_EVERY != 0) return false;
  const sr_matrix x = solve_path(worker, &l->t, l->steps, l->right, &smallest, 1);
  return fabs(l->t.off_diagonal[last] * x.values[last]) < LANCZOS_TOLERANCE * l->right[0];
}

static bool by_lanczos(sr_worker *worker, const sr_normal *normal, const double *penalty,
                       int most_steps, sr_matrix slopes) {
  const size_t width = (size_t)normal->width;
  lanczos l = {.basis = sr_matrix_new(worker, normal->width, most_steps + 1),
               .t = {.diagonal = SR_NEW(worker, double, most_steps),
                     .off_diagonal = SR_NEW(worker, double, most_steps)},
               .right = SR_ZEROS(worker, double, most_steps),
               .overlap = SR_NEW(worker, double, most_steps)};
  for (size_t j = 0; j < width; j++)
    l.right[0] = hypot(l.right[0], normal->toward.values[j]);
  if (l.right[0] == 0) return true;
  for (size_t j = 0; j < width; j++)
    l.basis.values[j] = normal->toward.values[j] / l.right[0];
  double smallest = INFINITY;
  for (int k = 0; k < slopes.columns; k++)
    smallest = fmin(smallest, penalty[k]);
  bool converged = false;
  while (!converged && l.steps < most_steps) {
    take_step(worker, normal, &l);
    converged = has_converged(worker, &l, smallest);
  }
  sr_gemm(worker, 1, sr_part(l.basis, 0, 0, normal->width, l.steps), SR_PLAIN,
          solve_path(worker, &l.t, l.steps, l.right, penalty, slopes.columns), SR_PLAIN, 0, slopes);
  return converged;
}

sr_matrix sr_ridge_path(sr_worker *worker, const sr_normal *normal, const double *penalty,
                        int count) {
  const int width = normal->width;
  if (width == 0 || normal->most_rank == 0) return sr_matrix_zeros(worker, width, count);
  const bool can_reflect = normal->cross.values && width <= MOST_REFLECTED;
  if (can_reflect && width <= ALWAYS_REFLECTED)
    return by_reflections(worker, normal, penalty, count);
  /* Past a quarter of the width, reflections are quicker. */
  const double affordable =
      can_reflect ? width / 4.0 : fmax((double)BASIS_CELLS / width, FEWEST_STEPS);
  const sr_matrix slopes = sr_matrix_zeros(worker, width, count);
  const bool converged =
      by_lanczos(worker, normal, penalty, (int)fmin(affordable, normal->most_rank + 1), slopes);
  return converged || !can_reflect ? slopes : by_reflections(worker, normal, penalty, count);
}
