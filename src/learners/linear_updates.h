/* Leave-one-out for the linear learners, by updates of the fit on all rows. */
#ifndef SR_LINEAR_UPDATES_H
#define SR_LINEAR_UPDATES_H

#include "learners/linear_fit.h"

/* A `leave_one_out` for least squares whose features and penalties are the same without any one
 * row. */
bool sr_linear_by_leverages(sr_linear_fit *fit, const sr_normal *normal, sr_choice features,
                            const double *penalty, sr_output held_out);

/* A `leave_one_out` for a learner that solves its candidates through sr_linear_descend(). */
bool sr_linear_by_anchors(sr_task *task, void (*fit)(sr_task *), sr_output held_out);

/* Solves one candidate and writes its part of `all`. */
void sr_linear_descend(sr_linear_fit *fit, sr_descent *descent, int candidate, sr_penalty penalty,
                       double tolerance, sr_coefficients all);

/* Whether the candidate will start from an anchor, and so needs no path to lead to it. */
bool sr_linear_is_anchored(sr_linear_fit *fit, int candidate);

#endif
