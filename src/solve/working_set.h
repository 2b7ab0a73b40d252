/* Few of many candidates get weight, so solvers work on a growing selection of them and pass over
 * the others only to see which should join. */
#ifndef SR_WORKING_SET_H
#define SR_WORKING_SET_H

#include "core/worker.h"

typedef struct {
  int columns, count;
  int *chosen;
  bool *is_chosen; /* per column */
} sr_working_set;

sr_working_set sr_working_set_new(sr_worker *worker, int columns);

void sr_working_set_add(sr_working_set *set, int column);

/* Adds up to `most` columns with positive scores, and returns how many. */
int sr_working_set_grow(sr_worker *worker, sr_working_set *set, const double *scores, int most);

#endif
