/* Summing rows into histograms. */
#include "tree/histogram.h"

/* The histograms of this many groups about fill the nearest cache, and the rows that pass through
 * them stay in the next for the following groups. */
enum { GROUPS_AT_ONCE = 3, ROWS_AT_ONCE = 2048 };

/* Each update is a store to its own line of the cache, which no vector instruction can speed up. */
SR_INLINE void add_row(int width, const uint8_t *bin, sr_sum addend, sr_sum *restrict histogram) {
  SR_UNROLLED for (int lane = 0; lane < width; lane++)
    histogram[(size_t)bin[lane] * SR_LANES + lane] += addend;
}

SR_INLINE void add_row_to_last(int features, const uint8_t *bin, sr_sum addend, sr_sum *histogram) {
  add_row(4, bin, addend, histogram);
  if (features > 4) add_row(2, bin + 4, addend, histogram + 4);
  if (features > 6) add_row(2, bin + 6, addend, histogram + 6);
}

/* Adds rows to the histograms of `groups` groups from number `first` on, and returns the histogram
 * after them. `known` rows of the list may be looked at. */
SR_INLINE sr_sum *add_rows(const sr_group *group, int first, int groups, const sr_sum *records, size_t step,
                        sr_rows rows, int known, sr_sum *histogram) {
  const sr_group *last = group + first + groups - 1;
  const int features = last->count;
  sr_sum *next = histogram;
  for (int i = 0; i < rows.count; i++) {
    if (i + SR_AHEAD < known) __builtin_prefetch(records + step * rows.index[i + SR_AHEAD] + first + groups);
    const sr_sum *record = records + step * rows.index[i], addend = *record;
    const uint8_t *bin = (const uint8_t *)(record + 1 + first);
    next = histogram;
    for (const sr_group *full = group + first; full < last; full++, bin += SR_LANES) {
      add_row(SR_LANES, bin, addend, next);
      next += (size_t)full->bins * SR_LANES;
    }
    add_row_to_last(features, bin, addend, next);
  }
  return next + (size_t)last->bins * SR_LANES;
}

void sr_accumulate(const sr_group *group, int groups, const sr_sum *records, sr_rows rows,
                   sr_sum *histogram) {
  if (groups == 1) {
    add_rows(group, 0, 1, records, 2, rows, rows.count, histogram);
    return;
  }
  for (int start = 0, count = 0; start < rows.count; start += count) {
    const int known = rows.count - start;
    count = known < ROWS_AT_ONCE ? known : ROWS_AT_ONCE;
    sr_sum *next = histogram;
    for (int g = 0; g < groups; g += GROUPS_AT_ONCE)
      next = add_rows(group, g, groups - g < GROUPS_AT_ONCE ? groups - g : GROUPS_AT_ONCE, records, (size_t)groups + 1,
                      (sr_rows){rows.index + start, count}, known, next);
  }
}

void sr_accumulate_planes(const sr_group *group, sr_cells cells, const sr_sum *sum,
                          const int *plane, int count, sr_sum *histogram) {
  const size_t size = (size_t)group->bins * SR_LANES;
  const int features = group->count;
  for (int i = 0; i < count; i++)
    add_row_to_last(features, cells.bin + cells.step * i, sum[i], histogram + (plane ? size * plane[i] : 0));
}

/* Sums the rows whose codes exceed the limit. A sum has twice the bits of a code, so the even and
 * the odd lanes are kept apart. */
static void sum_above(const sr_lanes *lanes, sr_lanes limit, const sr_sum *sum, int count,
                      sr_sum *out) {
  typedef int32_t pairs __attribute__((vector_size(sizeof(sr_lanes))));
  const pairs first = (pairs)(sr_lanes){1, 0, 1, 0, 1, 0, 1, 0};
  const pairs second = (pairs)(sr_lanes){0, 1, 0, 1, 0, 1, 0, 1};
  pairs even_gradient = {0}, odd_gradient = {0}, even_mass = {0}, odd_mass = {0};
  for (int i = 0; i < count; i++) {
    const pairs above = (pairs)((sr_signed_lanes)lanes[i] > (sr_signed_lanes)limit);
    const pairs even = (above & first) == first, odd = (above & second) == second;
    even_gradient += even & sr_gradient(sum[i]);
    odd_gradient += odd & sr_gradient(sum[i]);
    even_mass += even & sr_mass(sum[i]);
    odd_mass += odd & sr_mass(sum[i]);
  }
  SR_UNROLLED for (size_t pair = 0; pair < SR_LANES / 2; pair++) {
    out[2 * pair] = sr_pair(even_gradient[pair], even_mass[pair]);
    out[2 * pair + 1] = sr_pair(odd_gradient[pair], odd_mass[pair]);
  }
}

void sr_sum_halves(const sr_group *group, const sr_lanes *lanes, const sr_sum *sum, int count,
                   sr_sum total, sr_sum *histogram) {
  sr_sum *missing = histogram, *below = missing + SR_LANES, *above = below + SR_LANES;
  sum_above(lanes, group->low + 255 - group->offset, sum, count, above);
  if (group->has_missing) sum_above(lanes, (sr_lanes){0}, sum, count, below);
  SR_UNROLLED for (int lane = 0; lane < SR_LANES; lane++) {
    const sr_sum complete = group->has_missing ? below[lane] : total;
    missing[lane] = total - complete;
    below[lane] = complete - above[lane];
  }
}
