/* The network's forward and backward passes. Hidden units are the vector lanes, so a row is
 * rounded alike wherever it stands in a batch. */
#include <string.h>

#include "core/lanes.h"
#include "core/vector_math.h"
#include "linalg/softmax.h"
#include "network/passes.h"

sr_batch sr_batch_new(sr_worker *worker, sr_net net, int rows) {
  const size_t n = (size_t)rows;
  return (sr_batch){.rows = rows,
                    .x = SR_NEW(worker, double, n *((size_t)net.inputs + 1)),
                    .y = SR_NEW(worker, double, n *(size_t)net.outputs),
                    .scores = SR_NEW(worker, double, n *(size_t)net.outputs),
                    .w = SR_NEW(worker, double, n),
                    .activity = SR_NEW(worker, double, n *(size_t)net.hidden),
                    .slope = SR_NEW(worker, double, n *(size_t)net.hidden)};
}

/* Mixes `count` vectors of the hidden layer's length into `results` of them. Vector t enters result
 * r with the share at r * result_stride + t * stride. */
typedef struct {
  const double *vectors, *shares;
  size_t count, results, stride, result_stride;
} mixture;

/* Two results at a time keep eight sums in registers. */
SR_KERNEL_FMA(mix, (mixture m, size_t hidden, double *out), (m, hidden, out)) {
  for (size_t r = 0; r < m.results; r += 2) {
    const size_t next = r + 1 < m.results ? r + 1 : r;
    const double *first = m.shares + r * m.result_stride,
                 *second = m.shares + next * m.result_stride;
    for (size_t h = 0; h < hidden; h += SR_NET_LANES) {
      sr_doubles a0 = {0}, a1 = {0}, a2 = {0}, a3 = {0}, b0 = {0}, b1 = {0}, b2 = {0}, b3 = {0};
      for (size_t t = 0; t < m.count; t++) {
        const sr_doubles *v = (const sr_doubles *)(m.vectors + t * hidden + h);
        const double a = first[t * m.stride], b = second[t * m.stride];
        a0 += a * v[0], a1 += a * v[1], a2 += a * v[2], a3 += a * v[3];
        b0 += b * v[0], b1 += b * v[1], b2 += b * v[2], b3 += b * v[3];
      }
      sr_doubles *a = (sr_doubles *)(out + r * hidden + h),
                 *b = (sr_doubles *)(out + next * hidden + h);
      a[0] = a0, a[1] = a1, a[2] = a2, a[3] = a3, b[0] = b0, b[1] = b1, b[2] = b2, b[3] = b3;
    }
  }
}

/* The sigmoid-weighted linear unit z / (1 + exp(-z)), in place, and its slope. */
SR_KERNEL_FMA(activate, (double *z, double *slope, size_t length), (z, slope, length)) {
  SR_SIMD()
  for (size_t i = 0; i < length; i++)
    slope[i] = sr_exp(-sr_at_least(z[i], -60));
  SR_SIMD()
  for (size_t i = 0; i < length; i++) {
    const double gate = 1 / (1 + slope[i]);
    z[i] *= gate;
    slope[i] = gate + z[i] * (1 - gate);
  }
}

SR_KERNEL_FMA(read_out, (sr_net net, const double *weights, const sr_batch *batch),
              (net, weights, batch)) {
  const size_t hidden = (size_t)net.hidden, n = (size_t)batch->rows;
  for (size_t o = 0; o < (size_t)net.outputs; o++, weights += hidden + 1)
    for (size_t i = 0; i < n; i++) {
      sr_doubles sum = {0};
      for (size_t h = 0; h < hidden; h += 4)
        sum += *(const sr_doubles *)(weights + h) *
               *(const sr_doubles *)(batch->activity + hidden * i + h);
      batch->scores[n * o + i] = weights[hidden] + SR_TOTAL(sum);
    }
}

void sr_net_forward(sr_net net, const double *parameters, const sr_batch *batch) {
  const size_t width = (size_t)net.inputs + 1, hidden = (size_t)net.hidden, n = (size_t)batch->rows;
  mix((mixture){parameters, batch->x, width, n, 1, width}, hidden, batch->activity);
  activate(batch->activity, batch->slope, hidden * n);
  read_out(net, parameters + sr_net_first_layer(net), batch);
}

/* Given the loss's derivatives in place of the scores, adds up the gradient of the output weights
 * and multiplies the slopes into the derivatives by the hidden units' inputs. */
SR_KERNEL_FMA(pass_back,
              (sr_net net, const double *weights, const sr_batch *batch, double *gradient),
              (net, weights, batch, gradient)) {
  const size_t hidden = (size_t)net.hidden, n = (size_t)batch->rows, outputs = (size_t)net.outputs;
  for (size_t i = 0; i < n; i++) {
    for (size_t h = 0; h < hidden; h += 4) {
      const sr_doubles activity = *(const sr_doubles *)(batch->activity + hidden * i + h);
      sr_doubles pull = {0};
      for (size_t o = 0; o < outputs; o++) {
        const double error = batch->scores[n * o + i];
        pull += error * *(const sr_doubles *)(weights + (hidden + 1) * o + h);
        *(sr_doubles *)(gradient + (hidden + 1) * o + h) += error * activity;
      }
      *(sr_doubles *)(batch->slope + hidden * i + h) *= pull;
    }
    for (size_t o = 0; o < outputs; o++)
      gradient[(hidden + 1) * o + hidden] += batch->scores[n * o + i];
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

double sr_net_gradient(sr_net net, const double *parameters, const sr_batch *batch,
                       double *gradient) {
  const size_t width = (size_t)net.inputs + 1, first_layer = sr_net_first_layer(net);
  sr_net_forward(net, parameters, batch);
  const double loss = loss_of(net, batch);
  memset(gradient + first_layer, 0, (sr_net_size(net) - first_layer) * sizeof *gradient);
  pass_back(net, parameters + first_layer, batch, gradient + first_layer);
  mix((mixture){batch->slope, batch->x, (size_t)batch->rows, width, width, 1}, (size_t)net.hidden,
      gradient);
  return loss;
}
