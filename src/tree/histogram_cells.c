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

void sr_gather(sr_group *group, const uint8_t *code, size_t row_step, size_t feature_step,
               sr_rows rows, sr_lanes *lanes) {
  const uint8_t *of[SR_LANES];
  SR_UNROLLED for (int lane = 0; lane < SR_LANES; lane++) of[lane] =
      code + feature_step * group->feature[lane < group->count ? lane : 0];
  const int far = row_step > 1 && rows.count > 256 ? rows.count : 0;
  /* Negated modulo 256, the lowest code is the largest, and a missing one still the smallest. */
  sr_signed_lanes high = {0}, negated = {0}, missing = {0};
  for (int i = 0; i < rows.count; i++) {
    const size_t at = row_step * rows.index[i];
    if (i + SR_AHEAD < far) {
      const uint8_t *ahead = code + row_step * rows.index[i + SR_AHEAD];
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + row_step - 1);
    }
    const sr_signed_lanes codes = {of[0][at], of[1][at], of[2][at], of[3][at],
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
  const sr_lanes slope = group->slope, start = group->offset - group->low * slope;
  for (size_t i = 0; i < (size_t)count; i++) {
    const sr_lanes bin = (((codes[i] * slope + start) >> 8) + 1) & (sr_lanes)(codes[i] != 0);
    uint8_t narrow[SR_LANES];
    SR_EACH_LANE narrow[lane] = (uint8_t)bin[lane];
    memcpy(cells.records + cells.step * i + 1 + cells.group, narrow, sizeof narrow);
  }
}
