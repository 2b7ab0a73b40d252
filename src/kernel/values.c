#include "kernel/values.h"

#include <stdint.h>
#include <string.h>

#include "core/lanes.h"
#include "core/simd.h"

enum { TILE = 256 };

static float *panel_of(sr_points points, size_t point) {
  return points.values + point / SR_PANEL * SR_PANEL * (size_t)points.dimensions;
}

sr_points sr_points_new(sr_worker *worker, int count, int dimensions) {
  return (sr_points){SR_ZEROS(worker, float, sr_padded(count) * (size_t)dimensions), count,
                     dimensions};
}

void sr_points_set(sr_points points, int first, const double *coordinates, int count) {
  for (int start = 0; start < count; start += SR_PANEL) {
    float *panel = panel_of(points, (size_t)first + (size_t)start);
    const int filled = count - start < SR_PANEL ? count - start : SR_PANEL;
    for (size_t d = 0; d < (size_t)points.dimensions; d++) {
      const double *source = coordinates + d * (size_t)count + start;
      SR_SIMD()
      for (int i = 0; i < filled; i++)
        panel[d * SR_PANEL + (size_t)i] = (float)source[i];
    }
  }
}

sr_points sr_points_of(sr_worker *worker, const double *coordinates, int count, int dimensions) {
  const sr_points points = sr_points_new(worker, count, dimensions);
  sr_points_set(points, 0, coordinates, count);
  return points;
}

/* ---- Shapes, without the calls of libm that would keep their loops scalar ---- */

