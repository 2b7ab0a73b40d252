#include "linalg/vector.h"

#include "core/lanes.h"
#include "core/random.h"
#include "core/simd.h"

#define LANES(x, i) (*(const sr_doubles *)((x) + (i)))

/* Four sums at once, since each addition waits for the one before it. */
SR_LANE_KERNEL(dot, (const double *x, const double *y, size_t length, double *result),
               (x, y, length, result), {
                 sr_doubles a = {0}, b = {0}, c = {0}, d = {0};
                 size_t i = 0;
                 for (; i + 4 * SR_DOUBLES <= length; i += 4 * SR_DOUBLES) {
                   a += LANES(x, i) * LANES(y, i);
                   b += LANES(x, i + SR_DOUBLES) * LANES(y, i + SR_DOUBLES);
                   c += LANES(x, i + 2 * SR_DOUBLES) * LANES(y, i + 2 * SR_DOUBLES);
                   d += LANES(x, i + 3 * SR_DOUBLES) * LANES(y, i + 3 * SR_DOUBLES);
                 }
                 for (; i + SR_DOUBLES <= length; i += SR_DOUBLES)
                   a += LANES(x, i) * LANES(y, i);
                 a = (a + b) + (c + d);
                 double sum = SR_TOTAL(a);
                 for (; i < length; i++)
                   sum += x[i] * y[i];
                 *result = sum;
               })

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

SR_LANE_KERNEL(add_four_dots, (const double *const *x, const double *y, size_t length, double *out),
               (x, y, length, out), {
                 sr_doubles a = {0}, b = {0}, c = {0}, d = {0};
                 size_t i = 0;
                 for (; i + SR_DOUBLES <= length; i += SR_DOUBLES) {
                   a += LANES(x[0], i) * LANES(y, i);
                   b += LANES(x[1], i) * LANES(y, i);
                   c += LANES(x[2], i) * LANES(y, i);
                   d += LANES(x[3], i) * LANES(y, i);
                 }
                 const double sums[4] = {SR_TOTAL(a), SR_TOTAL(b), SR_TOTAL(c), SR_TOTAL(d)};
                 for (int k = 0; k < 4; k++)
                   out[k] += sums[k];
                 for (; i < length; i++)
                   for (int k = 0; k < 4; k++)
                     out[k] += x[k][i] * y[i];
               })

void sr_add_dots(const double *const *columns, int count, const double *y, size_t length,
                 double *products) {
  int k = 0;
  for (; k + 4 <= count; k += 4)
    add_four_dots(columns + k, y, length, products + k);
  for (; k < count; k++)
    products[k] += sr_dot(columns[k], y, length);
}

SR_KERNEL(add_four_columns, (const double *a, const double *const *x, double *y, size_t length),
          (a, x, y, length)) {
  const double *x0 = x[0], *x1 = x[1], *x2 = x[2], *x3 = x[3];
  const double a0 = a[0], a1 = a[1], a2 = a[2], a3 = a[3];
  SR_SIMD()
  for (size_t i = 0; i < length; i++)
    y[i] += (a0 * x0[i] + a1 * x1[i]) + (a2 * x2[i] + a3 * x3[i]);
}

void sr_add_columns(const double *a, const double *const *columns, int count, double *y,
                    size_t length) {
  int k = 0;
  for (; k + 4 <= count; k += 4)
    add_four_columns(a + k, columns + k, y, length);
  for (; k < count; k++)
    axpy(a[k], columns[k], y, length);
}

/* Stretches without a gap are read as vectors. For the others, gather instructions are slower. */
SR_KERNEL(rescale_rows,
          (const double *x, const int *index, int count, double origin, double factor, double *out),
          (x, index, count, origin, factor, out)) {
  enum { STRETCH = 64 };
  for (int first = 0, end = 0; first < count; first = end) {
    end = count - first < STRETCH ? count : first + STRETCH;
    if (index[end - 1] - index[first] == end - 1 - first) {
      const double *from = x + index[first];
      SR_SIMD()
      for (int i = first; i < end; i++)
        out[i] = (from[i - first] - origin) * factor;
    } else {
      for (int i = first; i < end; i++)
        out[i] = (x[index[i]] - origin) * factor;
    }
  }
}

void sr_rescale_rows(const double *x, const int *index, int count, double origin, double factor,
                     double *out) {
  rescale_rows(x, index, count, origin, factor, out);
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

/* Moves the values below the pivot, or also those equal to it, to the front without branches, and
 * returns their number. */
SR_INLINE int partition(const double *values, int *index, int count, double pivot,
                        bool with_equal) {
  int front = 0;
  for (int i = 0; i < count; i++) {
    const int moved = index[i];
    index[i] = index[front];
    index[front] = moved;
    front += with_equal ? values[moved] <= pivot : values[moved] < pivot;
  }
  return front;
}

/* Quickselect. Pivots come from a fixed stream, so that no order of the data is slow. */
void sr_select(const double *values, int *index, int count, int rank) {
  sr_random random = sr_stream(0, (uint64_t)count);
  while (count > 1) {
    const double pivot = values[index[sr_below(&random, count)]];
    int front = partition(values, index, count, pivot, false);
    if (front == 0) { /* the pivot is the least, and may have many copies */
      front = partition(values, index, count, pivot, true);
      if (rank < front || front == 0) return;
    }
    if (rank < front)
      count = front;
    else
      index += front, count -= front, rank -= front;
  }
}
