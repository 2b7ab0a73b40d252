/* Least-squares weights, and sums, on a window of rows that moves forward. */
#ifndef SR_ROLLING_H
#define SR_ROLLING_H

#include "solve/system.h"

typedef struct {
  int steps;
  const int *first, *end; /* per step, neither ever falling: the window is first, ..., end - 1 */
} sr_windows;

typedef struct {
  sr_regression history; /* its weights are positive */
  sr_windows windows;
  const int *present; /* steps x columns, whether a column may have weight; NULL for all */
} sr_rolling;

/* Writes steps x columns weights. A step reads no row past its window. */
void sr_roll(sr_worker *worker, const sr_rolling *rolling, double *weights);

/* Writes each step's sum of `values`. `room` is as long as they are. */
void sr_window_sums(sr_windows windows, const double *values, double *room, double *sums);

#endif
