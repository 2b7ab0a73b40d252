#include "kernel/pilot.h"

#include "core/simd.h"
#include "kernel/solve.h"

enum { GRADIENT_ROWS = 192, LEAST_GRADIENT_ROWS = 16 };

/* The kernel's slopes between the chosen rows and all rows. */
static sr_matrix slopes_at(sr_worker *worker, sr_matrix x, sr_points points, sr_rows chosen) {
  if (chosen.count == x.rows) {
    const sr_matrix slopes = sr_kernel_triangle(worker, &(sr_kernel){SR_MATERN_SLOPE, points});
    sr_mirror(slopes);
    return slopes;
  }
  const sr_matrix at = sr_matrix_new(worker, chosen.count, x.columns);
  for (int d = 0; d < x.columns; d++)
    for (int i = 0; i < chosen.count; i++)
      *sr_at(at, i, d) = *sr_at(x, chosen.index[i], d);
  const sr_kernel kernel = {SR_MATERN_SLOPE, sr_points_of(worker, at.values, at.rows, at.columns)};
  const sr_matrix slopes = sr_matrix_new(worker, chosen.count, x.rows);
  sr_kernel_block(worker, &kernel, points, 0, slopes);
  return slopes;
}

/* A gradient sums each row's coefficient times the way to that row. The chosen row itself takes
 * minus the total, so that the sum can run over places instead of ways. */
SR_KERNEL(fill_pulls,
          (sr_matrix slopes, const double *alpha, const int *chosen, sr_matrix coefficients),
          (slopes, alpha, chosen, coefficients)) {
  double total[GRADIENT_ROWS + LEAST_GRADIENT_ROWS] = {0};
  for (int j = 0; j < slopes.columns; j++) {
    const double *slope = sr_at(slopes, 0, j);
    double *coefficient = sr_at(coefficients, 0, j);
    SR_SIMD()
    for (int i = 0; i < slopes.rows; i++) {
      coefficient[i] = slope[i] * alpha[j];
      total[i] += coefficient[i];
    }
  }
  for (int i = 0; i < slopes.rows; i++)
    *sr_at(coefficients, i, chosen[i]) -= total[i];
}

sr_matrix sr_pilot_gradients(sr_worker *worker, const sr_sample *sample, sr_matrix x, double lambda,
                             int steps) {
  const int n = x.rows, most = GRADIENT_ROWS / sample->outputs + LEAST_GRADIENT_ROWS;
  const int count = n < most ? n : most;
  const sr_matrix gradients = sr_matrix_new(worker, count * sample->outputs, x.columns);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const sr_kernel kernel = {SR_MATERN, sr_points_of(worker, x.values, n, x.columns)};
  const sr_kernel_problem problem = {.w = sample->w,
                                     .targets = sr_weighted_deviations(worker, sample),
                                     .outputs = sample->outputs,
                                     .lambda = &lambda,
                                     .penalties = 1,
                                     .most_steps = steps};
  const double *alpha = sr_solve_on_rows(worker, &kernel, &problem).coefficients.values;
  int *chosen = SR_NEW(worker, int, count);
  for (int i = 0; i < count; i++)
    chosen[i] = i * n / count;
  const sr_matrix slopes = slopes_at(worker, x, kernel.centres, (sr_rows){chosen, count});
  const sr_matrix coefficients = sr_matrix_new(worker, count, n);
  for (int output = 0; output < sample->outputs; output++, alpha += n) {
    fill_pulls(slopes, alpha, chosen, coefficients);
    sr_gemm(worker, 1, coefficients, SR_PLAIN, x, SR_PLAIN, 0,
            sr_part(gradients, count * output, 0, count, x.columns));
  }
  sr_arena_release(&worker->scratch, mark);
  return gradients;
}
