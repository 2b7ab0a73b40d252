/* Predictions of fitted models, in chunks of rows. */
#ifndef SR_PREDICT_H
#define SR_PREDICT_H

#include "core/learner.h"
#include "core/pool.h"

/* Serves a request with any number of rows. */
void sr_predict(const sr_learner *learner, sr_request request);

/* One member's part in predicting every row of some predictors. */
typedef struct {
  const sr_learner *learner;
  sr_model model;
  const sr_predictors *predictors;
  const int *wanted;
  int wanted_count;
  const double *weights; /* per candidate, to get their weighted sum alone; or NULL */
  sr_output output;

  sr_arena arena; /* the caller frees it */
  sr_job job;
} sr_prediction;

sr_job *sr_prediction_job(sr_prediction *prediction);

#endif
