/* The active-set engine on the columns themselves, for problems whose cross-products would lose too
 * many digits. It holds one orthonormal vector for each member. */
#ifndef SR_ORTHOGONAL_H
#define SR_ORTHOGONAL_H

#include "solve/quadratic.h"
#include "solve/system.h"

/* Over x >= 0 starting from `x`, or over all x. Coefficients are in the system's units. */
sr_solution sr_orthogonal_solve(sr_worker *worker, const sr_system *system, bool any_sign,
                                double *x);

#endif
