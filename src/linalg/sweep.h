/* The sweep operator on the lower triangle of a small symmetric matrix. Any thread may use it.
 *
 * With a set of columns swept in, their block is minus the inverse of what it was, their entries
 * with another column are its regression coefficients on them, and the rest is the residuals'.
 *
 * Source: Goodnight (1979), A tutorial on the SWEEP operator. */
#ifndef SR_SWEEP_H
#define SR_SWEEP_H

#include "linalg/blas.h"

static inline double *sr_lower(sr_matrix a, int i, int j) {
  return i >= j ? sr_at(a, i, j) : sr_at(a, j, i);
}

/* Sweeps column k in if its diagonal is positive, and back out if it is negative. `room` holds a
 * column. */
void sr_sweep(sr_matrix a, int k, double *room);

#endif
