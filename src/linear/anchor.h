/* Leave-one-out by updates. The fit on all rows is kept with its derivatives. Taking one row's part
 * out of them gives a fold its first Newton step, and its second derivatives, without a pass over
 * the rows. That only decides how soon the fold reaches its own optimum. */
#ifndef SR_ANCHOR_H
#define SR_ANCHOR_H

#include "linear/likelihood.h"

/* A solution. The arrays are laid out as the likelihood's coefficients. */
typedef struct {
  sr_choice features;
  double *point, *gradient;
  sr_matrix hessian;
  sr_likelihood likelihood; /* with the rows' derivatives at the point */
} sr_anchor;

/* How a fold differs from the whole. The arrays are for the features of the whole: the fold's own
 * feature is stretch * the whole's + shift. */
typedef struct {
  int row;
  const int *own; /* the feature's number in the fold, or -1 */
  const double *stretch, *shift;
  double response_shift;
} sr_departure;

/* Both are in scratch memory. The first is where the likelihood was last evaluated. The second is
 * for the fold's own features, and has no likelihood. */
sr_anchor sr_anchor_new(sr_worker *worker, const sr_likelihood *likelihood, sr_choice features,
                        const double *point);
sr_anchor sr_anchor_without(sr_worker *worker, const sr_anchor *whole,
                            const sr_departure *departure);

#endif
