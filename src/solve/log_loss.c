#include "solve/log_loss.h"

#include <math.h>
#include <string.h>

#include "core/simd.h"
#include "linalg/blas.h"
#include "linalg/softmax.h"
#include "linalg/vector.h"
#include "solve/logits.h"
#include "solve/quadratic.h"
#include "solve/working_set.h"

static const double tolerance = 1e-9, loss_noise = 1e-13;

enum {
  FIRST_COLUMNS = 8,
  MOST_STEPS = 100,
  MOST_HALVINGS = 40,
  CACHED_CELLS = 1 << 21, /* up to here every column's logits are kept, not just the chosen */
  PIECE = 2048
};

typedef struct {
  sr_worker *worker;
  const sr_classes *problem;
  size_t cells;
  sr_working_set set;
  double **logits;          /* per column, or NULL */
  double *x, *slope;        /* per column; the slope is downhill */
  double *sum, *derivative; /* per cell, at x: the added logits, and the loss's slope in them */
  double *probability;      /* per cell, for the Hessian */
  double objective;
} solver;

static const double *logits_of(solver *s, int column) {
  if (s->logits[column]) return s->logits[column];
  const sr_classes *problem = s->problem;
  double *logits = s->logits[column] = SR_NEW(s->worker, double, s->cells);
  sr_poll(s->worker);
  if (column < problem->candidates) {
    sr_to_logits(problem->z + s->cells * (size_t)column, s->cells, problem->outputs, problem->least,
                 logits);
  } else {
    const size_t rows = (size_t)problem->rows, output = (size_t)(column - problem->candidates);
    memset(logits, 0, s->cells * sizeof(double));
    for (size_t i = 0; i < rows; i++)
      logits[i + rows * output] = 1;
  }
  return logits;
}

static double surplus(const solver *s) {
  double sum = -1;
  for (int j = 0; j < s->problem->candidates; j++)
    sum += s->x[j];
  return sum;
}

static double penalty(const solver *s) {
  const sr_classes *problem = s->problem;
  const double square = sr_dot(s->x, s->x, (size_t)problem->candidates), over = surplus(s);
  return (problem->ridge * square + problem->sum_penalty * over * over) / 2;
}

static void evaluate(solver *s) {
  const sr_classes *problem = s->problem;
  const size_t n = (size_t)problem->rows;
  s->objective = penalty(s);
  for (size_t first = 0; first < n; first += SR_LOGIT_ROWS) {
    sr_poll(s->worker);
    const size_t rows = n - first < SR_LOGIT_ROWS ? n - first : SR_LOGIT_ROWS;
    for (size_t at = first; at < s->cells; at += n) {
      memset(s->sum + at, 0, rows * sizeof(double));
      for (int k = 0; k < s->set.count; k++) {
        const int j = s->set.chosen[k];
        if (s->x[j] != 0) sr_axpy(s->x[j], s->logits[j] + at, s->sum + at, rows);
      }
      memcpy(s->derivative + at, s->sum + at, rows * sizeof(double));
    }
    s->objective += sr_softmax_loss(s->derivative + first, problem->y + first,
                                    problem->weights + first, n, (int)rows, problem->outputs);
  }
}

static double loss_derivative(solver *s, int column) {
  const sr_classes *problem = s->problem;
  sr_poll(s->worker);
  if (s->set.is_chosen[column] || s->cells * (size_t)problem->candidates <= CACHED_CELLS)
    return sr_dot(logits_of(s, column), s->derivative, s->cells);
  double product = 0, logits[PIECE];
  for (size_t at = 0; at < s->cells; at += PIECE) {
    const size_t count = s->cells - at < PIECE ? s->cells - at : PIECE;
    sr_to_logits(problem->z + s->cells * (size_t)column + at, count, problem->outputs,
                 problem->least, logits);
    product += sr_dot(logits, s->derivative + at, count);
  }
  return product;
}

static bool can_move(const solver *s, int column) {
  return s->problem->any_sign || s->x[column] > 0 || s->slope[column] > 0;
}

