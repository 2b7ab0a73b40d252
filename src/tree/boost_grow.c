/* All nodes of a tree share its bins, so only the smaller side of a split is summed: the other's
 * histogram is what remains of their parent's. */
#include "tree/boost_grow.h"

#include <math.h>
#include <string.h>

#include "core/simd.h"
#include "tree/histogram.h"

/* Scores are floats: a gain below this share of the node's own is rounding. */
#define LEAST_GAIN 1e-6F

/* So few that they are still in the cache for the next group of features. */
enum { ROWS_AT_ONCE = 2048 };

struct sr_booster {
  sr_worker *worker;
  const sr_bins *bins;
  sr_boost_options options;
  int group_count;
  sr_draft draft;
  int *feature; /* those drawn come first */
  sr_group *group;
  sr_rows drawn;
  bool is_settled; /* nothing but the rows was left to chance in the last draw */
  sr_lanes *codes; /* of one group */
  uint8_t *bin;    /* lanes x groups x rows, so that a row costs about one line of the cache */
  size_t cells;    /* in the histograms of all groups */
  sr_sum *spare;   /* the next free histogram */

  /* For the tree being grown. */
  sr_sum *sum;  /* per drawn row */
  int *list[2]; /* places among the drawn rows; a split moves them from one list to the other */
  double per_gradient, per_curvature;
};

sr_booster *sr_booster_new(sr_worker *worker, const sr_bins *bins, sr_boost_options options,
                           int most_rows) {
  const int groups = (options.features + SR_LANES - 1) / SR_LANES;
  const int most_leaves = (1 << options.depth) < most_rows ? 1 << options.depth : most_rows;
  const size_t most_cells = (size_t)groups * SR_LANES * (options.bins + 2);
  sr_booster *self = SR_NEW(worker, sr_booster, 1);
  *self = (sr_booster){.worker = worker,
                       .bins = bins,
                       .options = options,
                       .group_count = groups,
                       .draft = sr_draft_new(worker, most_leaves, 1),
                       .feature = SR_NEW(worker, int, bins->count),
                       .group = SR_NEW(worker, sr_group, groups),
                       .codes = SR_NEW(worker, sr_lanes, most_rows),
                       .bin = SR_NEW(worker, uint8_t, (size_t)most_rows * groups * SR_LANES),
                       .spare = SR_NEW(worker, sr_sum, most_cells * options.depth),
                       .sum = SR_NEW(worker, sr_sum, most_rows),
                       .list = {SR_NEW(worker, int, most_rows), SR_NEW(worker, int, most_rows)}};
  return self;
}

static sr_cells cells_of(const sr_booster *self, int group, size_t first_row) {
  const size_t step = (size_t)self->group_count * SR_LANES;
  return (sr_cells){self->bin + step * first_row + (size_t)group * SR_LANES, step};
}

void sr_booster_draw(sr_booster *self, sr_rows rows, bool same_rows, sr_random *random) {
  const sr_bins *bins = self->bins;
  const int features = self->options.features;
  if (same_rows && self->is_settled) return;
  self->is_settled = features == bins->count;
  for (int f = 0; f < bins->count; f++)
    self->feature[f] = f;
  self->drawn = rows;
  self->cells = 0;
  for (int g = 0, first = 0; g < self->group_count; g++, first += SR_LANES) {
    sr_group *group = &self->group[g];
    *group = sr_group_of(self->feature, bins->count, first, features,
                         features < bins->count ? random : NULL);
    sr_gather(group, bins->codes.code, 1, bins->codes.stride, rows, self->codes);
    sr_bin_evenly(group, self->options.bins, random);
    sr_to_cells(group, self->codes, rows.count, cells_of(self, g, 0));
    for (int lane = 0; lane < group->count; lane++)
      self->is_settled &= group->range[lane] < self->options.bins;
    self->cells += (size_t)group->bins * SR_LANES;
    sr_poll(self->worker);
  }
}

/* Takes the next free histogram and sums the rows into it, or the first `count` without a list. */
static sr_sum *sum_rows(sr_booster *self, const int *rows, int count) {
  sr_sum *const histogram = memset(self->spare, 0, self->cells * sizeof *histogram);
  self->spare += self->cells;
  for (int start = 0, part = 0; start < count; start += part) {
    part = count - start < ROWS_AT_ONCE ? count - start : ROWS_AT_ONCE;
    const size_t skipped = rows ? 0 : (size_t)start;
    sr_sum *target = histogram;
    for (int g = 0; g < self->group_count; target += (size_t)self->group[g++].bins * SR_LANES)
      sr_accumulate(&self->group[g], cells_of(self, g, skipped), self->sum + skipped, NULL,
                    (sr_rows){rows ? rows + start : NULL, part}, target);
    sr_poll(self->worker);
  }
  return histogram;
}

SR_KERNEL(subtract, (sr_sum *restrict whole, const sr_sum *restrict part, size_t cells),
          (whole, part, cells)) {
  SR_SIMD()
  for (size_t i = 0; i < cells; i++)
    whole[i] -= part[i];
}

typedef struct {
  int begin, count, depth;
  sr_sum total;
  sr_sum *histogram; /* NULL if the node is to stay a leaf */
} node;

