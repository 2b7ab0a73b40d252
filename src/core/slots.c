#include "core/slots.h"

#include <string.h>

int sr_place_held_rows(const sr_splits *splits, int rows, int *place) {
  memset(place, 0, (size_t)rows * sizeof(int));
  for (int s = 0; s < splits->count; s++)
    for (int i = 0; i < splits->split[s].test.count; i++)
      place[splits->split[s].test.index[i]] = 1;
  int count = 0;
  for (int row = 0; row < rows; row++) {
    const int is_held = place[row];
    place[row] = count;
    count += is_held;
  }
  return count;
}

sr_slots sr_slots_new(sr_worker *worker, sr_arena *arena, const sr_splits *splits, const int *place,
                      sr_output level_one, size_t columns) {
  const size_t rows = level_one.stride;
  sr_slots self = {.first = SR_ZEROS_IN(worker, arena, size_t, (size_t)splits->count + 1),
                   .in_order = true,
                   .slots = level_one,
                   .level_one = level_one};
  for (int s = 0; s < splits->count; s++)
    self.count = self.first[s + 1] = self.first[s] + (size_t)splits->split[s].test.count;
  self.place = SR_NEW_IN(worker, arena, int, self.count);
  for (int s = 0; s < splits->count; s++)
    for (size_t slot = self.first[s]; slot < self.first[s + 1]; slot++) {
      self.place[slot] = place[splits->split[s].test.index[slot - self.first[s]]];
      self.in_order &= (size_t)self.place[slot] == slot;
    }
  if (self.count > rows) {
    self.slots =
        (sr_output){sr_alloc(worker, arena, self.count, columns * sizeof(double)), self.count};
    self.times_held = SR_ZEROS_IN(worker, arena, int, rows);
    for (size_t slot = 0; slot < self.count; slot++)
      self.times_held[self.place[slot]]++;
  } else if (!self.in_order) {
    self.slot_of = SR_NEW_IN(worker, arena, int, rows);
    for (size_t slot = 0; slot < self.count; slot++)
      self.slot_of[self.place[slot]] = (int)slot;
  }
  return self;
}

sr_output sr_slots_of(const sr_slots *slots, int split, size_t column) {
  const size_t stride = slots->slots.stride;
  return (sr_output){slots->slots.values + slots->first[split] + stride * column, stride};
}

bool sr_slots_arrange(sr_worker *worker, const sr_slots *slots, size_t column) {
  const size_t rows = slots->level_one.stride;
  const double *values = sr_slots_of(slots, 0, column).values;
  double *out = slots->level_one.values + rows * column;
  if (slots->times_held) {
    memset(out, 0, rows * sizeof(double));
    for (size_t slot = 0; slot < slots->count; slot++)
      out[slots->place[slot]] += values[slot] / slots->times_held[slots->place[slot]];
  } else if (!slots->in_order) {
    const sr_mark mark = sr_arena_mark(&worker->scratch);
    values = memcpy(SR_NEW(worker, double, rows), values, rows * sizeof(double));
    for (size_t row = 0; row < rows; row++)
      out[row] = values[slots->slot_of[row]];
    sr_arena_release(&worker->scratch, mark);
  }
  return sr_all_finite(out, rows);
}