SR_INLINE uint32_t bits_of(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

SR_INLINE float float_of(uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Non-negative floats order like their bits, and NaN comes last. */
SR_INLINE float at_most(float value, float most) {
  return float_of(bits_of(value) < bits_of(most) ? bits_of(value) : bits_of(most));
}

/* Newton's method for the inverse root from a guess made of the exponent, then a step of Heron's.
 */
SR_INLINE float root(float square) {
  const float half = 0.5F * square;
  float inverse = float_of(0x5f375a86U - (bits_of(square) >> 1));
  inverse *= 1.5F - half * inverse * inverse;
  inverse *= 1.5F - half * inverse * inverse;
  const float guess = square * inverse;
  return guess + inverse * (half - 0.5F * guess * guess);
}

/* exp(-x) for x from 0 to 80. Adding 1.5 * 2^23 leaves the nearest integer in the lowest bits. */
SR_INLINE float decay(float x) {
  const float rounded = x * -1.442695041F + 0x1.8p23F;
  const float f = (rounded - 0x1.8p23F) * -0.6931471806F - x;
  float sum = 1.3836816e-3F;
  sum = sum * f + 8.3748158e-3F;
  sum = sum * f + 4.1668226e-2F;
  sum = sum * f + 1.6666420e-1F;
  sum = sum * f + 4.9999992e-1F;
  sum = sum * f + 1;
  sum = sum * f + 1;
  return float_of(bits_of(sum) + (bits_of(rounded) << 23));
}

/* Two short loops overlap their iterations better than one long one. */
SR_INLINE void to_values(sr_shape shape, float *v, size_t length) {
  if (shape == SR_GAUSSIAN) {
    SR_SIMD()
    for (size_t j = 0; j < length; j++)
      v[j] = decay(at_most(0.5F * v[j], 60));
    return;
  }
  const float factor = shape == SR_LAPLACE ? 1 : 3, linear = shape == SR_MATERN ? 1 : 0;
  SR_SIMD()
  for (size_t j = 0; j < length; j++)
    v[j] = root(at_most(factor * v[j], 3600));
  SR_SIMD()
  for (size_t j = 0; j < length; j++)
    v[j] = (1 + linear * v[j]) * decay(v[j]);
}

/* ---- Strips ---- */

/* Differences, unlike inner products, keep the distances of close points precise. The eight sums
 * stay in registers. */
SR_INLINE void squared_distances(const float *from, const float *panel, int dimensions, float *out,
                                 size_t width) {
  sr_floats a0 = {0}, a1 = {0}, b0 = {0}, b1 = {0}, c0 = {0}, c1 = {0}, d0 = {0}, d1 = {0};
  for (int d = 0; d < dimensions; d++, from += SR_PANEL, panel += SR_PANEL) {
    const sr_floats low = *(const sr_floats *)panel, high = *(const sr_floats *)(panel + 8);
    a0 += (low - from[0]) * (low - from[0]);
    a1 += (high - from[0]) * (high - from[0]);
    b0 += (low - from[1]) * (low - from[1]);
    b1 += (high - from[1]) * (high - from[1]);
    c0 += (low - from[2]) * (low - from[2]);
    c1 += (high - from[2]) * (high - from[2]);
    d0 += (low - from[3]) * (low - from[3]);
    d1 += (high - from[3]) * (high - from[3]);
  }
  sr_floats *a = (sr_floats *)out, *b = (sr_floats *)(out + width);
  sr_floats *c = (sr_floats *)(out + 2 * width), *d = (sr_floats *)(out + 3 * width);
  a[0] = a0, a[1] = a1, b[0] = b0, b[1] = b1, c[0] = c0, c[1] = c1, d[0] = d0, d[1] = d1;
}

SR_KERNEL_FMA(fill_strip, (const sr_kernel *kernel, const float *from, size_t width, float *strip),
              (kernel, from, width, strip)) {
  const sr_points centres = kernel->centres;
  for (size_t start = 0; start < width; start += TILE) {
    const size_t end = start + TILE < width ? start + TILE : width;
    for (size_t j = start; j < end; j += SR_PANEL)
      squared_distances(from, centres.values + j * (size_t)centres.dimensions, centres.dimensions,
                        strip + j, width);
    for (size_t i = 0; i < SR_STRIP; i++)
      to_values(kernel->shape, strip + i * width + start, end - start);
  }
}

void sr_kernel_strip(const sr_kernel *kernel, sr_points points, int first, size_t width,
                     float *strip) {
  fill_strip(kernel, panel_of(points, (size_t)first) + first % SR_PANEL, width, strip);
}

void sr_kernel_block(sr_worker *worker, const sr_kernel *kernel, sr_points points, int first,
                     int count, double *block) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const size_t centres = (size_t)kernel->centres.count, width = sr_padded(kernel->centres.count);
  float *strip = SR_NEW(worker, float, SR_STRIP *width);
  for (int i = 0; i < count; i++) {
    if (i % SR_STRIP == 0) sr_kernel_strip(kernel, points, first + i, width, strip);
    const float *values = strip + (size_t)(i % SR_STRIP) * width;
    SR_SIMD()
    for (size_t j = 0; j < centres; j++)
      block[(size_t)i * centres + j] = values[j];
  }
  sr_arena_release(&worker->scratch, mark);
  sr_poll(worker);
}

SR_KERNEL_FMA(sum_strip,
              (const float *strip, size_t width, const double *x, size_t length, double *sums),
              (strip, width, x, length, sums)) {
  const size_t whole = length / 4 * 4;
  sr_doubles a = {0}, b = {0}, c = {0}, d = {0};
  for (size_t j = 0; j < whole; j += 4) {
    const sr_doubles v = *(const sr_doubles *)(x + j);
    a += SR_WIDENED(strip + j) * v;
    b += SR_WIDENED(strip + j + width) * v;
    c += SR_WIDENED(strip + j + 2 * width) * v;
    d += SR_WIDENED(strip + j + 3 * width) * v;
  }
  sums[0] = SR_TOTAL(a), sums[1] = SR_TOTAL(b), sums[2] = SR_TOTAL(c), sums[3] = SR_TOTAL(d);
  for (size_t j = whole; j < length; j++)
    for (size_t i = 0; i < SR_STRIP; i++)
      sums[i] += strip[j + i * width] * x[j];
}

void sr_kernel_apply(sr_worker *worker, const sr_kernel *kernel, sr_points points,
                     const sr_expansion *expansions, size_t count) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const size_t width = sr_padded(kernel->centres.count);
  float *strip = SR_NEW(worker, float, SR_STRIP *width);
  for (int first = 0; first < points.count; first += SR_STRIP) {
    sr_kernel_strip(kernel, points, first, width, strip);
    for (size_t e = 0; e < count; e++) {
      double sums[SR_STRIP];
      sum_strip(strip, width, expansions[e].coefficients, (size_t)kernel->centres.count, sums);
      for (int i = 0; i < SR_STRIP && first + i < points.count; i++)
        expansions[e].sums[first + i] += sums[i];
    }
    sr_poll(worker);
  }
  sr_arena_release(&worker->scratch, mark);
}