static sr_choice find_split(const sr_booster *self, const node *at) {
  const float penalty = (float)fmin(self->options.penalty * self->per_curvature, 1e30);
  const float gradient = (float)sr_gradient(at->total), mass = (float)sr_mass(at->total);
  const sr_search search = {1, &at->total,
                            sr_least_mass(sr_mass(at->total), at->count, self->options.min_leaf),
                            penalty, NULL};
  sr_choice choice = {.score = gradient * gradient / (mass + penalty) * (1 + LEAST_GAIN)};
  const sr_sum *histogram = at->histogram;
  for (int g = 0; g < self->group_count; g++) {
    sr_choose(&self->group[g], histogram, &search, &choice);
    histogram += (size_t)self->group[g].bins * SR_LANES;
  }
  return choice;
}

static double leaf_value(const sr_booster *self, sr_sum total) {
  const sr_boost_options *options = &self->options;
  const double step = sr_gradient(total) / self->per_gradient /
                      (sr_mass(total) / self->per_curvature + options->penalty);
  return options->rate *
         (fabs(step) < options->longest_step ? step : copysign(options->longest_step, step));
}

/* Rows that go left fill `to` from the front, the others from the back. Returns the former. */
static int divide(const sr_booster *self, const int *restrict from, int *restrict to, int count,
                  int rule) {
  const sr_codes codes = self->bins->codes;
  const uint8_t *code = codes.code + codes.stride * sr_rule_feature(rule);
  const int *row = self->drawn.index;
  size_t right = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < (size_t)count; i++) {
    const int place = from[i];
    to[i - right] = to[count - 1 - right] = place;
    right += sr_goes_right(rule, code[row[place]]);
  }
  return count - (int)right;
}

/* Gives the children their rows, and histograms to those that may be split in turn. */
static void share_out(sr_booster *self, const node *parent, int rule, node *left, node *right) {
  int *rows = self->list[left->depth % 2];
  left->begin = parent->begin;
  left->count = divide(self, self->list[parent->depth % 2] + parent->begin, rows + parent->begin,
                       parent->count, rule);
  right->begin = left->begin + left->count;
  right->count = parent->count - left->count;
  node *smaller = left->count < right->count ? left : right;
  node *larger = smaller == left ? right : left;
  if (larger->count / 2 < self->options.min_leaf) return;
  sr_sum *histogram = sum_rows(self, rows + smaller->begin, smaller->count);
  subtract(parent->histogram, histogram, self->cells);
  larger->histogram = parent->histogram;
  if (smaller->count / 2 >= self->options.min_leaf) smaller->histogram = histogram;
}

static void grow(sr_booster *self, const node *at) {
  const sr_choice choice = at->histogram ? find_split(self, at) : (sr_choice){0};
  if (!choice.found) {
    *sr_draft_leaf(&self->draft) = leaf_value(self, at->total);
    return;
  }
  sr_sum *const spare = self->spare;
  node left = {.depth = at->depth + 1, .total = choice.left};
  node right = {.depth = at->depth + 1, .total = at->total - choice.left};
  if (left.depth < self->options.depth) share_out(self, at, choice.rule, &left, &right);
  const int split = sr_draft_split(&self->draft, choice.rule);
  grow(self, &left);
  sr_draft_turn(&self->draft, split);
  grow(self, &right);
  self->spare = spare;
}

/* Two running sums each, in a fixed order, so that all processors find the same scales. */
static void set_scales(sr_booster *self, const double *gradient, const double *curvature) {
  enum { PARTS = 4 };
  double size[PARTS] = {0}, mass[PARTS] = {0};
  int i = 0;
  for (; i + PARTS <= self->drawn.count; i += PARTS)
    for (int part = 0; part < PARTS; part++) {
      size[part] += fabs(gradient[i + part]);
      mass[part] += curvature[i + part];
    }
  for (; i < self->drawn.count; i++) {
    size[0] += fabs(gradient[i]);
    mass[0] += curvature[i];
  }
  self->per_gradient = SR_SUM_SCALE / fmax(size[0] + size[1] + size[2] + size[3], 1e-290);
  self->per_curvature = SR_SUM_SCALE / fmax(mass[0] + mass[1] + mass[2] + mass[3], 1e-290);
}

SR_KERNEL(quantise,
          (const sr_booster *self, const double *gradient, const double *curvature, sr_sum *out),
          (self, gradient, curvature, out)) {
  const double per_gradient = self->per_gradient, per_curvature = self->per_curvature;
  const int count = self->drawn.count;
  sr_sum *sum = self->sum, total = 0;
  int *list = self->list[0];
  SR_SIMD(reduction(+ : total))
  for (int i = 0; i < count; i++) {
    sum[i] = sr_sum_of(gradient[i] * per_gradient, curvature[i] * per_curvature);
    total += sum[i];
    list[i] = i;
  }
  *out = total;
}

sr_tree sr_boost_tree(sr_booster *self, const double *gradient, const double *curvature,
                      sr_arena *arena) {
  sr_sum *const spare = self->spare;
  node root = {.count = self->drawn.count};
  set_scales(self, gradient, curvature);
  quantise(self, gradient, curvature, &root.total);
  root.histogram = sum_rows(self, NULL, root.count);
  grow(self, &root);
  self->spare = spare;
  return sr_draft_finish(self->worker, &self->draft, arena);
}
