/* Trains the network by Adamax on small batches. A checkpoint is the mean of the parameters over
 * its later steps, which cancels their noise without a schedule that must know where training
 * ends.
 *
 * Source: Kingma and Ba (2015), Adam, section 7. */
#include <math.h>
#include <string.h>

#include "core/predict.h"
#include "core/sample.h"
#include "features/scaled.h"
#include "linalg/single.h"
#include "linalg/softmax.h"
#include "linalg/vector.h"
#include "network/passes.h"

enum {
  HIDDEN = SR_FEATURE_FIELD_COUNT,
  RESPONSE,   /* its mean and standard deviation; 0 and 1 for classes */
  PARAMETERS, /* of each checkpoint */
  FIELD_COUNT
};

static const sr_field fields[] = {
    SR_FEATURE_FIELDS, {"hidden", SR_INTS}, {"response", SR_REALS}, {"parameters", SR_REALS}};

/* With a power of two as the block, the inputs of a row would share a few places in the cache. */
enum { BLOCK_ROWS = 200, MOST_HIDDEN = 1024, AVERAGE_EVERY = 4, LOOK_AHEAD = 8 };

#define AVERAGED_SHARE 0.5

#define MOST_INPUT 6.0 /* deviations: the units would carry a trend on for ever */

/* ---- The model ---- */

/* Writes each row's inputs and the constant side by side, `stride` after those of the row before.
 */
static void write_inputs(sr_worker *worker, const sr_model *model, const sr_predictors *predictors,
                         sr_rows rows, size_t stride, float *out) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const size_t n = (size_t)rows.count, inputs = (size_t)sr_design_of(model).width;
  double *x = sr_features(worker, model, predictors, rows);
  sr_clamp(-MOST_INPUT, MOST_INPUT, x, n * inputs);
  for (size_t i = 0; i < n; i++, out += stride) {
    for (size_t j = 0; j < inputs; j++)
      out[j] = (float)x[n * j + i];
    out[inputs] = 1;
  }
  sr_arena_release(&worker->scratch, mark);
}

static sr_net net_of(const sr_model *model) {
  return (sr_net){sr_design_of(model).width, *model->field[HIDDEN].ints, model->outputs,
                  model->classification};
}

static void predict(const sr_request *request) {
  sr_worker *worker = request->worker;
  const sr_model *model = request->model;
  const sr_net net = net_of(model);
  const size_t size = sr_net_size(net);
  const double *response = model->field[RESPONSE].reals;
  sr_batch batch = sr_batch_new(worker, net, sr_rows_from(request->rows, 0, BLOCK_ROWS).count);
  float *parameters = SR_NEW(worker, float, size);
  for (int start = 0; start < request->rows.count; start += BLOCK_ROWS) {
    const sr_rows rows = sr_rows_from(request->rows, start, BLOCK_ROWS);
    const size_t n = (size_t)(batch.rows = rows.count);
    write_inputs(worker, model, request->predictors, rows, (size_t)net.inputs + 1, batch.x);
    for (int k = 0; k < request->wanted_count; k++) {
      sr_narrow(model->field[PARAMETERS].reals + size * (size_t)request->wanted[k], size,
                parameters);
      sr_net_forward(net, parameters, &batch);
      if (net.classification) sr_softmax(batch.scores, n, rows.count, net.outputs);
      for (int o = 0; o < net.outputs; o++)
        for (size_t i = 0; i < n; i++)
          sr_output_column(request, k, o)[start + i] =
              response[0] + response[1] * batch.scores[n * (size_t)o + i];
      sr_poll(worker);
    }
  }
}

static bool is_valid(const sr_model *model, const sr_predictors *predictors) {
  const sr_array *field = model->field;
  if (!sr_features_are_valid(model, predictors) || field[HIDDEN].length != 1 ||
      field[RESPONSE].length != 2)
    return false;
  const sr_net net = net_of(model);
  return net.hidden > 0 && net.hidden <= MOST_HIDDEN && net.hidden % SR_NET_LANES == 0 &&
         (double)field[PARAMETERS].length == (double)sr_net_size(net) * model->candidates;
}

/* ---- Training ---- */

typedef struct {
  sr_net net;
  sr_random random;
  float *parameters, *momentum, *peak; /* the last is a fading maximum of the gradient's size */
  double *checkpoints;
} state;

