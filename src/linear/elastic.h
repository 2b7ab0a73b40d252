/* The elastic net on cross-products: minimise over b
 *
 *   b' cross b / 2 - xty' b + l1 |b| + l2 b'b / 2,
 *
 * where some of b may be held to a sign.
 *
 * Source: Friedman, Hastie and Tibshirani (2010), the covariance updates. */
#ifndef SR_ELASTIC_H
#define SR_ELASTIC_H

#include <math.h>

#include "linalg/blas.h"

typedef struct {
  double l1, l2;
} sr_penalty;

/* `sign` is 1 or -1 if the slope must have that sign, and otherwise 0. */
static inline double sr_with_sign(double slope, int sign) {
  return slope * sign < 0 ? 0 : slope;
}

/* The best value of one slope. `covariance`, of its feature with the residuals, is minus the loss's
 * derivative. */
static inline double sr_best_slope(double slope, double covariance, double curvature,
                                   sr_penalty penalty) {
  const double free = covariance + curvature * slope, excess = fabs(free) - penalty.l1;
  const double denominator = curvature + penalty.l2;
  return excess > 0 && denominator > 0 ? copysign(excess, free) / denominator : 0;
}

typedef struct {
  sr_matrix cross; /* both triangles */
  const int *sign; /* per slope; NULL if all are free */

  /* The Cholesky factor for some slopes, kept from one call to the next. */
  sr_matrix factor;
  int *factored, factored_count;
  double factored_l2;
} sr_elastic;

/* In scratch memory. `cross` may be filled later. */
sr_elastic sr_elastic_new(sr_worker *worker, sr_matrix cross);

/* Makes ready for new values of `cross`, no more than it first had. */
static inline void sr_elastic_resize(sr_elastic *elastic, int size) {
  elastic->cross.rows = elastic->cross.columns = size;
  elastic->factor = sr_view(elastic->factor.values, size, size);
  elastic->factored_count = 0;
}

/* Improves `slopes` until no one of them can lower the objective by half the tolerance.
 * `covariance` is xty - cross * slopes, on entry and on return. */
void sr_elastic_solve(sr_worker *worker, sr_elastic *elastic, sr_penalty penalty, double tolerance,
                      double *slopes, double *covariance);

#endif
