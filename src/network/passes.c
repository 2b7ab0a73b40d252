/* The network's forward and backward passes. Hidden units are the vector lanes, so a row is
 * rounded alike wherever it stands in a batch. */
#include "network/passes.h"

#include <math.h>

#include "linalg/single.h"
#include "linalg/softmax.h"

#define SATURATION 30.0F /* past this, a unit's gate is shut or open to within rounding */

sr_batch sr_batch_new(sr_worker *worker, sr_net net, int rows) {
  const size_t n = (size_t)rows;
  return (sr_batch){.rows = rows,
                    .x = SR_NEW(worker, float, n *((size_t)net.inputs + 1)),
                    .y = SR_NEW(worker, double, n *(size_t)net.outputs),
                    .scores = SR_NEW(worker, double, n *(size_t)net.outputs),
                    .w = SR_NEW(worker, double, n),
                    .errors = SR_NEW(worker, float, n *(size_t)net.outputs),
                    .activity = SR_NEW(worker, float, n *(size_t)net.hidden),
                    .slope = SR_NEW(worker, float, n *(size_t)net.hidden)};
}

/* Mixes `count` vectors of the hidden layer's length into `results` of them. Vector t enters result
 * r with the weight at r * result_stride + t * stride. */
typedef struct {
  const float *vectors, *weights;
  size_t count, results, stride, result_stride;
} mixture;

/* Four results at a time keep eight sums in registers. The last result fills the last four. */
SR_KERNEL_FMA(mix, (mixture m, size_t hidden, float *out), (m, hidden, out)) {
  for (size_t r = 0; r < m.results; r += 4) {
    size_t result[4];
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; k++)
      result[k] = r + k < m.results ? r + k : m.results - 1;
    for (size_t h = 0; h < hidden; h += SR_NET_LANES) {
      sr_floats low[4] = {{0}}, high[4] = {{0}};
      for (size_t t = 0; t < m.count; t++) {
        const sr_floats *v = (const sr_floats *)(m.vectors + t * hidden + h);
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++) {
          const float weight = m.weights[result[k] * m.result_stride + t * m.stride];
          low[k] += weight * v[0], high[k] += weight * v[1];
        }
      }
#pragma GCC unroll 4
      for (size_t k = 0; k < 4; k++) {
        sr_floats *sum = (sr_floats *)(out + result[k] * hidden + h);
        sum[0] = low[k], sum[1] = high[k];
      }
    }
  }
}

/* The sigmoid-weighted linear unit z / (1 + exp(-z)), in place, and its slope. */
SR_KERNEL_FMA(activate, (float *z, float *slope, size_t length), (z, slope, length)) {
  SR_SIMD()
  for (size_t i = 0; i < length; i++)
    slope[i] = sr_decay(copysignf(sr_float_at_most(fabsf(z[i]), SATURATION), z[i]));
  SR_SIMD()
  for (size_t i = 0; i < length; i++) {
    const float gate = 1 / (1 + slope[i]);
    z[i] *= gate;
    slope[i] = gate + z[i] * (1 - gate);
  }
}

SR_KERNEL_FMA(read_out, (sr_net net, const float *weights, const sr_batch *batch),
              (net, weights, batch)) {
  const size_t hidden = (size_t)net.hidden, n = (size_t)batch->rows;
  for (size_t o = 0; o < (size_t)net.outputs; o++, weights += hidden + 1)
    for (size_t i = 0; i < n; i++) {
      sr_floats sum = {0};
      for (size_t h = 0; h < hidden; h += SR_NET_LANES) {
        const sr_floats *w = (const sr_floats *)(weights + h);
        const sr_floats *activity = (const sr_floats *)(batch->activity + hidden * i + h);
        sum += w[0] * activity[0] + w[1] * activity[1];
      }
      batch->scores[n * o + i] = weights[hidden] + SR_FLOAT_TOTAL(sum);
    }
}

void sr_net_forward(sr_net net, const float *parameters, const sr_batch *batch) {
  const size_t width = (size_t)net.inputs + 1, hidden = (size_t)net.hidden, n = (size_t)batch->rows;
  mix((mixture){parameters, batch->x, width, n, 1, width}, hidden, batch->activity);
  activate(batch->activity, batch->slope, hidden * n);
  read_out(net, parameters + sr_net_first_layer(net), batch);
}

SR_KERNEL_FMA(output_gradient, (sr_net net, sr_batch batch, float *gradient),
              (net, batch, gradient)) {
  const size_t hidden = (size_t)net.hidden, n = (size_t)batch.rows;
  for (size_t o = 0; o < (size_t)net.outputs; o++, gradient += hidden + 1)
    for (size_t h = 0; h < hidden; h += SR_NET_LANES) {
      sr_floats low = {0}, high = {0};
      float total = 0;
      for (size_t i = 0; i < n; i++) {
        const sr_floats *activity = (const sr_floats *)(batch.activity + hidden * i + h);
        const float error = batch.errors[n * o + i];
        low += error * activity[0], high += error * activity[1], total += error;
      }
      sr_floats *sum = (sr_floats *)(gradient + h);
      sum[0] = low, sum[1] = high, gradient[hidden] = total;
    }
}

/* Turns the slopes into the loss's derivatives by the hidden units' inputs. */
SR_KERNEL_FMA(pass_back, (sr_net net, const float *weights, sr_batch batch),
              (net, weights, batch)) {
  const size_t hidden = (size_t)net.hidden, n = (size_t)batch.rows;
  for (size_t h = 0; h < hidden; h += SR_NET_LANES)
    for (size_t i = 0; i < n; i++) {
      sr_floats low = {0}, high = {0};
      for (size_t o = 0; o < (size_t)net.outputs; o++) {
        const sr_floats *w = (const sr_floats *)(weights + (hidden + 1) * o + h);
        low += batch.errors[n * o + i] * w[0], high += batch.errors[n * o + i] * w[1];
      }
      sr_floats *slope = (sr_floats *)(batch.slope + hidden * i + h);
      slope[0] *= low, slope[1] *= high;
    }
}

/* Overwrites the scores with the loss's derivatives. */
static double loss_of(sr_net net, const sr_batch *batch) {
  if (net.classification)
    return sr_softmax_loss(batch->scores, batch->y, batch->w, (size_t)batch->rows, batch->rows,
                           net.outputs);
  double loss = 0;
  for (int i = 0; i < batch->rows; i++) {
    const double error = batch->scores[i] - batch->y[i];
    batch->scores[i] = batch->w[i] * error;
    loss += 0.5 * batch->scores[i] * error;
  }
  return loss;
}

double sr_net_gradient(sr_net net, const float *parameters, const sr_batch *batch,
                       float *gradient) {
  const size_t width = (size_t)net.inputs + 1, first_layer = sr_net_first_layer(net);
  sr_net_forward(net, parameters, batch);
  const double loss = loss_of(net, batch);
  const size_t cells = (size_t)batch->rows * (size_t)net.outputs;
  sr_narrow(batch->scores, cells, batch->errors);
  output_gradient(net, *batch, gradient + first_layer);
  pass_back(net, parameters + first_layer, *batch);
  mix((mixture){batch->slope, batch->x, (size_t)batch->rows, width, width, 1}, (size_t)net.hidden,
      gradient);
  return loss;
}
