/* What a family makes of some rows without their predictors. */
#ifndef SR_NULL_H
#define SR_NULL_H

#include "family/family.h"

/* A penalty that stands for a prior on the scores is multiplied by `dispersion`, and one that is
 * measured against the loss by `loss_unit`. Both are 1 unless the family has a dispersion. */
typedef struct {
  double *score;    /* per column of the response: the best constant, beside the offsets */
  double curvature; /* of the loss in a lone score, per unit of weight; else 1 */
  double dispersion, loss_unit;
} sr_null;

/* The scores are in `arena`, which may be the scratch arena. */
sr_null sr_null_model(sr_worker *worker, sr_arena *arena, const sr_data *data, sr_rows rows);

/* The least mean that an average of responses should predict. A positive family must not take a
 * few zeros for a rate of zero. */
double sr_least_mean(const sr_data *data, sr_rows rows);

#endif
