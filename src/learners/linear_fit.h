/* The steps that linear learners have in common, from a task to scaled features and back to a
 * model. Everything is in scratch memory. */
#ifndef SR_LINEAR_FIT_H
#define SR_LINEAR_FIT_H

#include "learners/linear_model.h"
#include "linear/descent.h"
#include "linear/normal.h"

/* In rows and units of the loss. It keeps scores finite where they can separate the responses. */
#define SR_LEAST_PENALTY 1e-9

typedef struct {
  sr_task *task;
  bool centred; /* the setting `intercept` */
  sr_parts parts;
  sr_summary summary;
  sr_design design;
  const double *scale; /* the design's sd, unless the learner puts its own here first */
  sr_regressors *x;    /* NULL until needed */
} sr_linear_fit;

/* Without constraints, so that there are formulas for the fit. */
static inline bool sr_is_least_squares(const sr_task *task) {
  return task->data->family->is_quadratic && !sr_directions(task);
}

static inline bool sr_linear_clips(const sr_task *task) {
  return sr_setting_int(task, "clip", 0, 1);
}

sr_linear_fit sr_linear_begin(sr_task *task, int max_levels);

/* The scale of a learner that is told not to standardise. */
const double *sr_linear_unit_scale(const sr_linear_fit *fit);

const sr_regressors *sr_linear_regressors(sr_linear_fit *fit);

/* Whether the whole matrix of cross-products is worth its cost. */
bool sr_linear_is_narrow(const sr_linear_fit *fit);

/* Of the working data; from the shared blocks where there are any. */
sr_normal sr_linear_normal(sr_linear_fit *fit, bool with_cross);

/* The coefficients of all candidates side by side, or of one of them. */
sr_coefficients sr_linear_zeros(const sr_task *task, int width);
sr_coefficients sr_linear_candidate(const sr_task *task, sr_coefficients all, int candidate);

/* Columns that no candidate uses are left out of the model. Least squares needs no intercepts. */
void sr_linear_store(const sr_linear_fit *fit, sr_coefficients all);

/* The candidates in ascending or descending order of their keys. */
const int *sr_linear_order(const sr_task *task, const double *keys, bool descending);

#endif
