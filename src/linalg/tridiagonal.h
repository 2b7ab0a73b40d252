/* A positive semidefinite matrix in tridiagonal form, where a penalty only shifts the diagonal. */
#ifndef SR_TRIDIAGONAL_H
#define SR_TRIDIAGONAL_H

#include "linalg/blas.h"

/* A smaller shift of the leading `size` rows would be lost in rounding. */
double sr_least_shift(const sr_tridiagonal *t, int size);

/* Solves (t + penalty I) x = right on the leading `size` rows: size x count, in scratch memory. */
sr_matrix sr_solve_shifted(sr_worker *worker, const sr_tridiagonal *t, int size,
                           const double *right, const double *penalty, int count);

/* Column k + 1 of `basis` holds the matrix times column k. Makes it orthogonal to those before,
 * fills row k of `t`, and returns its norm. `overlap` is room for k + 1 values. */
double sr_lanczos_step(sr_matrix basis, const sr_tridiagonal *t, int k, double *overlap);

#endif
