/* The solvers' loops over long vectors. Each reads values less an offset, which BLAS cannot. */
#ifndef SR_VECTORS_H
#define SR_VECTORS_H

#include <stddef.h>

/* The sum of (values - offset) * by. */
double sr_offset_dot(const double *values, double offset, const double *by, size_t n);

/* out += (values - offset) * times. */
void sr_offset_add(const double *values, double offset, double times, size_t n, double *out);

/* out = (values - offset) * times * by. */
void sr_offset_scale(const double *values, double offset, double times, const double *by, size_t n,
                     double *out);

#endif
