/* Backward deletion, and the coefficients of each size, by sweeping the terms' cross-products. */
#include <string.h>

#include "linalg/minimise.h"
#include "linalg/softmax.h"
#include "linalg/sweep.h"
#include "linalg/vector.h"
#include "splines/basis.h"

enum { BLOCK_ROWS = 512, LOGISTIC_CELLS = 200000, LEAST_LOGISTIC_ROWS = 20000 };

#define LEAST_NOVELTY 1e-11

/* The precision of a normal prior on the standard deviation of the logits along each whitened
 * term. It keeps separable classes finite. */
#define LOGISTIC_PRIOR 0.5

/* ---- Least squares ---- */

/* Of the terms and then the centred responses, weighted; the lower triangle. */
static sr_matrix cross_products(const sr_task *task, const sr_basis *basis,
                                const sr_sample *train) {
  sr_worker *worker = task->worker;
  const int terms = basis->count, size = terms + train->outputs;
  const sr_matrix products = sr_matrix_zeros(worker, size, size);
  const double *deviations = sr_weighted_deviations(worker, train);
  const double **column = SR_NEW(worker, const double *, size);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  for (int start = 0; start < train->rows.count; start += BLOCK_ROWS) {
    const sr_rows rows = sr_rows_from(train->rows, start, BLOCK_ROWS);
    const size_t n = (size_t)rows.count;
    double *values = sr_basis_values(worker, basis, &task->data->predictors, rows);
    for (size_t i = 0; task->data->w && i < n; i++)
      for (size_t j = 0; j < (size_t)terms; j++)
        values[i + n * j] *= sqrt(train->w[start + i]);
    for (int j = 0; j < size; j++) {
      column[j] = j < terms ? values + n * (size_t)j
                            : deviations + (size_t)train->rows.count * (size_t)(j - terms) + start;
      for (int i = 0; i <= j && i < terms; i++)
        *sr_at(products, j, i) += sr_dot(column[i], column[j], n);
    }
    sr_arena_release(&worker->scratch, mark);
    sr_poll(worker);
  }
  return products;
}

/* Lists the independent terms so that deletion goes from the end, and returns their number. */
static int deletion_order(sr_worker *worker, sr_matrix products, int terms, int *order) {
  const sr_matrix a = sr_matrix_copy(worker, products);
  double *room = SR_NEW(worker, double, a.rows);
  int count = 0;
  for (int k = 0; k < terms; k++)
    if (*sr_at(a, k, k) > LEAST_NOVELTY * *sr_at(products, k, k)) {
      sr_sweep(a, k, room);
      order[count++] = k;
    }
  for (int last = count - 1; last > 1; last--) {
    int weakest = last;
    double least = INFINITY;
    for (int place = last; place > 0; place--) {
      const int k = order[place];
      double loss = 0;
      for (int j = terms; j < a.columns; j++)
        loss -= *sr_at(a, j, k) * *sr_at(a, j, k) / *sr_at(a, k, k);
      if (loss < least * (1 - 1e-8)) least = loss, weakest = place;
    }
    const int deleted = order[weakest];
    memmove(order + weakest, order + weakest + 1, (size_t)(last - weakest) * sizeof *order);
    order[last] = deleted;
    sr_sweep(a, deleted, room);
    sr_poll(worker);
  }
  return count;
}

/* Each column combines the terms up to its place in the order into a function that has mean square
 * one and is orthogonal to those before it. The sizes are then nested sets of leading columns. */
typedef struct {
  sr_matrix terms;  /* terms x count */
  sr_matrix shares; /* outputs x count: the least-squares coefficients of those functions */
} whitening;

static whitening whiten(sr_worker *worker, sr_matrix a, int terms, int rows) {
  int *order = SR_NEW(worker, int, terms);
  double *room = SR_NEW(worker, double, a.rows);
  const int count = deletion_order(worker, a, terms, order), outputs = a.rows - terms;
  const whitening w = {sr_matrix_zeros(worker, terms, count),
                       sr_matrix_zeros(worker, outputs, count)};
  for (int place = 0; place < count; place++) {
    const int k = order[place];
    if (!(*sr_at(a, k, k) > 0)) break;
    const double scale = sqrt(rows / *sr_at(a, k, k));
    *sr_at(w.terms, k, place) = scale;
    for (int earlier = 0; earlier < place; earlier++)
      *sr_at(w.terms, order[earlier], place) = -scale * *sr_lower(a, order[earlier], k);
    for (int o = 0; o < outputs; o++)
      *sr_at(w.shares, o, place) = scale * *sr_at(a, terms + o, k) / rows;
    sr_sweep(a, k, room);
  }
  return w;
}

