#include "linalg/softmax.h"

#include <math.h>

/* Turns one row into probabilities. The logarithm of its normalising sum is the returned shift
 * plus log(*sum). */
static inline double normalise(double *score, size_t stride, int outputs, double *sum) {
  if (outputs == 1) {
    const double shift = *score > 0 ? *score : 0, lesser = exp(-fabs(*score));
    *sum = 1 + lesser;
    *score = (*score > 0 ? 1 : lesser) / *sum;
    return shift;
  }
  const size_t end = stride * (size_t)outputs;
  double shift = *score;
  for (size_t at = stride; at < end; at += stride)
    shift = score[at] > shift ? score[at] : shift;
  *sum = 0;
  for (size_t at = 0; at < end; at += stride) {
    score[at] = exp(score[at] - shift);
    *sum += score[at];
  }
  const double inverse = 1 / *sum;
  for (size_t at = 0; at < end; at += stride)
    score[at] *= inverse;
  return shift;
}

void sr_softmax(double *scores, size_t stride, int rows, int outputs) {
  double sum = 0;
  for (int i = 0; i < rows; i++)
    normalise(scores + i, stride, outputs, &sum);
}

double sr_softmax_loss(double *scores, const double *y, const double *w, size_t stride, int rows,
                       int outputs) {
  const size_t end = stride * (size_t)outputs;
  double loss = 0;
  for (int i = 0; i < rows; i++) {
    double observed = 0, sum = 0;
    for (size_t at = (size_t)i; at < end; at += stride)
      observed += y[at] * scores[at];
    const double shift = normalise(scores + i, stride, outputs, &sum);
    loss += w[i] * (shift - observed + log(sum));
    for (size_t at = (size_t)i; at < end; at += stride)
      scores[at] = w[i] * (scores[at] - y[at]);
  }
  return loss;
}
