#include "network/product.h"

#include <string.h>

#include "core/lanes.h"

/* Twelve sums, two vectors of b and a value of a fill the registers. */
enum { TILE_ROWS = 6 };

/* The rows of the result from `first` on. Their count is a constant, so that the loops unroll. */
#define MULTIPLY_ROWS(name, count)                                                                 \
  SR_LANE_KERNEL(name, (const sr_product *p, size_t first, float *out, size_t stride),             \
                 (p, first, out, stride), {                                                        \
                   const size_t down = p->a.down, across = p->a.across, depth = p->depth,          \
                                b_stride = p->b_stride;                                            \
                   for (size_t j = 0; j < p->columns; j += 2 * SR_FLOATS) {                        \
                     sr_floats low[count] = {{0}}, high[count] = {{0}};                            \
                     const float *a = p->a.values + first * down, *b = p->b + j;                   \
                     for (size_t t = 0; t < depth; t++, a += across, b += b_stride) {              \
                       const sr_floats left = ((const sr_floats *)b)[0],                           \
                                       right = ((const sr_floats *)b)[1];                          \
                       SR_UNROLL                                                                   \
                       for (size_t i = 0; i < (count); i++)                                        \
                         low[i] += a[i * down] * left, high[i] += a[i * down] * right;             \
                     }                                                                             \
                     SR_UNROLL                                                                     \
                     for (size_t i = 0; i < (count); i++) {                                        \
                       float *to = out + (first + i) * stride + j;                                 \
                       if (j + 2 * SR_FLOATS <= p->columns) {                                      \
                         ((sr_floats *)to)[0] = low[i], ((sr_floats *)to)[1] = high[i];            \
                       } else {                                                                    \
                         const sr_floats sums[] = {low[i], high[i]};                               \
                         memcpy(to, sums, (p->columns - j) * sizeof *to);                          \
                       }                                                                           \
                     }                                                                             \
                   }                                                                               \
                 })

MULTIPLY_ROWS(multiply_tile, TILE_ROWS)
MULTIPLY_ROWS(multiply_row, 1)

/* The last tile overlaps the one before it. */
void sr_multiply(sr_product product, float *out, size_t stride) {
  size_t i = 0;
  for (; i + 1 < product.rows && product.rows >= TILE_ROWS; i += TILE_ROWS)
    multiply_tile(&product, i + TILE_ROWS < product.rows ? i : product.rows - TILE_ROWS, out,
                  stride);
  for (; i < product.rows; i++)
    multiply_row(&product, i, out, stride);
}
