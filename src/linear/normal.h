/* The normal equations of weighted least squares, the intercept already eliminated. Products are
 * weighted means. When the matrix would be too large, the regressors stand in for it. */
#ifndef SR_NORMAL_H
#define SR_NORMAL_H

#include "linear/moments.h"
#include "linear/regressors.h"

typedef struct {
  int width, responses;
  int most_rank;            /* rows, less one for an intercept; at most the width */
  sr_matrix cross;          /* both triangles; values are NULL without it */
  sr_matrix xty;            /* features x responses */
  double *variance;         /* the diagonal of cross */
  double response_variance; /* of the first response */
  const sr_regressors *x;   /* NULL when made from moments */
} sr_normal;

/* Both are in scratch memory. The second overwrites the moments. */
sr_normal sr_normal_of_regressors(sr_worker *worker, const sr_regressors *x, bool with_cross);
sr_normal sr_normal_of_moments(sr_worker *worker, const sr_data *data, sr_moments *moments,
                               const double *scale, bool centred);

/* out = cross * slopes. */
void sr_normal_times(sr_worker *worker, const sr_normal *normal, const double *slopes, double *out);

/* Writes the chosen rows of column j of cross. */
void sr_normal_column(sr_worker *worker, const sr_normal *normal, int j, sr_columns rows,
                      double *out);

#endif
