/* A network with one hidden layer of smooth rectifiers. It works in single precision, which doubles
 * its speed: the noise of small batches is far larger than that rounding. */
#ifndef SR_PASSES_H
#define SR_PASSES_H

#include "core/worker.h"

enum { SR_NET_LANES = 16 }; /* hidden units come in multiples of this */

/* The parameters are, in order: hidden x (inputs + 1), the last input being the constant; then
 * (hidden + 1) x outputs, the last again for the constant. */
typedef struct {
  int inputs, hidden, outputs;
  bool classification;
} sr_net;

static inline size_t sr_net_first_layer(sr_net net) {
  return (size_t)net.hidden * ((size_t)net.inputs + 1);
}

static inline size_t sr_net_size(sr_net net) {
  return sr_net_first_layer(net) + ((size_t)net.hidden + 1) * (size_t)net.outputs;
}

/* Room for up to `rows` rows. The caller fills `x`, and for a gradient `y` and `w`. */
typedef struct {
  int rows;
  float *x;           /* (inputs + 1) x rows */
  double *y, *scores; /* rows x outputs */
  double *w;
  float *errors;           /* rows x outputs: the loss's derivatives by the scores */
  float *activity, *slope; /* hidden x rows */
} sr_batch;

sr_batch sr_batch_new(sr_worker *worker, sr_net net, int rows);

/* Sets the batch's scores. */
void sr_net_forward(sr_net net, const float *parameters, const sr_batch *batch);

/* Returns the batch's weighted sum of half squared errors or of log losses, and writes its
 * gradient. */
double sr_net_gradient(sr_net net, const float *parameters, const sr_batch *batch, float *gradient);

#endif
