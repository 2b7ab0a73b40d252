/* The matrix product in single precision, which R's BLAS does not promise, and on any thread. */
#ifndef SR_PRODUCT_H
#define SR_PRODUCT_H

#include <stddef.h>

enum { SR_PRODUCT_PANEL = 16 };

/* Element (i, j) is at values[i * down + j * across]. */
typedef struct {
  const float *values;
  size_t down, across;
} sr_strided;

/* a is rows x depth. The rows of b and of the result are contiguous; those of b are read up to a
 * whole number of panels. */
typedef struct {
  size_t rows, depth, columns;
  sr_strided a;
  const float *b;
  size_t b_stride;
} sr_product;

/* Room for so many values that suits a row of b. An odd number of panels spreads a column over the
 * whole cache. */
static inline size_t sr_product_stride(size_t columns) {
  return ((columns + SR_PRODUCT_PANEL - 1) / SR_PRODUCT_PANEL | 1) * SR_PRODUCT_PANEL;
}

/* Every element is rounded alike, wherever it stands. */
void sr_multiply(sr_product product, float *out, size_t stride);

#endif
