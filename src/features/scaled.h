/* A design's features on one scale, for learners that measure distances or descend gradients.
 * Numbers get unit variance, after long tails are drawn in by asinh. Indicators and two-valued
 * numbers keep a fixed size, since standardising would make a rare level outweigh all else. */
#ifndef SR_SCALED_H
#define SR_SCALED_H

#include "core/random.h"
#include "features/design.h"

/* A learner lists these fields first, and numbers its own from SR_FEATURE_FIELD_COUNT. */
#define SR_FEATURE_FIELDS                                                                          \
  SR_DESIGN_FIELDS, {                                                                              \
    "feature_transform", SR_REALS                                                                  \
  }
enum { SR_FEATURE_FIELD_COUNT = SR_DESIGN_FIELD_COUNT + 1 };

/* Stores them in the task's model, and returns their number. A category gives indicators of at
 * most so many levels. */
int sr_features_learn(sr_task *task, int most_levels, sr_random *random);

bool sr_features_are_valid(const sr_model *model, const sr_predictors *predictors);

/* rows x features, in scratch memory. */
double *sr_features(sr_worker *worker, const sr_model *model, const sr_predictors *predictors,
                    sr_rows rows);

#endif
