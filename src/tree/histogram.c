#include "tree/histogram.h"

#include <string.h>

#include "core/simd.h"

#define EACH_LANE SR_SIMD() for (int lane = 0; lane < SR_LANES; lane++)
#define UNROLLED _Pragma("GCC unroll 8")

/* ---- From codes to cells ---- */

typedef int16_t signed_lanes __attribute__((vector_size(sizeof(sr_lanes))));

static inline signed_lanes larger(signed_lanes a, signed_lanes b) {
  return a ^ ((a ^ b) & (b > a));
}

static inline int largest(signed_lanes lanes) {
  int top = 0;
  UNROLLED for (int lane = 0; lane < SR_LANES; lane++) top = lanes[lane] > top ? lanes[lane] : top;
  return top;
}

sr_group sr_group_of(int *restrict feature, int count, int first, int end,
                     sr_random *restrict random) {
  end = end - first < SR_LANES ? end : first + SR_LANES;
  for (int at = first; random && at < end; at++) {
    const int other = at + sr_below(random, count - at), drawn = feature[other];
    feature[other] = feature[at];
    feature[at] = drawn;
  }
  return (sr_group){.count = end - first, .feature = feature + first};
}

void sr_gather(sr_group *group, const uint8_t *code, size_t row_step, size_t feature_step,
               sr_rows rows, sr_lanes *lanes) {
  const uint8_t *of[SR_LANES];
  UNROLLED for (int lane = 0; lane < SR_LANES; lane++) of[lane] =
      code + feature_step * group->feature[lane < group->count ? lane : 0];
  const int far = rows.count > 256 ? rows.count : 0;
  /* Negated modulo 256, the lowest code is the largest, and a missing one still the smallest. */
  signed_lanes high = {0}, negated = {0}, missing = {0};
  for (int i = 0; i < rows.count; i++) {
    const size_t at = row_step * rows.index[i];
    if (i + SR_AHEAD < far) __builtin_prefetch(of[0] + row_step * rows.index[i + SR_AHEAD]);
    const signed_lanes codes = {of[0][at], of[1][at], of[2][at], of[3][at],
                                of[4][at], of[5][at], of[6][at], of[7][at]};
    lanes[i] = (sr_lanes)codes;
    high = larger(high, codes);
    negated = larger(negated, -codes & 255);
    missing |= codes == 0;
  }
  group->low = (sr_lanes)(-negated & 255);
  group->range = (sr_lanes)high - group->low;
  group->has_missing = largest(missing & 1);
}

static inline sr_lanes random_bytes(sr_random *random) {
  const uint64_t bits = sr_random_bits(random), halves[2] = {bits, bits >> 8};
  sr_lanes lanes;
  memcpy(&lanes, halves, sizeof lanes);
  return lanes & 255;
}

void sr_bin_evenly(sr_group *group, int bins, sr_random *random) {
  EACH_LANE {
    const int32_t slope = (int32_t)(256.0F * (float)bins / (float)(group->range[lane] + 1));
    group->slope[lane] = slope < 256 ? slope : 256;
  }
  group->offset = random_bytes(random);
  group->bins = largest((signed_lanes)((group->range * group->slope + group->offset) >> 8)) + 2;
}

void sr_bin_at_random(sr_group *group, sr_random *random) {
  group->slope = (sr_lanes){0} + 1;
  group->offset = 255 - ((random_bytes(random) * group->range + group->range / 2) >> 8);
  group->bins = 3;
}

void sr_to_cells(const sr_group *group, const sr_lanes *codes, int count, sr_cells cells) {
  const sr_lanes slope = group->slope, start = group->offset - group->low * slope;
  for (size_t i = 0; i < (size_t)count; i++) {
    const sr_lanes bin = (((codes[i] * slope + start) >> 8) + 1) & (sr_lanes)(codes[i] != 0);
    uint8_t narrow[SR_LANES];
    EACH_LANE narrow[lane] = (uint8_t)bin[lane];
    memcpy(cells.bin + cells.step * i, narrow, sizeof narrow);
  }
}

/* ---- Summing ---- */

/* The histograms of this many groups about fill the nearest cache, and the rows that pass through
 * them stay in the next for the following groups. */
enum { GROUPS_AT_ONCE = 3, ROWS_AT_ONCE = 2048 };

/* Each update is a store to its own line of the cache, which no vector instruction can speed up. */
SR_INLINE void add_row(int width, const uint8_t *bin, sr_sum addend, sr_sum *restrict histogram) {
  UNROLLED for (int lane = 0; lane < width; lane++)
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
    const pairs above = (pairs)((signed_lanes)lanes[i] > (signed_lanes)limit);
    const pairs even = (above & first) == first, odd = (above & second) == second;
    even_gradient += even & sr_gradient(sum[i]);
    odd_gradient += odd & sr_gradient(sum[i]);
    even_mass += even & sr_mass(sum[i]);
    odd_mass += odd & sr_mass(sum[i]);
  }
  UNROLLED for (size_t pair = 0; pair < SR_LANES / 2; pair++) {
    out[2 * pair] = sr_pair(even_gradient[pair], even_mass[pair]);
    out[2 * pair + 1] = sr_pair(odd_gradient[pair], odd_mass[pair]);
  }
}

void sr_sum_halves(const sr_group *group, const sr_lanes *lanes, const sr_sum *sum, int count,
                   sr_sum total, sr_sum *histogram) {
  sr_sum *missing = histogram, *below = missing + SR_LANES, *above = below + SR_LANES;
  sum_above(lanes, group->low + 255 - group->offset, sum, count, above);
  if (group->has_missing) sum_above(lanes, (sr_lanes){0}, sum, count, below);
  UNROLLED for (int lane = 0; lane < SR_LANES; lane++) {
    const sr_sum complete = group->has_missing ? below[lane] : total;
    missing[lane] = total - complete;
    below[lane] = complete - above[lane];
  }
}

