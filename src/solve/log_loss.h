/* Weights on the candidates that minimise a family's loss, by Newton's method. Classes add up their
 * logits. A positive family adds up its means, which keeps their total, unless the weights may have
 * any sign.
 *
 * Source: Lee, Sun and Saunders (2014), Proximal Newton-type methods for minimizing composite
 * functions. */
#ifndef SR_LOG_LOSS_H
#define SR_LOG_LOSS_H

#include "family/family.h"

/* The objective is the weighted mean loss, over the null model's dispersion, plus half of
 *   ridge * sum(x^2) + sum_penalty * (sum(x) - 1)^2,
 * both over the candidates alone. */
typedef struct {
  sr_data data; /* without predictors; its weights sum to one */
  int candidates;
  const double *z; /* means at offset zero, rows x outputs x candidates */
  double least;    /* smaller probabilities count as this */
  double ridge, sum_penalty;
  bool any_sign; /* free weights, followed by an intercept for each output; else non-negative */
} sr_blending;

/* Returns the largest violation of the optimality conditions. */
double sr_minimise_log_loss(sr_worker *worker, const sr_blending *problem, double *x);

#endif
