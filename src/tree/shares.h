/* The leaves of a forest with many classes. Each lists only the classes that it holds, and the
 * shrunken shares are worked out along the paths that new rows take. */
#ifndef SR_SHARES_H
#define SR_SHARES_H

#include "tree/grove.h"

/* These follow the grove's fields, whose `value` is then the number of each leaf's draws. All are
 * empty if the leaves hold their predictions. */
#define SR_SHARE_FIELDS                                                                            \
  {"class_start", SR_INTS}, {"class", SR_INTS}, {"class_weight", SR_REALS}, {                      \
    "shrinkage", SR_REALS                                                                          \
  }

enum {
  SR_SHARE_START = SR_GROVE_FIELD_COUNT,
  SR_SHARE_CLASS,
  SR_SHARE_WEIGHT,
  SR_SHARE_SHRINKAGE,
  SR_SHARE_FIELD_COUNT
};

enum { SR_FOREST_DEPTH = 128 }; /* at most */

/* One class of one leaf. */
typedef struct {
  int leaf, class;
  double weight;
} sr_share;

/* Those of one tree, in the order of its leaves. */
typedef struct {
  sr_share *share;
  int count;
} sr_shares;

/* Hierarchical shrinkage: the step from a parent's mean to its child's is damped the more, the
 * fewer draws the parent has. The parent's `outputs` means, and its values for each shrinkage, lie
 * just before the child's. The root has no parent draws. */
static inline void sr_shrink(const double *mean, int outputs, double parent_draws,
                             const double *shrinkage, int candidates, double *value) {
  const int width = outputs * candidates;
  for (int k = 0, at = 0; k < candidates; k++) {
    const double kept = parent_draws / (parent_draws + shrinkage[k]);
    for (int output = 0; output < outputs; output++, at++)
      value[at] = parent_draws > 0
                      ? value[at - width] + kept * (mean[output] - mean[output - outputs])
                      : mean[output];
  }
}

/* After sr_grove_pack(). */
void sr_shares_pack(sr_task *task, const sr_shares *shares, const double *shrinkage);

bool sr_shares_are_valid(const sr_model *model);

/* Adds each tree's wanted predictions to the columns of `sum`. */
void sr_add_shares(const sr_request *request, sr_output sum);

#endif
