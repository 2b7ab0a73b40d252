#include "kernel/matrix.h"

#include <math.h>
#include <string.h>

#include "linalg/single.h"
#include "linalg/vector.h"

#define LANES ((size_t)SR_FLOAT_LANES)
#define AS_FLOATS(values) (*(const sr_floats *)(values))

/* A product waits for memory, so it reads one stream, and asks for it this many values early. */
enum { LOOK_AHEAD = 512 };

SR_KERNEL(pack_strip, (const float *strip, size_t width, float level, float *out),
          (strip, width, level, out)) {
  for (size_t j = 0; j < width; j += LANES)
    for (size_t i = 0; i < SR_STRIP; i++, out += LANES)
      *(sr_floats *)out = AS_FLOATS(strip + i * width + j) - level;
}

/* Halves the diagonal of a packed strip, and clears what lies past it. */
static void trim_strip(float *packed, size_t first, size_t width) {
  for (size_t i = 0; i < SR_STRIP; i++)
    for (size_t j = first + i; j < width; j++)
      packed[(j / LANES * SR_STRIP + i) * LANES + j % LANES] *= j == first + i ? 0.5F : 0;
}

sr_kernel_matrix sr_kernel_matrix_of(sr_worker *worker, const sr_kernel *kernel, const double *w) {
  const int n = kernel->centres.count;
  const size_t padded = sr_padded(n);
  float *packed = SR_NEW(worker, float, (padded + SR_PANEL) * padded / 2 + LOOK_AHEAD);
  float *strip = SR_NEW(worker, float, SR_STRIP *padded);
  sr_kernel_matrix matrix = {.rows = n,
                             .triangle = packed,
                             .root_weight = SR_NEW(worker, double, n),
                             .x = SR_ZEROS(worker, double, padded),
                             .y = SR_NEW(worker, double, padded),
                             .rough_x = SR_NEW(worker, float, padded),
                             .rough_y = SR_NEW(worker, float, padded)};
  sr_kernel_strip(kernel, kernel->centres, 0, padded, strip);
  for (int i = 0; i < n; i++) {
    matrix.level += strip[i] / (float)n;
    matrix.root_weight[i] = sqrt(w[i]);
  }
  for (int first = 0; first < n; first += SR_STRIP) {
    const size_t width = sr_padded(first + SR_STRIP);
    sr_kernel_strip(kernel, kernel->centres, first, width, strip);
    pack_strip(strip, width, matrix.level, packed);
    trim_strip(packed, (size_t)first, width);
    packed += SR_STRIP * width;
    if (first % 64 == 0) sr_poll(worker);
  }
  return matrix;
}

/* y = (l + l') x in either precision, reading each value once for both triangles. */
/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be parenthesised. */
#define SYMMETRIC_PRODUCT(name, real, reals, LOAD, TOTAL)                                          \
  SR_KERNEL_FMA(name, (const float *l, int rows, const real *x, real *y), (l, rows, x, y)) {       \
    memset(y, 0, sr_padded(rows) * sizeof *y);                                                     \
    for (int i = 0; i < rows; i += SR_STRIP) {                                                     \
      const real x0 = x[i], x1 = x[i + 1], x2 = x[i + 2], x3 = x[i + 3];                           \
      reals y0 = {0}, y1 = {0}, y2 = {0}, y3 = {0};                                                \
      for (size_t j = 0; j < sr_padded(i + SR_STRIP); j += LANES, l += SR_STRIP * LANES) {         \
        __builtin_prefetch(l + LOOK_AHEAD);                                                        \
        __builtin_prefetch(l + LOOK_AHEAD + 2 * LANES);                                            \
        _Pragma("GCC unroll 2") for (size_t k = 0; k < LANES; k += sizeof(reals) / sizeof(real)) { \
          const reals a = LOAD(l + k), b = LOAD(l + k + LANES), c = LOAD(l + k + 2 * LANES);       \
          const reals d = LOAD(l + k + 3 * LANES), v = *(const reals *)(x + j + k);                \
          y0 += a * v, y1 += b * v, y2 += c * v, y3 += d * v;                                      \
          *(reals *)(y + j + k) += a * x0 + b * x1 + c * x2 + d * x3;                              \
        }                                                                                          \
      }                                                                                            \
      y[i] += TOTAL(y0), y[i + 1] += TOTAL(y1), y[i + 2] += TOTAL(y2), y[i + 3] += TOTAL(y3);      \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

SYMMETRIC_PRODUCT(rough_product, float, sr_floats, AS_FLOATS, SR_FLOAT_TOTAL)
SYMMETRIC_PRODUCT(precise_product, double, sr_doubles, SR_WIDENED, SR_TOTAL)

void sr_kernel_multiply(const sr_kernel_matrix *matrix, const double *v, bool precise,
                        double *product) {
  const size_t n = (size_t)matrix->rows;
  const double common = matrix->level * sr_dot(matrix->root_weight, v, n);
  SR_SIMD()
  for (size_t i = 0; i < n; i++)
    matrix->x[i] = matrix->root_weight[i] * v[i];
  if (precise) {
    precise_product(matrix->triangle, matrix->rows, matrix->x, matrix->y);
  } else {
    sr_narrow(matrix->x, sr_padded(matrix->rows), matrix->rough_x);
    rough_product(matrix->triangle, matrix->rows, matrix->rough_x, matrix->rough_y);
    sr_widen(matrix->rough_y, n, matrix->y);
  }
  SR_SIMD()
  for (size_t i = 0; i < n; i++)
    product[i] = matrix->root_weight[i] * (common + matrix->y[i]);
}
