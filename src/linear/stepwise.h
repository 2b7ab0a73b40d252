/* Nested subsets of features for least squares. With several responses, their sums of squares add.
 * A feature that depends on those before it is passed over. All results are in scratch memory.
 *
 * Source: Miller (2002), Subset Selection in Regression. */
#ifndef SR_STEPWISE_H
#define SR_STEPWISE_H

#include "linear/normal.h"

/* The subset of size k is the first k features. */
typedef struct {
  int count;
  int *feature;
  sr_matrix factor;     /* the Cholesky factor of their cross-products */
  sr_matrix projection; /* the factor's inverse times their products with the responses */
} sr_nested;

/* Takes the allowed features as they come. */
sr_nested sr_nest_in_order(sr_worker *worker, const sr_normal *normal, sr_columns allowed);

/* Adds the feature that lowers the residual sum of squares most, up to `most` times. */
sr_nested sr_nest_forward(sr_worker *worker, const sr_normal *normal, sr_columns allowed, int most);

/* Starts from all, and deletes the feature that raises it least. Sizes past `most` are omitted. */
sr_nested sr_nest_backward(sr_worker *worker, const sr_normal *normal, sr_columns allowed,
                           int most);

/* The first response's slopes, in the order of `feature`, with a column for each size. */
sr_matrix sr_nested_slopes(sr_worker *worker, const sr_nested *nested, const double *sizes,
                           int count);

#endif