/* ---- Choosing ---- */

/* Scores are never negative, so their bits compare as they do, and 0 stands for no split. */
typedef struct {
  int32_t score[SR_LANES], bin[SR_LANES];
} lane_bests;

SR_INLINE int32_t bits_of(float score) {
  const union {
    float real;
    int32_t bits;
  } both = {score};
  return both.bits;
}

SR_INLINE int32_t total_mass(const sr_search *search) {
  int32_t mass = 0;
  for (int plane = 0; plane < search->planes; plane++)
    mass += sr_mass(search->total[plane]);
  return mass;
}

/* Moves the bins from `first` on to the left, one by one. The score is the same to the last bit
 * when the sides are swapped, so features that divide the rows alike are exactly tied. */
SR_INLINE void scan_planes(const sr_sum *restrict histogram, int first, int bins, int planes,
                           const sr_search *search, int32_t *restrict gradient,
                           lane_bests *restrict out) {
  const int32_t total = total_mass(search), least = search->least;
  const float penalty = search->penalty;
  int32_t mass[SR_LANES] = {0};
  lane_bests best = {{0}, {0}};
  memset(gradient, 0, sizeof mass * planes);
  for (int bin = first; bin < bins - 1; bin++) {
    float left[SR_LANES] = {0}, right[SR_LANES] = {0};
    for (int plane = 0; plane < planes; plane++) {
      const sr_sum *cell = histogram + ((size_t)plane * bins + bin) * SR_LANES;
      const int32_t whole = sr_gradient(search->total[plane]);
      int32_t *running = gradient + (size_t)plane * SR_LANES;
      EACH_LANE {
        running[lane] += sr_gradient(cell[lane]);
        mass[lane] += sr_mass(cell[lane]);
        const float on_left = (float)running[lane], on_right = (float)(whole - running[lane]);
        left[lane] = plane ? left[lane] + on_left * on_left : on_left * on_left;
        right[lane] = plane ? right[lane] + on_right * on_right : on_right * on_right;
      }
    }
    EACH_LANE {
      const int32_t rest = total - mass[lane], lighter = rest < mass[lane] ? rest : mass[lane];
      const float real =
          left[lane] / ((float)mass[lane] + penalty) + right[lane] / ((float)rest + penalty);
      const int32_t score = bits_of(real) & -(lighter >= least);
      best.bin[lane] = score > best.score[lane] ? bin : best.bin[lane];
      best.score[lane] = score > best.score[lane] ? score : best.score[lane];
    }
  }
  *out = best;
}

SR_KERNEL(scan,
          (const sr_sum *histogram, int first, int bins, const sr_search *search, lane_bests *out),
          (histogram, first, bins, search, out)) {
  int32_t gradient[SR_LANES];
  if (search->planes == 1)
    scan_planes(histogram, first, bins, 1, search, gradient, out);
  else
    scan_planes(histogram, first, bins, search->planes, search, search->room, out);
}

static inline sr_sum cell_sum(const sr_sum *cell, size_t cells, int planes) {
  sr_sum sum = *cell;
  for (int plane = 1; plane < planes; plane++)
    sum += sr_mass(cell[cells * plane]);
  return sum;
}

static inline int last_code(const sr_group *group, int lane, int bin) {
  return group->low[lane] + (bin * 256 - group->offset[lane] - 1) / group->slope[lane];
}

/* Puts the cut in the middle of the empty bins after `bin`. If the node has no missing values, they
 * are to go to the heavier side. */
static void take(const sr_group *group, const sr_sum *histogram, const sr_search *search, int lane,
                 int first, int bin, sr_choice *choice) {
  const size_t cells = (size_t)group->bins * SR_LANES;
  const sr_sum *cell = histogram + lane;
  const int planes = search->planes;
  choice->left = 0;
  for (size_t b = first; b <= (size_t)bin; b++)
    choice->left += cell_sum(cell + b * SR_LANES, cells, planes);
  int last = bin;
  while (last < group->bins - 2 && !cell_sum(cell + (size_t)(last + 1) * SR_LANES, cells, planes))
    last++;
  const int cut = bin ? (last_code(group, lane, bin) + last_code(group, lane, last)) / 2 : 0;
  const int32_t mass = sr_mass(choice->left);
  const bool missing_right =
      cell_sum(cell, cells, planes) ? first > 0 : mass < total_mass(search) - mass;
  choice->rule = sr_rule(group->feature[lane], missing_right, cut < 255 ? cut : 255);
  choice->found = true;
}

void sr_choose(const sr_group *group, const sr_sum *histogram, const sr_search *search,
               sr_choice *choice) {
  /* Missing values go left when the scan starts with their bin, and right when it leaves it out. */
  for (int first = !group->has_missing; first <= 1; first++) {
    lane_bests best;
    scan(histogram, first, group->bins, search, &best);
    int winner = -1;
    int32_t bar = bits_of(choice->score);
    for (int lane = 0; lane < group->count; lane++) {
      winner = best.score[lane] > bar ? lane : winner;
      bar = best.score[lane] > bar ? best.score[lane] : bar;
    }
    if (winner < 0) continue;
    memcpy(&choice->score, &bar, sizeof bar);
    take(group, histogram, search, winner, first, best.bin[winner], choice);
  }
}
