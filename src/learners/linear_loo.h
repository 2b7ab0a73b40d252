/* Leave-one-out for least squares, from the leverages of the fit on all rows (Allen 1974). */
#ifndef SR_LINEAR_LOO_H
#define SR_LINEAR_LOO_H

#include "learners/linear_fit.h"

/* A `leave_one_out` for least squares whose features and penalties are the same without any one
 * row. */
bool sr_linear_by_leverages(sr_linear_fit *fit, const sr_normal *normal, sr_columns features,
                            const double *penalty, sr_output held_out);

#endif
