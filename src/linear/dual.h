/* The dual form. With a ridge penalty, the fitted scores depend on the features only through the
 * rows' inner products, so any regressors with the same ones will do; these have no more columns
 * than rows.
 *
 * Source: Hastie and Tibshirani (2004), Efficient quadratic regularization for expression arrays.
 */
#ifndef SR_DUAL_H
#define SR_DUAL_H

#include "linear/regressors.h"

typedef struct {
  sr_regressors reduced;
  sr_matrix factor; /* their rows, in the order of `pivot` */
  int *pivot;
} sr_dual;

/* Results are in scratch memory. */
sr_dual sr_dual_of(sr_worker *worker, const sr_regressors *x);

/* The slopes of x that give the same scores as the reduced ones, which are overwritten. */
sr_matrix sr_dual_expand(sr_worker *worker, const sr_dual *dual, const sr_regressors *x,
                         sr_matrix reduced_slopes);

#endif
