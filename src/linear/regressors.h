/* A design's features on some rows, as the solvers read them. A feature that is mostly zero is kept
 * sparse, so memory never grows as rows x levels. */
#ifndef SR_REGRESSORS_H
#define SR_REGRESSORS_H

#include "features/design.h"
#include "linalg/blas.h"

typedef struct {
  const double *value;
  const int *row; /* ascending; NULL when every row has a value */
  int count;
} sr_regressor;

/* Feature j is stored as (value - origin[j]) / scale[j]. */
typedef struct {
  const sr_data *data;
  sr_rows source; /* the rows of the data */
  int rows, width, responses;
  bool centred;         /* whether fits have an intercept */
  sr_regressor *column; /* the features, then the responses less their origins */
  const double *origin; /* per column: the mean if centred and dense, else zero */
  const double *weight; /* sums to one */
  const int *sign;      /* per feature, that its slope must have, or 0; NULL if all are free */
  sr_matrix dense;      /* the dense features, in order */
  sr_matrix response;   /* the responses' values */
} sr_regressors;

/* In scratch memory. `scale` may be NULL for ones. The responses are centred as features are. */
sr_regressors sr_regressors_new(sr_worker *worker, const sr_data *data, sr_rows rows,
                                const sr_summary *summary, const sr_design *design,
                                const double *scale, bool centred);

/* Some of the columns. NULL stands for the first `count`. */
typedef struct {
  const int *index;
  int count;
} sr_columns;

static inline int sr_chosen(sr_columns choice, int k) {
  return choice.index ? choice.index[k] : k;
}

/* The sum over the rows of the column times `by`, and of its square times `by`. */
double sr_regressor_dot(const sr_regressor *x, const double *by);
double sr_regressor_squares(const sr_regressor *x, const double *by);

/* out += times * x * by, row by row. */
void sr_regressor_add(const sr_regressor *x, double times, const double *by, double *out);

/* For loops over chosen columns. Sparse ones are too short for the processor to see them coming. */
static inline void sr_fetch_ahead(const sr_regressors *x, sr_columns choice, int k) {
  enum { AHEAD = 4 };
  if (k + 2 * AHEAD >= choice.count) return;
  __builtin_prefetch(x->column + sr_chosen(choice, k + 2 * AHEAD));
  const sr_regressor *next = x->column + sr_chosen(choice, k + AHEAD);
  if (!next->row) return;
  __builtin_prefetch(next->row);
  __builtin_prefetch(next->row + next->count);
  __builtin_prefetch(next->value);
  __builtin_prefetch(next->value + next->count / 2);
  __builtin_prefetch(next->value + next->count);
}

/* Both take `slopes` or `products` with the values for one chosen column side by side, as many as
 * the matrix has columns. Only features may be chosen: scores += x slopes, and products = x' by. */
void sr_regressors_times(sr_worker *worker, const sr_regressors *x, sr_columns choice,
                         const double *slopes, sr_matrix scores);
void sr_regressors_dot(sr_worker *worker, const sr_regressors *x, sr_columns choice, sr_matrix by,
                       double *products);

/* Writes both triangles of the chosen columns' cross-products under `weight`, about the weighted
 * means, which go to `mean`. Unless the regressors are centred, the means are zero. */
void sr_regressors_cross(sr_worker *worker, const sr_regressors *x, sr_columns choice,
                         const double *weight, sr_matrix cross, double *mean);

#endif
