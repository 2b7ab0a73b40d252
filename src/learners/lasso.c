/* The lasso and the elastic net, in any family, along a path of penalties.
 *
 * Source: Tibshirani (1996), Regression shrinkage and selection via the lasso; Zou and Hastie
 * (2005). */
#include <float.h>
#include <limits.h>
#include <string.h>

#include "learners/linear_fit.h"

/* A penalty far below the last one is reached by stages, down to where they no longer differ. */
static const double LARGEST_FALL = 0.5, LAST_STAGE = 1e-6;
enum { STAGE = -1 }; /* in place of a candidate */

static const double LEAST_ALPHA = 1e-3; /* for the start of the path, which ridge does not have */
static const double CROSS_TOLERANCE = 1e-14, DESCENT_TOLERANCE = 1e-8;

/* Least squares on all the cross-products, or else descent on a working set. */
typedef struct {
  sr_linear_fit *fit;
  double alpha, response_sd, steepest;
  sr_descent *descent;
  sr_elastic elastic;
  double *slopes, *covariance;
  sr_coefficients all;
} solver;

static solver new_solver(sr_linear_fit *fit) {
  sr_worker *worker = fit->task->worker;
  const sr_data *data = fit->task->data;
  const int width = fit->design.width;
  solver s = {.fit = fit,
              .alpha = sr_setting_real(fit->task, "alpha", 0, 1),
              .response_sd = 1,
              .all = sr_linear_zeros(fit->task, width)};
  if (data->family->is_quadratic) {
    const sr_column_summary y = fit->summary.column[data->predictors.columns];
    s.response_sd = hypot(sqrt(y.squares / y.present), fit->centred ? 0 : y.mean);
  }
  if (!sr_is_least_squares(fit->task) || !sr_linear_is_narrow(fit)) {
    s.descent = sr_descent_new(worker, sr_linear_regressors(fit), true);
    s.steepest = sr_descent_steepest(s.descent);
    return s;
  }
  const sr_normal normal = sr_linear_normal(fit, true);
  s.elastic = sr_elastic_new(worker, normal.cross);
  s.slopes = SR_ZEROS(worker, double, width);
  s.covariance = normal.xty.values;
  for (int j = 0; j < width; j++)
    s.steepest = fmax(s.steepest, fabs(s.covariance[j]));
  return s;
}

/* Dividing the ridge part by the response's spread puts both parts in the same units. */
static sr_penalty penalty_at(const solver *s, double lambda) {
  if (!s->fit->task->data->family->is_quadratic && lambda == 0)
    return (sr_penalty){0,
                        SR_LEAST_PENALTY * sr_descent_loss_unit(s->descent) / s->fit->summary.rows};
  return (sr_penalty){lambda * s->alpha, fmin(lambda * (1 - s->alpha) / s->response_sd, 1e290)};
}

static void solve(solver *s, double lambda, int candidate) {
  const sr_task *task = s->fit->task;
  const sr_penalty penalty = penalty_at(s, lambda);
  const int width = s->fit->design.width;
  if (!s->descent) {
    sr_elastic_solve(task->worker, &s->elastic, penalty,
                     CROSS_TOLERANCE * s->response_sd * s->response_sd, s->slopes, s->covariance);
    if (candidate != STAGE)
      memcpy(sr_at(s->all.slopes, 0, candidate), s->slopes, sizeof(double) * (size_t)width);
    return;
  }
  if (penalty.l1 == 0) sr_descent_admit(s->descent, (sr_columns){NULL, width});
  sr_descent_solve(s->descent, penalty, DESCENT_TOLERANCE);
  if (candidate != STAGE) sr_descent_read(s->descent, sr_linear_candidate(task, s->all, candidate));
}

static const double *lambdas(const solver *s, double largest) {
  const sr_task *task = s->fit->task;
  const double *given = sr_setting_path(task, "lambda", 0, DBL_MAX);
  if (!sr_setting_int(task, "relative", 0, 1)) return given;
  double *lambda = SR_NEW(task->worker, double, task->model.candidates);
  for (int k = 0; k < task->model.candidates; k++)
    lambda[k] = largest * given[k];
  return lambda;
}

static void fit_lasso(sr_task *task) {
  sr_linear_fit fit = sr_linear_begin(task, INT_MAX);
  if (!sr_setting_int(task, "standardize", 0, 1)) fit.scale = sr_linear_unit_scale(&fit);
  solver s = new_solver(&fit);
  const double largest = s.steepest / fmax(s.alpha, LEAST_ALPHA), *lambda = lambdas(&s, largest);
  const int *order = sr_linear_order(task, lambda, true);
  double last = largest;
  for (int k = 0; k < task->model.candidates && s.response_sd > 0; k++) {
    const double wanted = lambda[order[k]];
    while ((last *= LARGEST_FALL) > fmax(wanted, LAST_STAGE * largest))
      solve(&s, last, STAGE);
    solve(&s, wanted, order[k]);
    last = fmin(wanted, largest);
    sr_poll(task->worker);
  }
  sr_linear_store(&fit, s.all);
}

const sr_learner sr_learner_lasso = {.name = "lasso", .fit = fit_lasso, SR_LINEAR_LEARNER};
