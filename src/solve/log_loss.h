/* Weights on the candidates' logits that minimise log loss, by Newton's method. */
#ifndef SR_LOG_LOSS_H
#define SR_LOG_LOSS_H

#include "core/worker.h"

/* The objective is the weighted mean loss plus half of
 *   ridge * sum(x^2) + sum_penalty * (sum(x) - 1)^2,
 * both over the candidates alone. */
typedef struct {
  int rows, outputs, candidates;
  const double *z;       /* probabilities, rows x outputs x candidates */
  const double *y;       /* rows x outputs */
  const double *weights; /* per row, summing to one */
  double least;          /* smaller probabilities count as this */
  double ridge, sum_penalty;
  bool any_sign; /* free weights, followed by an intercept for each output; else non-negative */
} sr_classes;

/* Returns the largest violation of the optimality conditions. */
double sr_minimise_log_loss(sr_worker *worker, const sr_classes *problem, double *x);

#endif
