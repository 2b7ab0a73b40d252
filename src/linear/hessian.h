/* The loss's second derivatives in all the coefficients, between classes as well as within them.
 * Rows and columns are laid out as the likelihood's coefficients. */
#ifndef SR_HESSIAN_H
#define SR_HESSIAN_H

#include "linear/likelihood.h"

/* Both triangles, in scratch memory, where the likelihood was last evaluated. */
sr_matrix sr_hessian_of(sr_worker *worker, const sr_likelihood *likelihood, sr_columns features);

#endif
