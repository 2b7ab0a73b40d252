#include "core/slots.h"

#include <string.h>

static int *single_slots(sr_worker *worker, sr_arena *arena, const sr_slots *slots) {
  const sr_splits *splits = slots->splits;
  const size_t rows = slots->level_one.stride;
  for (size_t row = 0; row < rows; row++)
    if (slots->times_held[row] > 1) return NULL;
  int *slot_of = SR_NEW_IN(worker, arena, int, rows);
  for (size_t row = 0; row < rows; row++)
    slot_of[row] = (int)slots->first[splits->count];
  for (int s = 0; s < splits->count; s++)
    for (int i = 0; i < splits->split[s].test.count; i++)
      slot_of[splits->split[s].test.index[i]] = (int)slots->first[s] + i;
  return slot_of;
}

sr_slots sr_slots_new(sr_worker *worker, sr_arena *arena, const sr_splits *splits,
                      sr_output level_one, size_t columns, double never_held) {
  const size_t rows = level_one.stride;
  sr_slots self = {.splits = splits,
                   .first = SR_ZEROS_IN(worker, arena, size_t, (size_t)splits->count + 1),
                   .times_held = SR_ZEROS_IN(worker, arena, int, rows),
                   .one_by_one = rows > 0 && (size_t)splits->count == rows &&
                                 (size_t)splits->pool.count == rows,
                   .slots = level_one,
                   .level_one = level_one,
                   .never_held = never_held};
  for (int s = 0; s < splits->count; s++) {
    const sr_rows test = splits->split[s].test;
    self.first[s + 1] = self.first[s] + (size_t)test.count;
    for (int i = 0; i < test.count; i++)
      self.times_held[test.index[i]]++;
    self.one_by_one =
        self.one_by_one && test.count == 1 && test.index[0] == s && !splits->split[s].train.index;
  }
  const size_t total = self.first[splits->count];
  self.slot_of = single_slots(worker, arena, &self);
  if (total > rows)
    self.slots = (sr_output){sr_alloc(worker, arena, total, columns * sizeof(double)), total};
  return self;
}

sr_output sr_slots_of(const sr_slots *slots, int split, size_t column) {
  const size_t stride = slots->slots.stride;
  return (sr_output){slots->slots.values + slots->first[split] + stride * column, stride};
}

static void average_slots(const sr_slots *slots, const double *values, double *out) {
  for (size_t row = 0; row < slots->level_one.stride; row++)
    out[row] = slots->times_held[row] ? 0 : slots->never_held;
  for (int s = 0; s < slots->splits->count; s++) {
    const sr_rows test = slots->splits->split[s].test;
    for (int i = 0; i < test.count; i++)
      out[test.index[i]] += values[slots->first[s] + (size_t)i] / slots->times_held[test.index[i]];
  }
}

bool sr_slots_arrange(sr_worker *worker, const sr_slots *slots, size_t column) {
  const size_t rows = slots->level_one.stride, total = slots->first[slots->splits->count];
  double *out = slots->level_one.values + rows * column;
  if (slots->splits->count == 0 || slots->one_by_one) return sr_all_finite(out, rows);

  const sr_mark mark = sr_arena_mark(&worker->scratch);
  double *values = SR_NEW(worker, double, total + 1);
  memcpy(values, sr_slots_of(slots, 0, column).values, total * sizeof(double));
  values[total] = slots->never_held;
  if (slots->slot_of)
    for (size_t row = 0; row < rows; row++)
      out[row] = values[slots->slot_of[row]];
  else
    average_slots(slots, values, out);
  const bool finite = sr_all_finite(values, total);
  sr_arena_release(&worker->scratch, mark);
  return finite;
}
