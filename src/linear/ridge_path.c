/* The cross-products are brought to tridiagonal form, q t q', once. A penalty only shifts the
 * diagonal of t. */
#include "linear/ridge_path.h"

#include <string.h>

#include "linalg/tridiagonal.h"
#include "linalg/vector.h"

/* The reflections are one call of LAPACK, which cannot be interrupted. */
enum { ALWAYS_REFLECTED = 400, MOST_REFLECTED = 1000 };

enum { CHECK_EVERY = 8, BASIS_CELLS = 1 << 24, FEWEST_STEPS = 256 };

static const double LANCZOS_TOLERANCE = 1e-10; /* relative to the right-hand side */

static sr_matrix by_reflections(sr_worker *worker, const sr_normal *normal, const double *penalty,
                                int count) {
  const sr_tridiagonal t = sr_sytrd(worker, sr_matrix_copy(worker, normal->cross));
  const sr_matrix right = sr_matrix_copy(worker, normal->xty);
  sr_ormtr(worker, &t, SR_TRANSPOSED, right);
  const sr_matrix slopes =
      sr_solve_shifted(worker, &t, normal->width, right.values, penalty, count);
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
  double *next = sr_at(l->basis, 0, k + 1);
  sr_normal_times(worker, normal, sr_at(l->basis, 0, k), next);
  const double norm = sr_lanczos_step(l->basis, &l->t, k, l->overlap);
  if (norm > sr_least_shift(&l->t, l->steps))
    sr_scale(1 / norm, next, (size_t)normal->width);
  else
    l->t.off_diagonal[k] = 0;
  sr_poll(worker);
}

/* The residual is largest at the smallest penalty, and lies along the next column of q. */
static bool has_converged(sr_worker *worker, const lanczos *l, double smallest) {
  const int last = l->steps - 1;
  if (l->t.off_diagonal[last] == 0) return true;
  if (l->steps % CHECK_EVERY != 0) return false;
  const sr_matrix x = sr_solve_shifted(worker, &l->t, l->steps, l->right, &smallest, 1);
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
    l.right[0] = hypot(l.right[0], normal->xty.values[j]);
  if (l.right[0] == 0) return true;
  for (size_t j = 0; j < width; j++)
    l.basis.values[j] = normal->xty.values[j] / l.right[0];
  double smallest = INFINITY;
  for (int k = 0; k < slopes.columns; k++)
    smallest = fmin(smallest, penalty[k]);
  bool converged = false;
  while (!converged && l.steps < most_steps) {
    take_step(worker, normal, &l);
    converged = has_converged(worker, &l, smallest);
  }
  sr_gemm(worker, 1, sr_part(l.basis, 0, 0, normal->width, l.steps), SR_PLAIN,
          sr_solve_shifted(worker, &l.t, l.steps, l.right, penalty, slopes.columns), SR_PLAIN, 0,
          slopes);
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
