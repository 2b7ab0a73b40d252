/* Unless the loss is quadratic, each size is refitted by the family's likelihood. */
#include <string.h>

#include "family/null.h"
#include "linalg/minimise.h"
#include "linalg/vector.h"
#include "splines/basis.h"

enum { BLOCK_ROWS = 512, MOST_CELLS = 200000, LEAST_ROWS = 20000 };

/* The precision of a normal prior on the standard deviation of the scores along each whitened
 * term. It keeps separable classes finite. */
#define PRIOR 0.5

#define LOGIT_UNIT 2.5

typedef struct {
  const sr_data *data;
  sr_sample sample;
  sr_null null;
  double unit; /* of the projections: it gives the loss, in dispersions, a curvature near one */
  const double *y;
  const double *x; /* rows x whitened functions, times the unit */
  int size;
  double *work;
} refit;

static refit refit_of(sr_task *task, const sr_basis *basis, sr_matrix whitened, sr_random *random) {
  sr_worker *worker = task->worker;
  const int outputs = task->data->outputs;
  const sr_rows rows =
      sr_sample_rows(worker, sr_training_rows(task), LEAST_ROWS + MOST_CELLS / outputs, random);
  const sr_sample sample = sr_sample_of(worker, task->data, rows);
  const size_t n = (size_t)rows.count;
  const sr_family *family = task->data->family;
  const sr_null null = sr_null_model(worker, &worker->scratch, task->data, rows);
  const double unit = family->has_dispersion ? sqrt(null.dispersion / null.curvature) : LOGIT_UNIT;
  double *x = SR_ZEROS(worker, double, n *(size_t)whitened.columns);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  for (int start = 0; start < rows.count; start += BLOCK_ROWS) {
    const sr_rows block = sr_rows_from(rows, start, BLOCK_ROWS);
    const size_t length = (size_t)block.count;
    const double *values = sr_basis_values(worker, basis, &task->data->predictors, block);
    for (int j = 0; j < whitened.columns; j++)
      for (int k = 0; k < whitened.rows; k++)
        if (*sr_at(whitened, k, j) != 0)
          sr_axpy(unit * *sr_at(whitened, k, j), values + length * (size_t)k,
                  x + n * (size_t)j + start, length);
    sr_arena_release(&worker->scratch, mark);
    sr_poll(worker);
  }
  return (refit){task->data,
                 sample,
                 null,
                 unit,
                 family->is_probability ? sr_softened_classes(worker, &sample) : sample.y,
                 x,
                 0,
                 SR_NEW(worker, double, n *(size_t)outputs)};
}

static double refit_loss(void *context, const double *projections, double *gradient) {
  const refit *l = context;
  const size_t n = (size_t)l->sample.rows.count, outputs = (size_t)l->sample.outputs;
  const size_t length = outputs * (size_t)l->size;
  memset(l->work, 0, n * outputs * sizeof *l->work);
  if (l->data->offset)
    sr_rescale_rows(l->data->offset, l->sample.rows.index, (int)n, 0, 1, l->work);
  for (size_t s = 0; s < length; s++)
    sr_axpy(projections[s], l->x + n * (s / outputs), l->work + n * (s % outputs), n);
  const sr_family *family = l->data->family;
  const sr_scores scores = {l->work, n, (int)n, (int)outputs};
  double loss = family->loss(family, scores, l->y, l->sample.w, NULL) / l->null.dispersion;
  for (size_t s = 0; s < length; s++) {
    const double prior_slope = s < outputs ? 0 : PRIOR * l->unit * l->unit * projections[s];
    loss += 0.5 * prior_slope * projections[s];
    gradient[s] =
        (sr_dot(l->x + n * (s / outputs), l->work + n * (s % outputs), n) / l->null.dispersion +
         prior_slope) /
        n;
  }
  return loss / (double)n;
}

void sr_mars_refit(sr_task *task, const sr_basis *basis, sr_matrix whitened, const double *sizes,
                   sr_random *random, double *coefficients) {
  const int outputs = task->data->outputs;
  refit l = refit_of(task, basis, whitened, random);
  /* Each fit starts from the one before it. A response's units may put its scores anywhere. */
  const sr_matrix projections = sr_matrix_zeros(task->worker, outputs, whitened.columns);
  if (task->data->family->has_dispersion) *projections.values = *l.null.score / l.unit;
  for (int k = 0; k < task->model.candidates; k++) {
    const int size = (int)fmin(sizes[k], whitened.columns);
    if (size != l.size) {
      l.size = size;
      sr_minimise(task->worker,
                  &(sr_objective){refit_loss, &l, (size_t)outputs * (size_t)size, 40, 1e-5},
                  projections.values);
    }
    coefficients =
        sr_mars_add_size(whitened, sr_part(projections, 0, 0, outputs, size), l.unit, coefficients);
  }
}
