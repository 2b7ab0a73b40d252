/* Sending rows down a tree, in two ways, neither with a branch that depends on a row. A small tree
 * is swept: every split is tested on all rows, 32 to an instruction. Down a large one the rows are
 * divided at each split that they reach. */
#include <string.h>

#include "core/simd.h"
#include "tree/grove.h"

enum { MOST_SWEPT_LEAVES = 256, SWEPT_ROWS = 2048, FEWEST_SWEPT_ROWS = 8 };

/* A subtree and the rows that reached it. */
typedef struct {
  int split, first_leaf, leaves;
  int begin, count, side;
} branch;

struct sr_walker {
  sr_worker *worker;
  sr_codes codes;
  int rows, unpolled;
  int *list[2];    /* the rows of the branches; a split moves them from one list to the other */
  int *leaf;       /* per row */
  branch *pending; /* each holds a row */
};

sr_walker *sr_walker_new(sr_worker *worker, sr_codes codes, int rows) {
  const int room = rows < SR_PREDICT_ROWS ? rows : SR_PREDICT_ROWS;
  sr_walker *walker = SR_NEW(worker, sr_walker, 1);
  *walker = (sr_walker){worker,
                        codes,
                        rows,
                        0,
                        {SR_NEW(worker, int, room), SR_NEW(worker, int, room)},
                        SR_NEW(worker, int, room),
                        SR_NEW(worker, branch, room)};
  return walker;
}

/* Both sides keep a leaf even in a damaged tree, so traversal stays inside it and ends. */
static inline int leaves_on_left(const sr_tree *tree, int split, int leaves) {
  const unsigned stated = (unsigned)tree->left_leaves[split];
  return stated - 1 < (unsigned)leaves - 1 ? (int)stated : 1;
}

/* ---- Sweeping ---- */

/* Moves the rows at leaf `from` that go right on by `distance`. Adding 128 to both sides of the
 * rule makes it the signed comparison that processors have. */
SR_INLINE void sweep_split(uint8_t *restrict leaf, const uint8_t *restrict code, int count,
                           int rule, uint8_t from, uint8_t distance) {
  const uint8_t bias = 128 - sr_rule_flag(rule);
  const int8_t limit = (int8_t)(sr_rule_limit(rule) - 128);
  for (int start = 0; start < count; start += SR_CODE_BLOCK)
    for (int half = 0; half < SR_CODE_BLOCK; half += 32) {
      uint8_t *at = leaf + start + half;
      const uint8_t *x = code + start + half;
      SR_SIMD()
      for (int i = 0; i < 32; i++) {
        const uint8_t right = (int8_t)(uint8_t)(x[i] + bias) > limit ? distance : 0;
        at[i] += at[i] == from ? right : 0;
      }
    }
}

/* Each row holds the first leaf of the subtree that it has reached. */
SR_KERNEL(sweep, (const sr_tree *tree, sr_codes codes, int count, uint8_t *leaf),
          (tree, codes, count, leaf)) {
  int end[MOST_SWEPT_LEAVES + 1], depth = 0, first = 0;
  end[0] = tree->leaves;
  memset(leaf, 0, (size_t)(count + SR_CODE_BLOCK - 1) / SR_CODE_BLOCK * SR_CODE_BLOCK);
  for (int split = 0; split < tree->leaves - 1; split++) {
    for (; end[depth] - first == 1; depth--)
      first++;
    const int rule = tree->rule[split], left = leaves_on_left(tree, split, end[depth] - first);
    sweep_split(leaf, codes.code + codes.stride * sr_rule_feature(rule), count, rule,
                (uint8_t)first, (uint8_t)left);
    end[++depth] = first + left;
  }
}

/* ---- Dividing ---- */

/* Rows that go left fill `to` from the front, the others from the back. Returns the former. */
static inline int divide(const int *restrict from, int *restrict to, int count,
                         const uint8_t *restrict code, int rule) {
  size_t right = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < (size_t)count; i++) {
    const int row = from[i];
    to[i - right] = to[count - 1 - right] = row;
    right += sr_goes_right(rule, code[row]);
  }
  return count - (int)right;
}

static inline int leaf_of_row(const sr_tree *tree, sr_codes codes, branch at, int row) {
  while (at.leaves > 1) {
    const int rule = tree->rule[at.split], left = leaves_on_left(tree, at.split, at.leaves);
    const int right = -sr_goes_right(rule, codes.code[codes.stride * sr_rule_feature(rule) + row]);
    at.split += 1 + ((left - 1) & right);
    at.first_leaf += left & right;
    at.leaves = left + ((at.leaves - left - left) & right);
  }
  return at.first_leaf;
}

static void descend(sr_walker *walker, const sr_tree *tree, sr_codes codes, int count) {
  for (int i = 0; i < count; i++)
    walker->list[0][i] = i;
  walker->pending[0] = (branch){.leaves = tree->leaves, .count = count};
  for (int waiting = 1; waiting > 0;) {
    const branch at = walker->pending[--waiting];
    const int *rows = walker->list[at.side] + at.begin;
    if (at.leaves == 1 || at.count <= 4) {
      for (int i = 0; i < at.count; i++)
        walker->leaf[rows[i]] = leaf_of_row(tree, codes, at, rows[i]);
      continue;
    }
    const int rule = tree->rule[at.split], leaves = leaves_on_left(tree, at.split, at.leaves);
    const int left = divide(rows, walker->list[!at.side] + at.begin, at.count,
                            codes.code + codes.stride * sr_rule_feature(rule), rule);
    if (left < at.count)
      walker->pending[waiting++] =
          (branch){at.split + leaves, at.first_leaf + leaves, at.leaves - leaves,
                   at.begin + left,   at.count - left,        !at.side};
    if (left > 0)
      walker->pending[waiting++] =
          (branch){at.split + 1, at.first_leaf, leaves, at.begin, left, !at.side};
  }
}

void sr_add_tree(sr_walker *walker, sr_tree tree, int width, const int *pick, int columns,
                 sr_output sum) {
  const bool swept = tree.leaves <= MOST_SWEPT_LEAVES && walker->rows >= FEWEST_SWEPT_ROWS;
  const int most = swept ? SWEPT_ROWS : SR_PREDICT_ROWS;
  _Alignas(SR_CODE_BLOCK) uint8_t small_leaf[SWEPT_ROWS];
  for (int start = 0, count = 0; start < walker->rows; start += count) {
    count = walker->rows - start < most ? walker->rows - start : most;
    const sr_codes codes = {walker->codes.code + start, walker->codes.stride};
    if (swept)
      sweep(&tree, codes, count, small_leaf);
    else
      descend(walker, &tree, codes, count);
    for (int column = 0; column < columns; column++) {
      double *out = sum.values + sum.stride * column + start;
      const double *value = tree.value + pick[column];
      if (swept)
        for (int i = 0; i < count; i++)
          out[i] += value[(size_t)small_leaf[i] * width];
      else
        for (int i = 0; i < count; i++)
          out[i] += value[(size_t)walker->leaf[i] * width];
    }
    walker->unpolled += count;
    if (walker->unpolled < SWEPT_ROWS) continue;
    walker->unpolled = 0;
    sr_poll(walker->worker);
  }
}
