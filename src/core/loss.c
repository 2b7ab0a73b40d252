#include "core/loss.h"

#include "core/simd.h"

void sr_row_losses(const sr_data *data, sr_rows rows, sr_output predicted, double *losses) {
  const sr_scores means = {predicted.values, predicted.stride, rows.count, data->outputs};
  data->family->row_losses(data, rows, means, losses);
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
