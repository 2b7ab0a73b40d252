/* The kernel learner's model. It has several kernels, each a metric and the same centres in its
 * coordinates. A candidate is one kernel's coefficients. */
#ifndef SR_KERNEL_MODEL_H
#define SR_KERNEL_MODEL_H

#include "features/scaled.h"
#include "kernel/metric.h"

enum {
  SR_KERNEL_SHAPE = SR_FEATURE_FIELD_COUNT,
  SR_KERNEL_CENTRE_COUNT,
  SR_KERNEL_DIMENSIONS, /* per kernel */
  SR_KERNEL_TAPS,
  SR_KERNEL_FEATURE, /* these three hold the kernels' arrays one after another */
  SR_KERNEL_WEIGHT,
  SR_KERNEL_CENTRES,
  SR_KERNEL_OF_CANDIDATE,
  SR_KERNEL_COEFFICIENTS, /* centres x outputs x candidates */
  SR_KERNEL_INTERCEPTS,   /* outputs x candidates */
  SR_KERNEL_RANGE,        /* the lowest and highest prediction; empty for no bounds */
  SR_KERNEL_FIELD_COUNT
};

typedef struct {
  sr_metric metric;
  const double *centres; /* centres x dimensions */
} sr_stored_kernel;

/* The count of centres must be in the model already. */
void sr_kernels_store(sr_task *task, const sr_stored_kernel *kernels, int count);

bool sr_kernel_is_valid(const sr_model *model, const sr_predictors *predictors);
void sr_kernel_predict(const sr_request *request);

#endif
