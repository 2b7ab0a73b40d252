/* Platt's scaling: a logistic fit that turns least-squares scores of classes into probabilities.
 *
 * Source: Platt (1999), Probabilistic outputs for support vector machines. */
#ifndef SR_CALIBRATE_H
#define SR_CALIBRATE_H

#include "core/sample.h"

/* `scores`, rows x outputs, should be as honest as held-out ones. Writes an intercept for each
 * output, and returns the slope that they share, which is never negative. */
double sr_calibrate(sr_worker *worker, const sr_sample *sample, const double *scores,
                    double *intercepts);

#endif
