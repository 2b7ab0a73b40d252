/* Each column is sorted once; every fold then filters that order down to its training rows. */
#ifndef SR_ORDER_H
#define SR_ORDER_H

#include "core/learner.h"
#include "features/sort.h"

/* The preparation of all tree learners. */
extern const sr_preparation sr_sorted_columns;

/* All rows of the data in the order of a column, as sr_sort_index() leaves them. */
const int *sr_column_order(const sr_task *task, int column);

/* A cut between two values: `below` is less than the cut, and `above` is not. It leans a little
 * downwards, so that a new value halfway between them takes the same side in any units. */
static inline double sr_cut_between(double below, double above) {
  const double cut = below + (above - below) * (0.5 - 0x1p-24);
  return cut > below ? cut : above;
}

#endif
