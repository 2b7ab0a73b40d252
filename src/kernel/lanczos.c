/* Kernel ridge with every row as a centre. */
#include <math.h>
#include <string.h>

#include "kernel/matrix.h"
#include "kernel/solve.h"
#include "linalg/vector.h"

/* Residuals, relative to the target, at which a run ends. A leverage errs by the square. */
#define RESPONSE_TOLERANCE 1e-6
#define PROBE_TOLERANCE 3e-2

/* A product is made in single precision if this share of its size is below the penalty. */
#define ROUGH_ERROR 3e-6

/* An orthonormal basis in which the matrix is tridiagonal, and whose first vector is the target
 * over its norm. */
typedef struct {
  sr_matrix basis;
  double *diagonal, *below;
  double norm;
  int steps;
} krylov_space;

/* Without this, rounding makes the run find its first directions over and over. */
static void orthogonalise(sr_matrix basis, double *v, double *shares) {
  sr_gemv(1, basis, SR_TRANSPOSED, v, 0, shares);
  sr_gemv(-1, basis, SR_PLAIN, shares, 1, v);
}

/* Runs until the system with the smallest penalty, the slowest, is solved. */
static krylov_space lanczos(sr_worker *worker, const sr_kernel_matrix *matrix, const double *target,
                            double penalty, int most_steps, double tolerance) {
  const int n = matrix->rows, most = most_steps < n ? most_steps : n;
  const size_t length = (size_t)n;
  krylov_space space = {sr_matrix_new(worker, n, most + 1), SR_NEW(worker, double, most),
                        SR_NEW(worker, double, most), sqrt(sr_dot(target, target, length)), 0};
  double *shares = SR_NEW(worker, double, most);
  memcpy(space.basis.values, target, length * sizeof *target);
  double size = space.norm, residual = 1, pivot = 1;
  double reach = n; /* about the size of the next product; the first few are by far the largest */
  for (int k = 0; k < most && size > 0 && residual > tolerance; k++) {
    double *v = sr_at(space.basis, 0, k), *next = v + n;
    sr_scale(1 / size, v, length);
    sr_kernel_multiply(worker, matrix, v, ROUGH_ERROR * reach > penalty, next);
    if (k > 0) sr_axpy(-size, v - n, next, length);
    space.diagonal[k] = sr_dot(v, next, length);
    sr_axpy(-space.diagonal[k], v, next, length);
    orthogonalise(sr_part(space.basis, 0, 0, n, k + 1), next, shares);
    pivot = space.diagonal[k] + penalty - (k > 0 ? size * size / pivot : 0);
    size = space.below[k] = sqrt(sr_dot(next, next, length));
    /* An exact pivot is at least the penalty; a smaller one is rounding in the kernel values. */
    if (pivot < penalty / 2) break;
    residual *= size / pivot;
    reach = fmax(size, reach / 2);
    space.steps++;
    sr_poll(worker);
  }
  return space;
}

/* The solution for one penalty, in the space's basis. `pivots` is room for as many values. */
static void solve_in_space(const krylov_space *space, double penalty, double *pivots, double *x) {
  for (int k = 0; k < space->steps; k++) {
    const double factor = k > 0 ? space->below[k - 1] / pivots[k - 1] : 0;
    pivots[k] = space->diagonal[k] + penalty - (k > 0 ? factor * space->below[k - 1] : 0);
    x[k] = k > 0 ? -factor * x[k - 1] : space->norm;
  }
  for (int k = space->steps - 1; k >= 0; k--)
    x[k] = (x[k] - (k + 1 < space->steps ? space->below[k] * x[k + 1] : 0)) / pivots[k];
}

sr_kernel_solution sr_solve_on_rows(sr_worker *worker, const sr_kernel *kernel,
                                    const sr_kernel_problem *problem) {
  const int n = kernel->centres.count;
  const sr_kernel_solution solution = sr_kernel_solution_new(worker, n, problem);
  const sr_mark start = sr_arena_mark(&worker->scratch);
  const sr_kernel_matrix matrix = sr_kernel_matrix_of(worker, kernel, problem->w);
  double *pivots = SR_NEW(worker, double, n), *x = SR_NEW(worker, double, n);
  double smallest = INFINITY;
  for (int p = 0; p < problem->penalties; p++)
    smallest = fmin(smallest, problem->lambda[p]);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  for (int t = 0; t < problem->outputs + problem->probes; t++) {
    const bool is_probe = t >= problem->outputs;
    const krylov_space space =
        lanczos(worker, &matrix, problem->targets + (size_t)n * (size_t)t, smallest,
                problem->most_steps, is_probe ? PROBE_TOLERANCE : RESPONSE_TOLERANCE);
    for (int p = 0; p < problem->penalties && space.steps > 0; p++) {
      solve_in_space(&space, problem->lambda[p], pivots, x);
      if (is_probe) {
        solution.leverage[p] += (1 - problem->lambda[p] * x[0] / space.norm) / problem->probes;
        continue;
      }
      double *coefficients = sr_at(solution.coefficients, 0, p * problem->outputs + t);
      sr_gemv(1, sr_part(space.basis, 0, 0, n, space.steps), SR_PLAIN, x, 0, coefficients);
      for (int i = 0; i < n; i++)
        coefficients[i] *= matrix.root_weight[i];
    }
    sr_arena_release(&worker->scratch, mark);
  }
  sr_arena_release(&worker->scratch, start);
  return solution;
}
