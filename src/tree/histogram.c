/* Summing rows into histograms. */
#include "tree/histogram.h"

/* Each update is a store to its own line of the cache, which no vector instruction can speed up. */
SR_INLINE void accumulate(int width, sr_cells cells, const int *plane, size_t plane_size,
                          const int *rows, int count, sr_sum *restrict histogram) {
  const sr_sum *bins = cells.records + 1 + cells.group;
  for (int i = 0; i < count; i++) {
    const size_t row = (size_t)(rows ? rows[i] : i);
    if (rows && i + SR_AHEAD < count) __builtin_prefetch(bins + cells.step * rows[i + SR_AHEAD]);
    const uint8_t *bin = (const uint8_t *)(bins + cells.step * row);
    const sr_sum addend = cells.records[cells.step * row];
    sr_sum *target = plane ? histogram + plane_size * plane[row] : histogram;
    SR_UNROLLED for (int lane = 0; lane < width; lane++)
        target[(size_t)bin[lane] * SR_LANES + lane] += addend;
  }
}

SR_INLINE void accumulate_lanes(int width, sr_cells cells, const int *plane, size_t plane_size,
                                sr_rows rows, sr_sum *histogram) {
  if (plane)
    accumulate(width, cells, plane, plane_size, rows.index, rows.count, histogram);
  else if (rows.index)
    accumulate(width, cells, NULL, 0, rows.index, rows.count, histogram);
  else
    accumulate(width, cells, NULL, 0, NULL, rows.count, histogram);
}

void sr_accumulate(const sr_group *group, sr_cells cells, const int *plane, sr_rows rows,
                   sr_sum *histogram) {
  const size_t plane_size = (size_t)group->bins * SR_LANES;
  if (group->count <= 4)
    accumulate_lanes(4, cells, plane, plane_size, rows, histogram);
  else if (group->count <= 6)
    accumulate_lanes(6, cells, plane, plane_size, rows, histogram);
  else
    accumulate_lanes(SR_LANES, cells, plane, plane_size, rows, histogram);
}

/* Sums the rows whose codes exceed the limit. A sum has twice the bits of a code, so the even and
 * the odd lanes are kept apart. */
static void sum_above(const sr_lanes *lanes, sr_lanes limit, sr_cells cells, int count,
                      sr_sum *out) {
  typedef int32_t pairs __attribute__((vector_size(sizeof(sr_lanes))));
  const pairs first = (pairs)(sr_lanes){1, 0, 1, 0, 1, 0, 1, 0};
  const pairs second = (pairs)(sr_lanes){0, 1, 0, 1, 0, 1, 0, 1};
  pairs even_gradient = {0}, odd_gradient = {0}, even_mass = {0}, odd_mass = {0};
  for (int i = 0; i < count; i++) {
    const sr_sum sum = cells.records[cells.step * i];
    const pairs above = (pairs)((sr_signed_lanes)lanes[i] > (sr_signed_lanes)limit);
    const pairs even = (above & first) == first, odd = (above & second) == second;
    even_gradient += even & sr_gradient(sum);
    odd_gradient += odd & sr_gradient(sum);
    even_mass += even & sr_mass(sum);
    odd_mass += odd & sr_mass(sum);
  }
  SR_UNROLLED for (size_t pair = 0; pair < SR_LANES / 2; pair++) {
    out[2 * pair] = sr_pair(even_gradient[pair], even_mass[pair]);
    out[2 * pair + 1] = sr_pair(odd_gradient[pair], odd_mass[pair]);
  }
}

void sr_sum_halves(const sr_group *group, const sr_lanes *lanes, sr_cells cells, int count,
                   sr_sum total, sr_sum *histogram) {
  sr_sum *missing = histogram, *below = missing + SR_LANES, *above = below + SR_LANES;
  sum_above(lanes, group->low + 255 - group->offset, cells, count, above);
  if (group->has_missing) sum_above(lanes, (sr_lanes){0}, cells, count, below);
  SR_UNROLLED for (int lane = 0; lane < SR_LANES; lane++) {
    const sr_sum complete = group->has_missing ? below[lane] : total;
    missing[lane] = total - complete;
    below[lane] = complete - above[lane];
  }
}
