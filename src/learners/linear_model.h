/* The model that all linear learners share: a design, and for each candidate and output a score,
 * intercept + sum of slope * (feature - its mean), in the user's units. */
#ifndef SR_LINEAR_MODEL_H
#define SR_LINEAR_MODEL_H

#include "features/design.h"
#include "linear/blocks.h"

/* Slopes are features x outputs x candidates. */
enum { SR_LINEAR_INTERCEPTS = SR_DESIGN_FIELD_COUNT, SR_LINEAR_SLOPES, SR_LINEAR_FIELD_COUNT };

extern const sr_field sr_linear_fields[SR_LINEAR_FIELD_COUNT];

bool sr_linear_is_valid(const sr_model *model, const sr_predictors *predictors);
void sr_linear_predict(const sr_request *request);
void sr_linear_collapse(sr_task *task, const sr_model *model, const double *weights);

/* The entries of a linear learner's table but its name and its fitting. */
#define SR_LINEAR_LEARNER                                                                          \
  .fields = sr_linear_fields, .field_count = SR_LINEAR_FIELD_COUNT,                                \
  .preparation = &sr_block_preparation, .uses_blas = true, .accepts_sparse = true,                 \
  .has_likelihood = true, .is_valid = sr_linear_is_valid, .predict = sr_linear_predict,            \
  .collapse = sr_linear_collapse

#endif
