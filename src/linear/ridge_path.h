/* Ridge regression at many penalties for the price of one. Results are in scratch memory.
 *
 * Source: Elden (1977), Algorithms for the regularization of ill-conditioned least squares
 * problems. */
#ifndef SR_RIDGE_PATH_H
#define SR_RIDGE_PATH_H

#include "linear/normal.h"

/* Column k solves (cross + penalty[k] I) slopes = xty. A penalty too small to be told from
 * rounding error is raised until it can be. */
sr_matrix sr_ridge_path(sr_worker *worker, const sr_normal *normal, const double *penalty,
                        int count);

#endif
