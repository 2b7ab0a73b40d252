#include "network/examples.h"

enum { LOOK_AHEAD = 8 };

sr_examples sr_examples_new(sr_task *task, const sr_net *net, double centre, double unit,
                            double weight) {
  sr_worker *worker = task->worker;
  const sr_data *data = task->data;
  const sr_rows rows = sr_training_rows(task);
  const size_t n = (size_t)rows.count, inputs = sr_net_inputs(net), outputs = (size_t)data->outputs;
  const double *w = sr_unit_weights(worker, &worker->scratch, data, rows);
  const sr_examples examples = {.x = SR_NEW(worker, float, n *inputs),
                                .targets = SR_NEW(worker, double, n *(outputs + 2)),
                                .inputs = inputs,
                                .outputs = outputs,
                                .order = sr_sequence(worker, rows.count),
                                .count = rows.count,
                                .next = rows.count};
  /* Only under squared error can a score's centre be taken from the response. */
  const double origin = data->family->is_quadratic ? centre : 0;
  double *target = examples.targets;
  for (size_t i = 0; i < n; i++) {
    for (int o = 0; o < data->outputs; o++)
      *target++ = (sr_response(data, o)[rows.index[i]] - origin) / unit;
    *target++ = weight * w[i];
    *target++ = sr_offset(data, rows.index[i]) + (centre - origin);
  }
  return examples;
}

void sr_examples_set(const sr_examples *examples, int first, sr_runs x) {
  float *out = examples->x + examples->inputs * (size_t)first;
  for (size_t i = 0; i < x.rows; i++)
    for (size_t j = 0; j < examples->inputs; j++)
      *out++ = x.values[x.stride * j + i];
}

static void shuffle(sr_examples *e, sr_random *random) {
  for (int i = e->count - 1; i > 0; i--) {
    const int other = sr_below(random, i + 1), moved = e->order[other];
    e->order[other] = e->order[i];
    e->order[i] = moved;
  }
  e->next = 0;
}

static size_t next_row(sr_examples *e, sr_random *random) {
  if (e->next == e->count) shuffle(e, random);
  if (e->count - e->next > LOOK_AHEAD) {
    const size_t soon = (size_t)e->order[e->next + LOOK_AHEAD];
    __builtin_prefetch(e->x + e->inputs * soon);
    __builtin_prefetch(e->x + e->inputs * (soon + 1));
    __builtin_prefetch(e->targets + (e->outputs + 2) * soon);
  }
  return (size_t)e->order[e->next++];
}

void sr_examples_deal(sr_examples *examples, sr_random *random, const sr_batch *batch) {
  const sr_runs x = batch->x;
  for (size_t i = 0; i < x.rows; i++) {
    const size_t row = next_row(examples, random);
    const float *input = examples->x + examples->inputs * row;
    const double *target = examples->targets + (examples->outputs + 2) * row;
    for (size_t j = 0; j < examples->inputs; j++)
      x.values[x.stride * j + i] = input[j];
    for (size_t o = 0; o < examples->outputs; o++)
      batch->y[x.rows * o + i] = *target++;
    batch->w[i] = target[0];
    batch->offset[i] = target[1];
  }
}
