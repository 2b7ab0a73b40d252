/* Operations on vectors that, unlike BLAS, any thread may call. */
#ifndef SR_VECTOR_H
#define SR_VECTOR_H

#include <stddef.h>

double sr_dot(const double *x, const double *y, size_t length);

/* y += a x. Each element is rounded alike wherever it stands, so a row's prediction cannot depend
 * on its place among the rows. */
void sr_axpy(double a, const double *x, double *y, size_t length);

/* The same two for several columns, which take turns in fours so that `y` is read less often:
 * products[k] += columns[k]' y, and y += the sum of a[k] columns[k]. */
void sr_add_dots(const double *const *columns, int count, const double *y, size_t length,
                 double *products);
void sr_add_columns(const double *a, const double *const *columns, int count, double *y,
                    size_t length);

/* out[i] = (x[index[i]] - origin) * factor, for an ascending index. */
void sr_rescale_rows(const double *x, const int *index, int count, double origin, double factor,
                     double *out);

void sr_scale(double a, double *x, size_t length);

/* Brings each value within the bounds; NaN becomes the lowest. */
void sr_clamp(double lowest, double highest, double *x, size_t length);

/* Rearranges `index` so that no value before place `rank` is larger than the one there, and none
 * after it is smaller. No value may be missing. */
void sr_select(const double *values, int *index, int count, int rank);

#endif
