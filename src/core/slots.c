#include "core/slots.h"

#include <string.h>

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
  if (total > rows)
    self.slots = (sr_output){sr_alloc(worker, arena, total, columns * sizeof(double)), total};
  return self;
}

sr_output sr_slots_of(const sr_slots *slots, int split, size_t column) {
  const size_t stride = slots->slots.stride;
  return (sr_output){slots->slots.values + slots->first[split] + stride * column, stride};
}

bool sr_slots_arrange(sr_worker *worker, const sr_slots *slots, size_t column) {
  const sr_splits *splits = slots->splits;
  const size_t rows = slots->level_one.stride, total = slots->first[splits->count];
  double *out = slots->level_one.values + rows * column;
  if (splits->count == 0 || slots->one_by_one) return sr_all_finite(out, rows);

  const sr_mark mark = sr_arena_mark(&worker->scratch);
  double *values = SR_NEW(worker, double, total);
  memcpy(values, sr_slots_of(slots, 0, column).values, total * sizeof(double));
  const bool finite = sr_all_finite(values, total);
  for (size_t row = 0; row < rows; row++)
    out[row] = slots->times_held[row] ? 0 : slots->never_held;
  for (int s = 0; s < splits->count; s++) {
    const sr_rows test = splits->split[s].test;
    const double *predicted = values + slots->first[s];
    for (int i = 0; i < test.count; i++) {
      const int times = slots->times_held[test.index[i]];
      out[test.index[i]] += times == 1 ? predicted[i] : predicted[i] / times;
    }
  }
  sr_arena_release(&worker->scratch, mark);
  return finite;
}
