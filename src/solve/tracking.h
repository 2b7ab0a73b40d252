/* Quantiles of a stream of errors, which keep their long-run coverage however the errors drift. */
#ifndef SR_TRACKING_H
#define SR_TRACKING_H

#include "solve/timeline.h"

typedef struct {
  const double *errors, *weights; /* per row; read only once it has matured */
  sr_timeline timeline;           /* a row is a step before it matures */
  double probability;
  double start; /* the first guess at the quantile, in mean absolute errors */
} sr_tracking;

/* Writes each row's quantile, or NaN while too few errors are known. */
void sr_track_quantile(const sr_tracking *tracking, double *quantiles);

#endif
