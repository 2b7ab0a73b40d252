/* Ridge regression at many penalties for the price of one. Results are in scratch memory. */
#ifndef SR_RIDGE_PATH_H
#define SR_RIDGE_PATH_H

#include "linear/normal.h"

/* Column k solves (cross + penalty[k] I) slopes = toward. A penalty too small to be told from
 * rounding error is raised until it can be. */
sr_matrix sr_ridge_path(sr_worker *worker, const sr_normal *normal, const double *penalty,
                        int count);

/* The dual form. With a ridge penalty, the fitted scores depend on the features only through the
 * rows' inner products, so any regressors with the same ones will do; these have no more columns
 * than rows. */
typedef struct {
  sr_regressors reduced;
  sr_matrix factor; /* their rows, in the order of `pivot` */
  int *pivot;
} sr_dual;

sr_dual sr_dual_of(sr_worker *worker, const sr_regressors *x);

/* The slopes of x that give the same scores as the reduced ones, which are overwritten. */
sr_matrix sr_dual_expand(sr_worker *worker, const sr_dual *dual, const sr_regressors *x,
                         sr_matrix reduced_slopes);

#endif
