#include "core/loss.h"

#include <math.h>

#include "core/simd.h"

/* One confident mistake must not make a loss infinite. */
#define LEAST_PROBABILITY 1e-6

static double log_loss(const sr_data *data, int row, const double *predicted, size_t stride) {
  double probability = 0;
  if (data->outputs == 1)
    probability = data->y[row] > 0.5 ? *predicted : 1 - *predicted;
  else
    for (int output = 0; output < data->outputs; output++)
      probability += sr_response(data, output)[row] * predicted[stride * (size_t)output];
  return -log(probability > LEAST_PROBABILITY ? probability : LEAST_PROBABILITY);
}

void sr_row_losses(const sr_data *data, sr_rows rows, sr_output predicted, double *losses) {
  if (data->classification) {
    for (int i = 0; i < rows.count; i++)
      losses[i] = log_loss(data, rows.index[i], predicted.values + i, predicted.stride);
    return;
  }
  SR_SIMD()
  for (int i = 0; i < rows.count; i++) {
    const double residual = data->y[rows.index[i]] - predicted.values[i];
    losses[i] = residual * residual;
  }
}

double sr_loss_sum(const sr_data *data, sr_rows rows, sr_output predicted) {
  enum { BLOCK = 256 };
  double losses[BLOCK], sum = 0;
  for (int start = 0; start < rows.count; start += BLOCK) {
    const sr_rows block = sr_rows_from(rows, start, BLOCK);
    sr_row_losses(data, block, (sr_output){predicted.values + start, predicted.stride}, losses);
    if (data->w)
      for (int i = 0; i < block.count; i++)
        losses[i] *= data->w[block.index[i]];
    SR_SIMD(reduction(+ : sum))
    for (int i = 0; i < block.count; i++)
      sum += losses[i];
  }
  return sum;
}
