/* Weighted least squares with non-negative, simplex or free coefficients. Cross-products are tried
 * first, the answer is checked against the data, and orthogonal factors take over if need be. */
#ifndef SR_LEAST_SQUARES_H
#define SR_LEAST_SQUARES_H

#include "solve/system.h"

typedef struct {
  int gradient_steps; /* if positive, projected gradient finds the starting point */
  double ridge;       /* for free coefficients: the penalty, beside the mean squared error */
  bool measure; /* report the error and all columns' violation, which costs a pass over the data */
} sr_method;

typedef struct {
  double mean_error; /* the root of the weighted mean squared residual */
  double violation;  /* of the optimality conditions, relative to the terms of the gradient */
  int iterations, gradient_steps;
  bool converged;
} sr_report;

/* `x` holds a starting point, which may be all zeros, and receives the solution. */
sr_report sr_least_squares(sr_worker *worker, const sr_regression *regression, sr_method method,
                           double *x);

#endif