/* ---- Classes ---- */

/* The shares are in these units, which give the loss a curvature near one. */
#define UNIT 2.5

typedef struct {
  sr_sample sample;
  const double *y;
  const double *x; /* rows x whitened functions, times UNIT */
  int size;
  double *work;
} logistic;

static logistic logistic_of(sr_task *task, const sr_basis *basis, sr_matrix whitened,
                            sr_random *random) {
  sr_worker *worker = task->worker;
  const int outputs = task->data->outputs;
  const sr_rows rows = sr_sample_rows(worker, sr_training_rows(task),
                                      LEAST_LOGISTIC_ROWS + LOGISTIC_CELLS / outputs, random);
  const sr_sample sample = sr_sample_of(worker, &worker->scratch, task->data, rows);
  const size_t n = (size_t)rows.count;
  double *x = SR_ZEROS(worker, double, n *(size_t)whitened.columns);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  for (int start = 0; start < rows.count; start += BLOCK_ROWS) {
    const sr_rows block = sr_rows_from(rows, start, BLOCK_ROWS);
    const size_t length = (size_t)block.count;
    const double *values = sr_basis_values(worker, basis, &task->data->predictors, block);
    for (int j = 0; j < whitened.columns; j++)
      for (int k = 0; k < whitened.rows; k++)
        if (*sr_at(whitened, k, j) != 0)
          sr_axpy(UNIT * *sr_at(whitened, k, j), values + length * (size_t)k,
                  x + n * (size_t)j + start, length);
    sr_arena_release(&worker->scratch, mark);
    sr_poll(worker);
  }
  return (logistic){sample, sr_softened_classes(worker, &sample), x, 0,
                    SR_NEW(worker, double, n *(size_t)outputs)};
}

static double logistic_loss(void *context, const double *shares, double *gradient) {
  const logistic *l = context;
  const size_t n = (size_t)l->sample.rows.count, outputs = (size_t)l->sample.outputs;
  const size_t length = outputs * (size_t)l->size;
  memset(l->work, 0, n * outputs * sizeof *l->work);
  for (size_t s = 0; s < length; s++)
    sr_axpy(shares[s], l->x + n * (s / outputs), l->work + n * (s % outputs), n);
  double loss = sr_softmax_loss(l->work, l->y, l->sample.w, n, (int)n, (int)outputs);
  for (size_t s = 0; s < length; s++) {
    const double pull = s < outputs ? 0 : LOGISTIC_PRIOR * UNIT * UNIT * shares[s];
    loss += 0.5 * pull * shares[s];
    gradient[s] = (sr_dot(l->x + n * (s / outputs), l->work + n * (s % outputs), n) + pull) / n;
  }
  return loss / (double)n;
}

/* ---- The path ---- */

void sr_mars_prune(sr_task *task, const sr_basis *basis, const double *sizes, sr_random *random,
                   double *coefficients) {
  sr_worker *worker = task->worker;
  const bool classes = task->data->classification;
  const sr_sample train =
      sr_sample_of(worker, &worker->scratch, task->data, sr_training_rows(task));
  const size_t terms = (size_t)basis->count, outputs = (size_t)train.outputs;
  const whitening w =
      whiten(worker, cross_products(task, basis, &train), basis->count, train.rows.count);
  logistic l = {0};
  if (classes) l = logistic_of(task, basis, w.terms, random);
  /* Each logistic fit starts from the one before it. */
  const sr_matrix shares =
      classes ? sr_matrix_zeros(worker, train.outputs, w.terms.columns) : w.shares;
  for (int k = 0; k < task->model.candidates; k++) {
    const int size = (int)fmin(sizes[k], w.terms.columns);
    if (classes && size != l.size) {
      l.size = size;
      sr_minimise(worker, &(sr_objective){logistic_loss, &l, outputs * (size_t)size, 40, 1e-5},
                  shares.values);
    }
    for (size_t o = 0; o < outputs; o++, coefficients += terms) {
      coefficients[0] = classes ? 0 : train.mean[o];
      for (int j = 0; j < size; j++)
        sr_axpy((classes ? UNIT : 1) * *sr_at(shares, (int)o, j), sr_at(w.terms, 0, j),
                coefficients, terms);
    }
  }
}
