/* From the codes of a group of features to the cells of its histogram. */
#include <string.h>

#include "tree/histogram.h"

static inline sr_signed_lanes larger(sr_signed_lanes a, sr_signed_lanes b) {
  return a ^ ((a ^ b) & (b > a));
}

static inline int largest(sr_signed_lanes lanes) {
  int top = 0;
  SR_UNROLLED for (int lane = 0; lane < SR_LANES; lane++) top =
      lanes[lane] > top ? lanes[lane] : top;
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

/* Negated modulo 256, the lowest code is the largest, and a missing one still the smallest. */
typedef struct {
  sr_signed_lanes high, negated, missing;
} extent;

SR_INLINE void note(extent *seen, sr_signed_lanes codes, sr_lanes *out) {
  *out = (sr_lanes)codes;
  seen->high = larger(seen->high, codes);
  seen->negated = larger(seen->negated, -codes & 255);
  seen->missing |= codes == 0;
}

SR_INLINE void fetch_ahead(const uint8_t *code, size_t row_step, sr_rows rows, int i) {
  if (row_step == 1 || rows.count <= 256 || i + SR_AHEAD >= rows.count) return;
  const uint8_t *ahead = code + row_step * rows.index[i + SR_AHEAD];
  __builtin_prefetch(ahead);
  __builtin_prefetch(ahead + row_step - 1);
}

static int feature_in(const sr_group *group, int lane) {
  return group->feature[lane < group->count ? lane : 0];
}

static extent gather_bytes(const sr_group *group, const uint8_t *code, size_t row_step,
                           size_t feature_step, sr_rows rows, sr_lanes *lanes) {
  const uint8_t *of[SR_LANES];
  SR_UNROLLED for (int lane = 0; lane < SR_LANES; lane++) of[lane] =
      code + feature_step * feature_in(group, lane);
  extent seen = {{0}, {0}, {0}};
  for (int i = 0; i < rows.count; i++) {
    const size_t at = row_step * rows.index[i];
    fetch_ahead(code, row_step, rows, i);
    note(&seen,
         (sr_signed_lanes){of[0][at], of[1][at], of[2][at], of[3][at], of[4][at], of[5][at],
                           of[6][at], of[7][at]},
         lanes + i);
  }
  return seen;
}

#if SR_HAS_WIDE
#include <immintrin.h>

/* A short row is loaded whole, and a shuffle of each half picks the group's codes. */
SR_TARGET("avx2")
static extent gather_shuffled(const sr_group *group, const uint8_t *code, size_t row_step,
                              sr_rows rows, sr_lanes *lanes) {
  sr_signed_lanes feature;
  SR_UNROLLED for (int lane = 0; lane < SR_LANES; lane++) feature[lane] =
      (int16_t)feature_in(group, lane);
  const sr_signed_lanes in_second = feature > 15, pick = (feature & 15) | -256; /* -1 picks zero */
  const __m128i first = (__m128i)(pick | in_second), second = (__m128i)(pick | ~in_second);
  extent seen = {{0}, {0}, {0}};
  for (int i = 0; i < rows.count; i++) {
    const __m128i *row = (const void *)(code + row_step * rows.index[i]);
    fetch_ahead(code, row_step, rows, i);
    note(&seen,
         (sr_signed_lanes)(_mm_shuffle_epi8(_mm_loadu_si128(row), first) |
                           _mm_shuffle_epi8(_mm_loadu_si128(row + 1), second)),
         lanes + i);
  }
  return seen;
}
#endif

static extent gather(const sr_group *group, const uint8_t *code, size_t row_step,
                     size_t feature_step, sr_rows rows, sr_lanes *lanes) {
#if SR_HAS_WIDE
  if (sr_wide && feature_step == 1 && row_step > 1 && row_step <= SR_SHORT_ROW)
    return gather_shuffled(group, code, row_step, rows, lanes);
#endif
  return gather_bytes(group, code, row_step, feature_step, rows, lanes);
}

void sr_gather(sr_group *group, const uint8_t *code, size_t row_step, size_t feature_step,
               sr_rows rows, sr_lanes *lanes) {
  const extent seen = gather(group, code, row_step, feature_step, rows, lanes);
  group->low = (sr_lanes)(-seen.negated & 255);
  group->range = (sr_lanes)seen.high - group->low;
  group->has_missing = largest(seen.missing & 1);
}

static inline sr_lanes random_bytes(sr_random *random) {
  const uint64_t bits = sr_random_bits(random), halves[2] = {bits, bits >> 8};
  sr_lanes lanes;
  memcpy(&lanes, halves, sizeof lanes);
  return lanes & 255;
}

void sr_bin_evenly(sr_group *group, int bins, sr_random *random) {
  SR_EACH_LANE {
    const int32_t slope = (int32_t)(256.0F * (float)bins / (float)(group->range[lane] + 1));
    group->slope[lane] = slope < 256 ? slope : 256;
  }
  group->offset = random_bytes(random);
  group->bins = largest((sr_signed_lanes)((group->range * group->slope + group->offset) >> 8)) + 2;
}

void sr_bin_at_random(sr_group *group, sr_random *random) {
  group->slope = (sr_lanes){0} + 1;
  group->offset = 255 - ((random_bytes(random) * group->range + group->range / 2) >> 8);
  group->bins = 3;
}

void sr_to_cells(const sr_group *group, const sr_lanes *codes, int count, sr_cells cells) {
  typedef uint8_t bytes __attribute__((vector_size(SR_LANES)));
  const sr_lanes slope = group->slope, start = group->offset - group->low * slope;
  for (size_t i = 0; i < (size_t)count; i++) {
    const sr_lanes bin = (((codes[i] * slope + start) >> 8) + 1) & (sr_lanes)(codes[i] != 0);
    const bytes narrow = __builtin_convertvector(bin, bytes);
    memcpy(cells.records + cells.step * i + 1 + cells.group, &narrow, sizeof narrow);
  }
}
