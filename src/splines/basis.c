#include "splines/basis.h"

#include "core/simd.h"
#include "linalg/vector.h"

SR_KERNEL(times_hinge,
          (const double *parent, const double *x, sr_hinge hinge, size_t n, double *out),
          (parent, x, hinge, n, out)) {
  SR_SIMD()
  for (size_t i = 0; i < n; i++) {
    const double height = hinge.slope * (x[i] - hinge.knot);
    const double rise = 0.5 * (height + fabs(height));
    out[i] = parent[i] * (rise < hinge.cap ? rise : hinge.cap);
  }
}

double *sr_basis_values(sr_worker *worker, const sr_basis *basis, const sr_predictors *predictors,
                        sr_rows rows) {
  const size_t n = (size_t)rows.count, width = (size_t)basis->design.width;
  double *values = SR_NEW(worker, double, n *(size_t)basis->count);
  double *x = SR_NEW(worker, double, n *width);
  sr_design_fill(worker, &basis->design, predictors, rows, x);
  for (size_t j = 0; j < width; j++)
    sr_clamp(basis->lowest[j], basis->highest[j], x + n * j, n);
  for (size_t i = 0; i < n; i++)
    values[i] = 1;
  for (size_t k = 1; k < (size_t)basis->count; k++) {
    const sr_hinge hinge = basis->term[k];
    times_hinge(values + n * (size_t)hinge.parent, x + n * (size_t)hinge.feature, hinge, n,
                values + n * k);
  }
  return values;
}

double *sr_mars_add_size(sr_matrix whitened, sr_matrix projections, double unit,
                         double *coefficients) {
  for (int o = 0; o < projections.rows; o++, coefficients += whitened.rows)
    for (int j = 0; j < projections.columns; j++)
      sr_axpy(unit * *sr_at(projections, o, j), sr_at(whitened, 0, j), coefficients,
              (size_t)whitened.rows);
  return coefficients;
}
