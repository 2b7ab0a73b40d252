#include "linalg/vector.h"

#include "core/random.h"
#include "core/simd.h"

/* Four sums at once, since each addition waits for the one before it. */
SR_KERNEL_FMA(dot, (const double *x, const double *y, size_t length, double *result),
              (x, y, length, result)) {
  const size_t part = length / 16 * 4;
  double a = 0, b = 0, c = 0, d = 0;
  SR_SIMD(reduction(+ : a, b, c, d))
  for (size_t i = 0; i < part; i++) {
    a += x[i] * y[i];
    b += x[i + part] * y[i + part];
    c += x[i + 2 * part] * y[i + 2 * part];
    d += x[i + 3 * part] * y[i + 3 * part];
  }
  for (size_t i = 4 * part; i < length; i++)
    a += x[i] * y[i];
  *result = (a + b) + (c + d);
}

double sr_dot(const double *x, const double *y, size_t length) {
  double result = 0;
  dot(x, y, length, &result);
  return result;
}

SR_KERNEL(axpy, (double a, const double *x, double *y, size_t length), (a, x, y, length)) {
  SR_SIMD()
  for (size_t i = 0; i < length; i++)
    y[i] += a * x[i];
}

void sr_axpy(double a, const double *x, double *y, size_t length) {
  axpy(a, x, y, length);
}

SR_KERNEL(scale, (double a, double *x, size_t length), (a, x, length)) {
  SR_SIMD()
  for (size_t i = 0; i < length; i++)
    x[i] *= a;
}

void sr_scale(double a, double *x, size_t length) {
  scale(a, x, length);
}

SR_KERNEL(clamp, (double lowest, double highest, double *x, size_t length),
          (lowest, highest, x, length)) {
  SR_SIMD()
  for (size_t i = 0; i < length; i++) {
    const double raised = x[i] > lowest ? x[i] : lowest;
    x[i] = raised < highest ? raised : highest;
  }
}

void sr_clamp(double lowest, double highest, double *x, size_t length) {
  clamp(lowest, highest, x, length);
}

/* Hoare's selection. Pivots come from a fixed stream, so that no order of the data is slow. */
void sr_select(const double *values, int *index, int count, int rank) {
  sr_random random = sr_stream(0, (uint64_t)count);
  for (int low = 0, high = count - 1; low < high;) {
    const double pivot = values[index[low + sr_below(&random, high - low + 1)]];
    int i = low, j = high;
    while (i <= j) {
      while (values[index[i]] < pivot)
        i++;
      while (values[index[j]] > pivot)
        j--;
      if (i > j) break;
      const int moved = index[i];
      index[i++] = index[j];
      index[j--] = moved;
    }
    if (j < rank) low = i;
    if (rank < i) high = j;
  }
}
