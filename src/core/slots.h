/* Folds write their predictions side by side, one slot per held-out row, because scattering them
 * would touch most cache lines of the level-one matrix once per fold. Each column is put in row
 * order afterwards. */
#ifndef SR_SLOTS_H
#define SR_SLOTS_H

#include "core/learner.h"

typedef struct {
  const sr_splits *splits;
  size_t *first;   /* per split, and one more: its first slot */
  int *times_held; /* per row */
  int *slot_of;    /* per row, its slot or one past the last; NULL if some row has several */
  bool one_by_one; /* split i holds out row i alone, and trains on all the others */
  sr_output slots; /* the level-one matrix itself when it has room */
  sr_output level_one;
  double never_held; /* the value of a row that no split holds out */
} sr_slots;

/* `level_one` has `columns` columns, and one row for each row of the data; or, when there are no
 * splits, one for each row that the refit holds out. */
sr_slots sr_slots_new(sr_worker *worker, sr_arena *arena, const sr_splits *splits,
                      sr_output level_one, size_t columns, double never_held);

sr_output sr_slots_of(const sr_slots *slots, int split, size_t column);

/* Puts a column in row order, averaging rows held out more than once. Returns whether all its
 * predictions are finite. */
bool sr_slots_arrange(sr_worker *worker, const sr_slots *slots, size_t column);

#endif
