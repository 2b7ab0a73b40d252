/* The parts of making folds that need a pass over all cells or a loop over groups. */
#ifndef SR_FOLDS_H
#define SR_FOLDS_H

#include "core/data.h"

/* Sets first[row] to the first row, from 1, with the same predictors and response, and returns how
 * many rows are repeats. Rows are compared by a 64-bit hash: a false match only shares a fold. */
int sr_find_copies(sr_worker *worker, const sr_data *data, int *first);

/* A 53-bit hash of the values and their places; of sparse values, only their rows. Saved fits hold
 * it, so it must not change. */
double sr_fingerprint(const sr_predictors *predictors);

/* Rows sorted by group, with the groups in the order in which they are to be placed. */
typedef struct {
  const int *group;
  const int *stratum; /* from 1 to `strata` */
  int rows, strata;
} sr_grouping;

/* Gives each group in turn the fold, from 1, that so far has least of its strata. */
void sr_balance_groups(sr_worker *worker, sr_grouping grouping, int folds, int *fold);

#endif