/* Finds the slopes of the chosen columns, or of the others, and returns their worst violation. */
static double find_slopes(solver *s, bool chosen) {
  const sr_classes *problem = s->problem;
  const double sum_slope = problem->sum_penalty * surplus(s);
  double violation = 0;
  for (int j = 0; j < s->set.columns; j++) {
    if (s->set.is_chosen[j] != chosen) continue;
    s->slope[j] = -loss_derivative(s, j);
    if (j < problem->candidates) s->slope[j] -= problem->ridge * s->x[j] + sum_slope;
    if (!isfinite(s->slope[j])) sr_fail(s->worker, "A probability is not finite.");
    if (can_move(s, j)) violation = fmax(violation, fabs(s->slope[j]));
  }
  return violation;
}

/* A column's logits less their mean under the row's probabilities, times `roots`. With one output
 * the roots hold the whole variance instead. */
SR_KERNEL_FMA(fill_deviations,
              (const solver *s, const double *logits, size_t first, size_t rows,
               const double *roots, double *out),
              (s, logits, first, rows, roots, out)) {
  const size_t n = (size_t)s->problem->rows;
  double mean[SR_LOGIT_ROWS];
  memset(mean, 0, rows * sizeof(double));
  for (size_t at = first; s->problem->outputs > 1 && at < s->cells; at += n) {
    const double *probability = s->probability + at;
    SR_SIMD()
    for (size_t i = 0; i < rows; i++)
      mean[i] += probability[i] * logits[at + i];
  }
  for (size_t at = first; at < s->cells; at += n, roots += rows, out += rows) {
    SR_SIMD()
    for (size_t i = 0; i < rows; i++)
      out[i] = (logits[at + i] - mean[i]) * roots[i];
  }
}

static sr_matrix hessian_of(const solver *s, const int *columns, int count) {
  const sr_classes *problem = s->problem;
  const size_t n = (size_t)problem->rows, outputs = (size_t)problem->outputs;
  const size_t fitting = PIECE / outputs > 0 ? PIECE / outputs : 1;
  const size_t height = fitting < SR_LOGIT_ROWS ? fitting : SR_LOGIT_ROWS;
  const sr_matrix hessian = sr_matrix_new(s->worker, count, count);
  double *roots = SR_NEW(s->worker, double, height *outputs);
  double *values = SR_NEW(s->worker, double, height *outputs *(size_t)count);
  for (size_t first = 0; first < n; first += height) {
    const size_t rows = n - first < height ? n - first : height;
    for (size_t at = first; at < s->cells; at += n)
      memcpy(s->probability + at, s->sum + at, rows * sizeof(double));
    sr_softmax(s->probability + first, n, (int)rows, problem->outputs);
    for (size_t output = 0; output < outputs; output++) {
      const double *p = s->probability + first + n * output;
      for (size_t i = 0; i < rows; i++)
        roots[i + rows * output] =
            sqrt(problem->weights[first + i] * p[i] * (outputs > 1 ? 1 : 1 - p[i]));
    }
    const sr_matrix block = sr_view(values, (int)(rows * outputs), count);
    for (int k = 0; k < count; k++)
      fill_deviations(s, s->logits[columns[k]], first, rows, roots, sr_at(block, 0, k));
    sr_syrk(s->worker, 1, block, SR_TRANSPOSED, first > 0, hessian);
  }
  for (int k = 0; k < count; k++) {
    for (int i = k; i < count; i++) {
      if (columns[i] < problem->candidates && columns[k] < problem->candidates)
        *sr_at(hessian, i, k) += problem->sum_penalty + (i == k ? problem->ridge : 0);
    }
  }
  sr_mirror(hessian);
  return hessian;
}

