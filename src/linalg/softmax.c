#include "linalg/softmax.h"

#include <math.h>

#include "core/vector_math.h"

enum { BLOCK = 128 };

/* Turns up to BLOCK rows into probabilities. The logarithm of a row's normalising sum is its shift
 * plus log(sum). Without fused operations, a row is rounded alike wherever it stands. */
SR_INLINE void normalise(double *scores, size_t stride, int rows, int outputs, double *shift,
                         double *sum) {
  if (outputs == 1) {
    SR_SIMD()
    for (int i = 0; i < rows; i++) {
      const double score = scores[i], lesser = sr_exp(-fabs(score));
      shift[i] = sr_if_negative(score, 0, score);
      sum[i] = 1 + lesser;
      scores[i] = sr_if_negative(score, lesser, 1) / sum[i];
    }
    return;
  }
  const size_t end = stride * (size_t)outputs;
  for (int i = 0; i < rows; i++)
    shift[i] = scores[i], sum[i] = 0;
  for (size_t at = stride; at < end; at += stride) {
    SR_SIMD()
    for (int i = 0; i < rows; i++)
      shift[i] = sr_at_least(scores[at + i], shift[i]);
  }
  for (size_t at = 0; at < end; at += stride) {
    SR_SIMD()
    for (int i = 0; i < rows; i++) {
      scores[at + i] = sr_exp(scores[at + i] - shift[i]);
      sum[i] += scores[at + i];
    }
  }
  for (size_t at = 0; at < end; at += stride) {
    SR_SIMD()
    for (int i = 0; i < rows; i++)
      scores[at + i] /= sum[i];
  }
}

SR_KERNEL(block_softmax, (double *scores, size_t stride, int rows, int outputs),
          (scores, stride, rows, outputs)) {
  double shift[BLOCK], sum[BLOCK];
  normalise(scores, stride, rows, outputs, shift, sum);
}

void sr_softmax(double *scores, size_t stride, int rows, int outputs) {
  for (int start = 0; start < rows; start += BLOCK)
    block_softmax(scores + start, stride, rows - start < BLOCK ? rows - start : BLOCK, outputs);
}

SR_KERNEL_FMA(add_block_loss,
              (double *scores, const double *y, const double *w, size_t stride, int rows,
               int outputs, double *total),
              (scores, y, w, stride, rows, outputs, total)) {
  const size_t end = stride * (size_t)outputs;
  double shift[BLOCK], sum[BLOCK], loss = 0;
  for (size_t at = 0; at < end; at += stride) {
    SR_SIMD(reduction(+ : loss))
    for (int i = 0; i < rows; i++)
      loss -= w[i] * y[at + i] * scores[at + i];
  }
  normalise(scores, stride, rows, outputs, shift, sum);
  SR_SIMD(reduction(+ : loss))
  for (int i = 0; i < rows; i++)
    loss += w[i] * (shift[i] + sr_log(sum[i]));
  for (size_t at = 0; at < end; at += stride) {
    SR_SIMD()
    for (int i = 0; i < rows; i++)
      scores[at + i] = w[i] * (scores[at + i] - y[at + i]);
  }
  *total += loss;
}

double sr_softmax_loss(double *scores, const double *y, const double *w, size_t stride, int rows,
                       int outputs) {
  double total = 0;
  for (int start = 0; start < rows; start += BLOCK)
    add_block_loss(scores + start, y + start, w + start, stride,
                   rows - start < BLOCK ? rows - start : BLOCK, outputs, &total);
  return total;
}
