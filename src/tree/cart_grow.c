/* Growth, riskiest leaf first. Growing more can only raise the cost per leaf at which the pruned
 * tree reaches a given size, and at that cost no split survives below a node whose whole risk is
 * smaller. So the cost found on the tree so far tells which leaves need no search. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "tree/cart.h"
#include "tree/order.h"

/* Noise is peeled off a row at a time, at a cost of rows x depth. No subtree is deeper than its
 * number of leaves, so growth ends there, or here if that is deeper. */
enum { LEAST_DEPTH_LIMIT = 30 };

typedef struct {
  sr_cart_sample sample;
  sr_cart tree;
  sr_cart_limits limits;
  int capacity;
  int *rows;     /* ascending within each node */
  bool *is_left; /* by row of the data */
  double unit;   /* scales residuals, so that their squares neither overflow nor vanish */
  double cost;   /* leaves with no more risk than this stay leaves */
  int *waiting;  /* a heap of leaves by risk */
  int waiting_count;
} grower;

static const double *weights_by_row(sr_task *task, sr_rows train) {
  const double *relative = sr_relative_weights(task, &task->worker->scratch);
  if (!relative) return NULL;
  double *by_row = SR_NEW(task->worker, double, task->data->predictors.rows);
  for (int i = 0; i < train.count; i++)
    by_row[train.index[i]] = relative[i];
  return by_row;
}

static double response_unit(const sr_data *data, sr_rows train) {
  if (data->classification) return 1;
  double spread = DBL_MIN;
  for (int i = 0; i < train.count; i++) {
    const double distance = fabs(data->y[train.index[i]] - data->y[train.index[0]]);
    spread = distance > spread ? distance : spread;
  }
  return 1 / spread;
}

static int *list_levels(sr_worker *worker, const double *x, const int *sorted, int rows, int most) {
  int *ladder = SR_ZEROS(worker, int, (size_t)most + 1);
  for (int i = 0, count = 0; i < rows && !isnan(x[sorted[i]]); i++)
    if (i == 0 || x[sorted[i]] != x[sorted[i - 1]]) ladder[count++] = (int)x[sorted[i]];
  return ladder;
}

static sr_cart_sample new_sample(sr_task *task, sr_rows train, int min_leaf) {
  sr_worker *worker = task->worker;
  const sr_data *data = task->data;
  const sr_predictors *predictors = &data->predictors;
  const sr_cart_sample sample = {
      .worker = worker,
      .data = data,
      .rows = train.count,
      .min_leaf = min_leaf,
      .sorted = SR_NEW(worker, int, (size_t)train.count * predictors->columns + 1),
      .weight = weights_by_row(task, train),
      .residual = SR_NEW(worker, double, (size_t)predictors->rows * data->outputs),
      .sum = SR_NEW(worker, double, data->outputs),
      .spare = SR_NEW(worker, int, train.count),
      .ladder = SR_ZEROS(worker, int *, predictors->columns)};
  const bool *flags = sr_training_flags(task);
  for (int column = 0; column < predictors->columns; column++) {
    int *sorted = sample.sorted + (size_t)train.count * column;
    sr_sorted_rows(task, flags, column, sorted);
    if (predictors->levels[column] && predictors->ordered[column])
      sample.ladder[column] = list_levels(worker, sr_column(predictors, column), sorted,
                                          train.count, predictors->levels[column]);
  }
  return sample;
}

/* Sets a node's weight, means and risk, and its rows' residuals. Measuring from one of its own
 * responses keeps the digits of a response far from zero. */
static void describe(grower *growth, sr_cart_node *node, double *mean) {
  const sr_cart_sample *sample = &growth->sample;
  const int *rows = growth->rows + node->begin;
  const int outputs = sample->data->outputs;
  const double *weight = sample->weight, unit = growth->unit;
  for (int output = 0; output < outputs; output++) {
    const double *y = sr_response(sample->data, output), origin = y[rows[0]];
    double total = 0, sum = 0, risk = 0;
    for (int i = 0; i < node->count; i++) {
      const double w = weight ? weight[rows[i]] : 1;
      total += w;
      sum += w * (y[rows[i]] - origin);
    }
    const double shift = sum / total;
    for (int i = 0; i < node->count; i++) {
      const double error = (y[rows[i]] - origin - shift) * unit;
      const double weighted = weight ? weight[rows[i]] * error : error;
      sample->residual[(size_t)rows[i] * outputs + output] = weighted;
      risk += weighted * error;
    }
    mean[output] = origin + shift;
    node->weight = total;
    node->risk += risk;
  }
}

static void push_waiting(grower *growth, int leaf) {
  const sr_cart_node *node = growth->tree.node;
  int *heap = growth->waiting, at = growth->waiting_count++;
  for (; at > 0 && node[heap[(at - 1) / 2]].risk < node[leaf].risk; at = (at - 1) / 2)
    heap[at] = heap[(at - 1) / 2];
  heap[at] = leaf;
}

