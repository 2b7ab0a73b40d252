/* Adam with decoupled weight decay.
 *
 * Source: Kingma and Ba (2015); Loshchilov and Hutter (2019). The short memory and the inputs'
 * scales follow Holzmueller, Grinsztajn and Steinwart (2024), Better by default. */
#ifndef SR_ADAM_H
#define SR_ADAM_H

#include "network/passes.h"

typedef struct {
  float *parameters;
  float *momentum, *squares; /* fading means of the gradient and of its square */
  double steps;
} sr_adam;

/* Starts from random hidden units, and from constant scores. */
sr_adam sr_adam_new(sr_worker *worker, sr_arena *arena, const sr_net *net, const double *scores,
                    sr_random *random);

/* Moves a weight by up to about `rate`, and shrinks it by the factor exp(-decay). The gradient is a
 * sum over rows, each with a derivative of about 1 by its score. */
void sr_adam_step(sr_adam *adam, const sr_net *net, const float *gradient, double rate,
                  double decay);

#endif
