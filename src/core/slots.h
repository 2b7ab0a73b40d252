/* The level-one matrix has a row for each row that some split holds out. Folds write their
 * predictions side by side, one slot per held-out row, because scattering them would touch most
 * cache lines of the matrix once per fold. Each column is put in row order afterwards. */
#ifndef SR_SLOTS_H
#define SR_SLOTS_H

#include "core/learner.h"

typedef struct {
  size_t *first;   /* per split, and one more: its first slot */
  size_t count;    /* of slots */
  int *place;      /* per slot, its row of the matrix */
  int *times_held; /* per row of the matrix; NULL if none has several slots */
  int *slot_of;    /* per row of the matrix, if none has several */
  bool in_order;   /* slot i is row i of the matrix */
  sr_output slots; /* the level-one matrix itself when it has room */
  sr_output level_one;
} sr_slots;

/* Sets place[row] to the row's place among those held out, and returns their number. */
int sr_place_held_rows(const sr_splits *splits, int rows, int *place);

/* When there are no splits, `level_one` has a row for each that the refit holds out. */
sr_slots sr_slots_new(sr_worker *worker, sr_arena *arena, const sr_splits *splits, const int *place,
                      sr_output level_one, size_t columns);

sr_output sr_slots_of(const sr_slots *slots, int split, size_t column);

/* Puts a column in row order, averaging rows held out more than once. Returns whether all its
 * predictions are finite. */
bool sr_slots_arrange(sr_worker *worker, const sr_slots *slots, size_t column);

#endif