static int pop_waiting(grower *growth) {
  const sr_cart_node *node = growth->tree.node;
  int *heap = growth->waiting, at = 0;
  const int top = heap[0], count = --growth->waiting_count, last = heap[count];
  for (int child = 1; child < count; at = child, child = 2 * at + 1) {
    child += child + 1 < count && node[heap[child + 1]].risk > node[heap[child]].risk;
    if (node[heap[child]].risk <= node[last].risk) break;
    heap[at] = heap[child];
  }
  heap[at] = last;
  return top;
}

static void *enlarged(sr_worker *worker, const void *old, size_t used, size_t room, size_t size) {
  void *larger = sr_alloc(worker, &worker->scratch, room, size);
  return used ? memcpy(larger, old, used * size) : larger;
}

static void make_room(grower *growth) {
  sr_worker *worker = growth->sample.worker;
  sr_cart *tree = &growth->tree;
  if (tree->count > INT_MAX / 2) sr_fail(worker, "The tree has too many nodes.");
  growth->capacity = tree->count ? 2 * tree->count : 256;
  const size_t used = (size_t)tree->count, room = (size_t)growth->capacity;
  const size_t mean_size = (size_t)growth->sample.data->outputs * sizeof(double);
  tree->node = enlarged(worker, tree->node, used, room, sizeof(sr_cart_node));
  tree->mean = enlarged(worker, tree->mean, used, room, mean_size);
  growth->waiting = enlarged(worker, growth->waiting, growth->waiting_count, room, sizeof(int));
}

/* Returns whether the new leaf is worth a search. */
static bool add_leaf(grower *growth, int begin, int count, int depth) {
  sr_cart *tree = &growth->tree;
  if (tree->count == growth->capacity) make_room(growth);
  const int at = tree->count++;
  sr_cart_node *node = &tree->node[at];
  *node = (sr_cart_node){.begin = begin, .count = count, .depth = depth};
  describe(growth, node, tree->mean + (size_t)at * growth->sample.data->outputs);
  const sr_cart_limits limits = growth->limits;
  const bool open = count >= limits.min_split && count / 2 >= limits.min_leaf &&
                    node->risk > growth->cost && limits.max_leaves > 1 &&
                    (depth < limits.max_leaves || depth < LEAST_DEPTH_LIMIT);
  if (open) push_waiting(growth, at);
  return open;
}

/* Keeps the order within each side, and returns the number on the left. */
static int partition(int *rows, int count, const bool *restrict is_left, int *restrict spare) {
  size_t left = 0;
  for (size_t i = 0; i < (size_t)count; i++) {
    const int row = rows[i];
    rows[left] = spare[i - left] = row;
    left += is_left[row];
  }
  memcpy(rows + left, spare, (count - left) * sizeof *rows);
  return (int)left;
}

static void divide(grower *growth, int at) {
  const sr_cart_sample *sample = &growth->sample;
  const sr_predictors *predictors = &sample->data->predictors;
  growth->tree.node[at].left = growth->tree.count;
  const sr_cart_node node = growth->tree.node[at];
  const double *x = sr_column(predictors, node.rule.column);
  const bool is_category = predictors->levels[node.rule.column] > 0;
  int *rows = growth->rows + node.begin;
  for (int i = 0; i < node.count; i++)
    growth->is_left[rows[i]] = sr_cart_goes_left(&node.rule, is_category, x[rows[i]]);
  const int left = partition(rows, node.count, growth->is_left, sample->spare);

  const bool left_open = add_leaf(growth, node.begin, left, node.depth + 1);
  const bool right_open = add_leaf(growth, node.begin + left, node.count - left, node.depth + 1);
  for (int column = 0; (left_open || right_open) && column < predictors->columns; column++) {
    int *sorted = sample->sorted + (size_t)sample->rows * column + node.begin;
    partition(sorted, node.count, growth->is_left, sample->spare);
    if (node.count > 4096) sr_poll(sample->worker);
  }
}

sr_cart sr_cart_grow(sr_task *task, sr_cart_limits limits) {
  sr_worker *worker = task->worker;
  const sr_rows train = sr_training_rows(task);
  grower growth = {.sample = new_sample(task, train, limits.min_leaf),
                   .limits = limits,
                   .rows = enlarged(worker, train.index, train.count, train.count, sizeof(int)),
                   .is_left = SR_NEW(worker, bool, task->data->predictors.rows),
                   .unit = response_unit(task->data, train)};
  sr_cart *tree = &growth.tree;
  add_leaf(&growth, 0, train.count, 0);
  for (int next_pruning = limits.max_leaves; growth.waiting_count > 0;) {
    const int at = pop_waiting(&growth), leaves = tree->count / 2 + 1;
    if (leaves >= next_pruning) {
      growth.cost = sr_cart_prune(worker, tree, limits.max_leaves);
      next_pruning = leaves + leaves / 4 + 1;
    }
    if (tree->node[at].risk <= growth.cost) break;
    if (sr_cart_split(&growth.sample, &tree->node[at])) divide(&growth, at);
    sr_poll(worker);
  }
  sr_cart_prune(worker, tree, limits.max_leaves);
  return *tree;
}
