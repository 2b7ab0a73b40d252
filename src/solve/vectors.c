#include "solve/vectors.h"

#include "core/simd.h"

/* Running sums over the two halves hide the latency of addition. */
SR_KERNEL_FMA(dot, (const double *values, double offset, const double *by, size_t n, double *out),
              (values, offset, by, n, out)) {
  const size_t half = n / 8 * 4;
  double first = 0, second = 0;
  SR_SIMD(reduction(+ : first, second))
  for (size_t i = 0; i < half; i++) {
    first += (values[i] - offset) * by[i];
    second += (values[half + i] - offset) * by[half + i];
  }
  for (size_t i = 2 * half; i < n; i++)
    first += (values[i] - offset) * by[i];
  *out = first + second;
}

SR_KERNEL(add, (const double *values, double offset, double times, size_t n, double *out),
          (values, offset, times, n, out)) {
  SR_SIMD()
  for (size_t i = 0; i < n; i++)
    out[i] += (values[i] - offset) * times;
}

SR_KERNEL(scale,
          (const double *values, double offset, double times, const double *by, size_t n,
           double *out),
          (values, offset, times, by, n, out)) {
  SR_SIMD()
  for (size_t i = 0; i < n; i++)
    out[i] = (values[i] - offset) * times * by[i];
}

double sr_offset_dot(const double *values, double offset, const double *by, size_t n) {
  double sum = 0;
  dot(values, offset, by, n, &sum);
  return sum;
}

void sr_offset_add(const double *values, double offset, double times, size_t n, double *out) {
  add(values, offset, times, n, out);
}

void sr_offset_scale(const double *values, double offset, double times, const double *by, size_t n,
                     double *out) {
  scale(values, offset, times, by, n, out);
}