/* The move from `start` to the minimum of the quadratic approximation. */
static double *newton_move(const solver *s, const int *columns, int count, const double *start) {
  const sr_matrix hessian = hessian_of(s, columns, count);
  double *cross = SR_NEW(s->worker, double, count), *move = SR_NEW(s->worker, double, count);
  for (int k = 0; k < count; k++)
    cross[k] = s->slope[columns[k]];
  const sr_quadratic model = {count, (size_t)count, hessian.values, cross, 1, NULL};
  if (s->problem->any_sign) {
    sr_quadratic_solve_free(s->worker, &model, move);
    return move;
  }
  sr_gemv(1, hessian, SR_PLAIN, start, 1, cross);
  memcpy(move, start, (size_t)count * sizeof(double));
  sr_quadratic_solve(s->worker, &model, move);
  for (int k = 0; k < count; k++)
    move[k] -= start[k];
  return move;
}

/* Returns whether it lowered the objective. */
static bool take_step(solver *s) {
  const sr_mark mark = sr_arena_mark(&s->worker->scratch);
  int *columns = SR_NEW(s->worker, int, s->set.count), count = 0;
  double *start = SR_NEW(s->worker, double, s->set.count);
  for (int k = 0; k < s->set.count; k++) {
    if (!can_move(s, s->set.chosen[k])) continue;
    columns[count] = s->set.chosen[k];
    start[count++] = s->x[s->set.chosen[k]];
  }
  const double *move = newton_move(s, columns, count, start), before = s->objective;
  double gain = 0;
  for (int k = 0; k < count; k++)
    gain += move[k] * s->slope[columns[k]];
  bool lowered = false;
  for (int halvings = 0; gain > 0 && !lowered && halvings <= MOST_HALVINGS; halvings++) {
    const double length = halvings < MOST_HALVINGS ? ldexp(1, -halvings) : 0;
    for (int k = 0; k < count; k++)
      s->x[columns[k]] = start[k] + length * move[k];
    evaluate(s);
    lowered = length > 0 && s->objective <= before - 1e-4 * length * gain + loss_noise;
  }
  sr_arena_release(&s->worker->scratch, mark);
  return lowered;
}

/* Newton steps on the chosen columns. Returns the violation that is left. */
static double descend(solver *s, double enough) {
  double violation = find_slopes(s, true);
  for (int step = 0; step < MOST_STEPS && violation > enough && take_step(s); step++)
    violation = find_slopes(s, true);
  return violation;
}

static int columns_to_add(const solver *s) {
  int used = 0;
  for (int k = 0; k < s->set.count; k++)
    used += s->x[s->set.chosen[k]] > 0;
  return used > FIRST_COLUMNS ? used : FIRST_COLUMNS;
}

/* While columns are still joining, the chosen ones need only a rough solution. */
static double descend_on_working_sets(solver *s) {
  double inside = 0;
  for (bool rough = false;;) {
    const double outside = find_slopes(s, false);
    if (outside <= tolerance && !rough) return fmax(inside, outside);
    sr_working_set_grow(s->worker, &s->set, s->slope, columns_to_add(s));
    const double enough = fmax(tolerance, 0.02 * outside);
    inside = descend(s, enough);
    rough = enough > tolerance && inside > tolerance;
  }
}

double sr_minimise_log_loss(sr_worker *worker, const sr_classes *problem, double *x) {
  const int columns = problem->candidates + (problem->any_sign ? problem->outputs : 0);
  const size_t cells = (size_t)problem->rows * (size_t)problem->outputs;
  solver s = {.worker = worker,
              .problem = problem,
              .cells = cells,
              .set = sr_working_set_new(worker, columns),
              .logits = SR_ZEROS(worker, double *, columns),
              .x = x,
              .slope = SR_NEW(worker, double, columns),
              .sum = SR_NEW(worker, double, cells),
              .probability = SR_NEW(worker, double, cells),
              .derivative = SR_NEW(worker, double, cells)};
  for (int j = 0; j < columns; j++)
    x[j] = 0;
  evaluate(&s);
  if (!problem->any_sign) return descend_on_working_sets(&s);
  for (int j = 0; j < columns; j++)
    sr_working_set_add(&s.set, j);
  return descend(&s, tolerance);
}
