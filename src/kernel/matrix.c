#include "kernel/matrix.h"

#include <math.h>
#include <string.h>

#include "linalg/single.h"
#include "linalg/vector.h"

/* A product waits for memory, so it reads one stream, and asks for it this many vectors early. */
enum { LANES = SR_FLOAT_LANES, LOOK_AHEAD = 64 };

SR_KERNEL(pack_strip, (const float *strip, size_t width, float level, float *out),
          (strip, width, level, out)) {
  for (size_t j = 0; j < width; j += LANES)
    for (size_t i = 0; i < SR_STRIP; i++, out += LANES)
      *(sr_floats *)out = *(const sr_floats *)(strip + i * width + j) - level;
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
  float *packed =
      SR_NEW(worker, float, (padded + SR_PANEL) * padded / 2 + (size_t)(LOOK_AHEAD * LANES));
  float *strip = SR_NEW(worker, float, SR_STRIP *padded);
  sr_kernel_matrix matrix = {.rows = n,
                             .triangle = packed,
                             .root_weight = SR_NEW(worker, double, n),
                             .x = SR_ZEROS(worker, float, padded),
                             .y = SR_NEW(worker, float, padded)};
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

/* y += (l + l') x, reading each value once for both triangles. */
SR_KERNEL_FMA(add_symmetric, (const float *triangle, int rows, const float *x, float *y),
              (triangle, rows, x, y)) {
  const sr_floats *l = (const sr_floats *)triangle;
  for (int i = 0; i < rows; i += SR_STRIP) {
    const size_t width = sr_padded(i + SR_STRIP);
    const float x0 = x[i], x1 = x[i + 1], x2 = x[i + 2], x3 = x[i + 3];
    sr_floats sum[SR_STRIP] = {{0}};
    for (size_t j = 0; j < width; j += LANES, l += SR_STRIP) {
      __builtin_prefetch(l + LOOK_AHEAD);
      __builtin_prefetch(l + LOOK_AHEAD + 2);
      const sr_floats a = l[0], b = l[1], c = l[2], d = l[3], v = *(const sr_floats *)(x + j);
      sum[0] += a * v, sum[1] += b * v, sum[2] += c * v, sum[3] += d * v;
      *(sr_floats *)(y + j) += a * x0 + b * x1 + c * x2 + d * x3;
    }
#pragma GCC unroll 4
    for (int k = 0; k < SR_STRIP; k++)
      y[i + k] += SR_FLOAT_TOTAL(sum[k]);
  }
}

void sr_kernel_multiply(const sr_kernel_matrix *matrix, const double *v, double *product) {
  const double common = matrix->level * sr_dot(matrix->root_weight, v, (size_t)matrix->rows);
  SR_SIMD()
  for (int i = 0; i < matrix->rows; i++)
    matrix->x[i] = (float)(matrix->root_weight[i] * v[i]);
  memset(matrix->y, 0, sr_padded(matrix->rows) * sizeof *matrix->y);
  add_symmetric(matrix->triangle, matrix->rows, matrix->x, matrix->y);
  SR_SIMD()
  for (int i = 0; i < matrix->rows; i++)
    product[i] = matrix->root_weight[i] * (common + matrix->y[i]);
}
