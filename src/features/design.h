/* The design: raw columns as complete numeric features, learned from one fit's training rows.
 *
 * A number gives one feature, with its training mean for a missing value, and an indicator if some
 * training value was missing. A category gives an indicator for each of its most frequent training
 * levels, missing being a level; a level that training never saw counts as missing, and where
 * training had no missing value the indicators take their means. Constant features are left out.
 *
 * A design that clips also holds each number within bounds (features/bounds.h), in training as in
 * prediction, and imputes those that only new rows lack (features/impute.h). */
#ifndef SR_DESIGN_H
#define SR_DESIGN_H

#include "core/learner.h"
#include "features/summary.h"

/* A learner that uses a design lists these fields first, and numbers its own from
 * SR_DESIGN_FIELD_COUNT. */
#define SR_DESIGN_FIELDS                                                                           \
  {"feature_column", SR_INTS}, {"feature_level", SR_INTS}, {"feature_mean", SR_REALS},             \
      {"feature_sd", SR_REALS}, {"feature_bounds", SR_REALS}, {"imputation", SR_REALS}, {          \
    "pooled_levels", SR_INTS                                                                       \
  }
enum { SR_DESIGN_FIELD_COUNT = 7 };

enum { SR_FEATURE_VALUE = 0, SR_FEATURE_MISSING = -1 };

/* Features are in the order of their columns. */
typedef struct {
  int width;
  const int *column;
  const int *level;   /* SR_FEATURE_VALUE, SR_FEATURE_MISSING or the code that it indicates */
  const double *mean; /* weighted */
  const double *sd;   /* weighted, with the sum of the weights as divisor; positive */
  const int *pooled;  /* pairs of column and code: training levels without their own indicator */
  int pooled_count;
  const double *bounds;     /* pairs of lowest and highest, per feature; or NULL */
  const double *imputation; /* or NULL */
} sr_design;

typedef struct {
  int max_levels;         /* indicators per category */
  bool ordered_as_number; /* an ordered category gives its level's rank as one feature */
  bool clip;
} sr_design_options;

static inline sr_interval sr_design_bounds(const sr_design *design, int feature) {
  if (!design->bounds) return SR_UNBOUNDED;
  const double *pair = design->bounds + 2 * (size_t)feature;
  return (sr_interval){pair[0], pair[1]};
}

/* The design of the task's training rows, in scratch memory. */
sr_design sr_design_of_training(sr_task *task, sr_design_options options);

/* The same, stored in the task's model. */
sr_design sr_design_learn(sr_task *task, sr_design_options options);

/* The design of summarised rows, in `arena`, which may be the scratch arena. `with_constants` keeps
 * a constant that is not zero, with its size as its `sd`: a fit without intercept needs it. */
sr_design sr_design_draft(sr_worker *worker, sr_arena *arena, const sr_predictors *predictors,
                          const sr_summary *summary, sr_design_options options,
                          bool with_constants);

/* Stores a design in the task's model, and returns the copy. It keeps the features of the columns
 * that are `used`, or all if that is NULL. */
sr_design sr_design_store(sr_task *task, const sr_design *design, const bool *used);

/* Some consecutive features that are numbers or their indicators. It imputes only means. */
sr_design sr_design_part(const sr_design *design, int first, int width);

/* The design stored in a model. */
sr_design sr_design_of(const sr_model *model);

bool sr_design_is_valid(const sr_model *model, const sr_predictors *predictors);

/* Writes feature minus mean, unscaled: out[i + rows.count * feature]. */
void sr_design_fill(sr_worker *worker, const sr_design *design, const sr_predictors *predictors,
                    sr_rows rows, double *out);

/* One past the last feature that shares its column with feature `first`. */
int sr_design_column_end(const sr_design *design, int first);

/* Moves `at` on to a feature, or past where it would be, and says whether the design has it. */
bool sr_design_seek(const sr_design *design, int *at, int column, int level);

/* A pooled level has no indicator set; with an unknown one the indicators take their means. */
enum { SR_LEVEL_POOLED = -1, SR_LEVEL_UNKNOWN = -2 };

/* For each code, from 0, of the category whose features start at `first`: its indicator or one of
 * the above. In scratch memory. */
int *sr_design_lookup(sr_worker *worker, const sr_design *design, int first, int levels);

#endif