/* Units that only fill the lanes start at zero, where their gradients stay zero. */
static float *start_parameters(sr_task *task, state *s, size_t units) {
  const sr_net net = s->net;
  const size_t first_layer = sr_net_first_layer(net), hidden = (size_t)net.hidden;
  float *parameters = SR_ZEROS_IN(task->worker, task->kept, float, sr_net_size(net));
  for (size_t i = 0; i < first_layer; i++)
    if (i % hidden < units)
      parameters[i] = (float)((2 * sr_uniform(&s->random) - 1) *
                              (i < first_layer - hidden ? 1 / sqrt(net.inputs) : 1));
  const sr_rows rows = sr_training_rows(task);
  for (size_t o = 0; net.classification && o < (size_t)net.outputs; o++) {
    const double share = sr_mean(task->data, sr_response(task->data, (int)o), rows);
    const double least = 0.5 / rows.count;
    parameters[first_layer + (hidden + 1) * o + hidden] =
        (float)log((share + least) / (net.outputs == 1 ? 1 - share + least : 1));
  }
  return parameters;
}

static void store_response(sr_task *task) {
  double *response = sr_model_reals(task, RESPONSE, 2);
  response[1] = 1;
  if (task->data->classification) return;
  sr_worker *worker = task->worker;
  const sr_sample train = sr_sample_of(worker, task->data, sr_training_rows(task));
  const double *deviations = sr_weighted_deviations(worker, &train);
  response[0] = *train.mean;
  response[1] = sqrt(sr_dot(deviations, deviations, (size_t)train.rows.count) / train.rows.count);
}

static state *begin(sr_task *task) {
  state *s = SR_ZEROS_IN(task->worker, task->kept, state, 1);
  s->random = sr_stream(task->seed, 0);
  sr_features_learn(task, &s->random);
  store_response(task);
  const int units = sr_setting_int(task, "hidden", 1, MOST_HIDDEN);
  *sr_model_ints(task, HIDDEN, 1) = (units + SR_NET_LANES - 1) / SR_NET_LANES * SR_NET_LANES;
  s->net = net_of(&task->model);
  const size_t size = sr_net_size(s->net);
  s->parameters = start_parameters(task, s, (size_t)units);
  s->momentum = SR_ZEROS_IN(task->worker, task->kept, float, size);
  s->peak = SR_ZEROS_IN(task->worker, task->kept, float, size);
  s->checkpoints = sr_model_reals(task, PARAMETERS, size * (size_t)task->model.candidates);
  return s;
}

/* The training rows, each contiguous so that a random one is quick to fetch: inputs, the constant,
 * responses and weight. They are rebuilt for each checkpoint, since all folds are in training at
 * once. */
typedef struct {
  const float *values;
  size_t width;
  int *order;
  int count, next;
} examples;

static examples examples_of(sr_task *task, sr_net net) {
  sr_worker *worker = task->worker;
  const sr_sample train = sr_sample_of(worker, task->data, sr_training_rows(task));
  const size_t inputs = (size_t)net.inputs + 1, outputs = (size_t)net.outputs;
  const size_t width = inputs + outputs + 1, all = (size_t)train.rows.count;
  const double *response = task->model.field[RESPONSE].reals;
  float *values = SR_NEW(worker, float, all *width);
  int *order = SR_NEW(worker, int, all);
  for (int start = 0; start < train.rows.count; start += BLOCK_ROWS) {
    const sr_rows rows = sr_rows_from(train.rows, start, BLOCK_ROWS);
    write_inputs(worker, &task->model, &task->data->predictors, rows, width,
                 values + width * (size_t)start);
    for (int row = start; row < start + rows.count; row++) {
      float *out = values + width * (size_t)row + inputs;
      for (size_t o = 0; o < outputs; o++)
        out[o] = (float)((train.y[all * o + (size_t)row] - response[0]) / response[1]);
      out[outputs] = (float)train.w[row];
      order[row] = row;
    }
    sr_poll(worker);
  }
  return (examples){values, width, order, train.rows.count, train.rows.count};
}

static void shuffle(examples *e, sr_random *random) {
  for (int i = e->count - 1; i > 0; i--) {
    const int other = sr_below(random, i + 1), moved = e->order[other];
    e->order[other] = e->order[i];
    e->order[i] = moved;
  }
  e->next = 0;
}

