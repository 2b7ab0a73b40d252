#include "linalg/sweep.h"

#include <math.h>

#include "core/lanes.h"
#include "core/simd.h"

/* a += scale x x'. Columns go in pairs, which halves the many short loops. */
SR_LANE_KERNEL(add_square, (sr_matrix a, double scale, const double *x), (a, scale, x), {
  const int n = a.rows, step = SR_DOUBLES;
  if (n % 2) *sr_at(a, n - 1, n - 1) += scale * x[n - 1] * x[n - 1];
  for (int j = 0; j + 1 < n; j += 2) {
    double *left = sr_at(a, 0, j), *right = sr_at(a, 0, j + 1);
    const double first = scale * x[j], second = scale * x[j + 1];
    int i = n;
    for (; i - step > j; i -= step) {
      const sr_doubles v = *(const sr_doubles *)(x + i - step);
      *(sr_doubles *)(left + i - step) += first * v;
      *(sr_doubles *)(right + i - step) += second * v;
    }
    while (--i > j)
      left[i] += first * x[i], right[i] += second * x[i];
    left[j] += first * x[j];
  }
})

void sr_sweep(sr_matrix a, int k, double *room) {
  const double inverse = 1 / *sr_at(a, k, k);
  for (int i = 0; i < a.rows; i++)
    room[i] = *sr_lower(a, i, k);
  add_square(a, -inverse, room);
  for (int i = 0; i < a.rows; i++)
    *sr_lower(a, i, k) = room[i] * fabs(inverse);
  *sr_at(a, k, k) = -inverse;
}
