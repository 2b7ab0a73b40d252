/* The classes' entries under their earlier names, for the network and the kernel. */
#ifndef SR_SOFTMAX_H
#define SR_SOFTMAX_H

#include "family/family.h"

static inline void sr_softmax(double *scores, size_t stride, int rows, int outputs) {
  sr_classes.inverse_link((sr_scores){scores, stride, rows, outputs});
}

static inline double sr_softmax_loss(double *scores, const double *y, const double *w,
                                     size_t stride, int rows, int outputs) {
  return sr_classes.loss(&sr_classes, (sr_scores){scores, stride, rows, outputs}, y, w, NULL);
}

#endif