static const float *next_example(examples *e, sr_random *random) {
  if (e->next == e->count) shuffle(e, random);
  if (e->count - e->next > LOOK_AHEAD) {
    const float *soon = e->values + e->width * (size_t)e->order[e->next + LOOK_AHEAD];
    __builtin_prefetch(soon);
    __builtin_prefetch(soon + e->width - 1);
  }
  return e->values + e->width * (size_t)e->order[e->next++];
}

static void fill_batch(examples *e, state *s, const sr_batch *batch) {
  const size_t inputs = (size_t)s->net.inputs + 1, n = (size_t)batch->rows;
  for (size_t i = 0; i < n; i++) {
    const float *example = next_example(e, &s->random);
    memcpy(batch->x + inputs * i, example, inputs * sizeof *example);
    for (size_t o = 0; o < (size_t)s->net.outputs; o++)
      batch->y[n * o + i] = example[inputs + o];
    batch->w[i] = example[e->width - 1] * (1.0 / (double)n);
  }
}

/* Adding and removing 1e-6 rounds a fading value to zero before it turns subnormal and slow. */
SR_KERNEL_FMA(descend, (const state *s, const float *gradient, float rate, float decay),
              (s, gradient, rate, decay)) {
  float *parameters = s->parameters, *momentum = s->momentum, *peak = s->peak;
  const size_t size = sr_net_size(s->net);
  SR_SIMD()
  for (size_t i = 0; i < size; i++) {
    const float g = (gradient[i] + decay * parameters[i] + 1e-6F) - 1e-6F;
    momentum[i] = (momentum[i] + 0.1F * (g - momentum[i]) + 1e-6F) - 1e-6F;
    peak[i] = sr_float_at_least(0.99F * peak[i], fabsf(g) + 1e-7F);
    parameters[i] -= rate * momentum[i] / peak[i];
  }
}

SR_KERNEL(add_to_checkpoint, (const float *parameters, size_t size, double *checkpoint),
          (parameters, size, checkpoint)) {
  sr_add_floats(parameters, size, checkpoint);
}

static void train(sr_task *task, state *s, double epochs, double *checkpoint) {
  sr_worker *worker = task->worker;
  const size_t size = sr_net_size(s->net);
  examples e = examples_of(task, s->net);
  const int rows = (int)fmin(e.count, fmin(256, 16 + sqrt(e.count) / 2));
  const sr_batch batch = sr_batch_new(worker, s->net, rows);
  /* Many inputs that each move a little move a unit a lot. */
  const double rate = sr_setting_real(task, "rate", 0, 1) * fmin(1, 50 / (s->net.inputs + 1.0));
  const double decay = sr_setting_real(task, "decay", 0, 1e6) / e.count;
  const size_t steps = (size_t)fmax(1, ceil(epochs * e.count / rows));
  float *gradient = SR_NEW(worker, float, size);
  double averaged = 0;
  for (size_t left = steps; left-- > 0;) {
    fill_batch(&e, s, &batch);
    sr_net_gradient(s->net, s->parameters, &batch, gradient);
    descend(s, gradient, (float)rate, (float)decay);
    if (left % AVERAGE_EVERY != 0) continue;
    if (left < AVERAGED_SHARE * (double)steps) {
      add_to_checkpoint(s->parameters, size, checkpoint);
      averaged++;
    }
    sr_poll(worker);
  }
  sr_scale(1 / averaged, checkpoint, size);
}

extern const sr_learner sr_learner_net;

static void step(sr_task *task, int candidate, sr_output held_out) {
  const double *epochs = sr_setting_path(task, "epochs", 0, 1e6);
  if (!task->state) task->state = begin(task);
  state *s = task->state;
  if (task->model.field[RESPONSE].reals[1] > 0)
    train(task, s, epochs[candidate] - (candidate > 0 ? epochs[candidate - 1] : 0),
          s->checkpoints + sr_net_size(s->net) * (size_t)candidate);
  sr_predict(&sr_learner_net, (sr_request){task->worker, &task->model, &task->data->predictors,
                                           sr_held_out_rows(task), &candidate, 1, held_out});
}

static void fit(sr_task *task) {
  const state *s = task->state;
  task->model.field[PARAMETERS].length = sr_net_size(s->net) * (size_t)task->model.candidates;
}

const sr_learner sr_learner_net = {
    .name = "net",
    .fields = fields,
    .field_count = FIELD_COUNT,
    .fit = fit,
    .step = step,
    .is_valid = is_valid,
    .predict = predict,
};
