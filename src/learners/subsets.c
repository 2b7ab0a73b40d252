/* Regression on nested subsets of the features, or on all of them. In every family the subsets are
 * chosen by least squares.
 *
 * Source: Breiman (1996), Stacked regressions; Miller (2002), Subset Selection in Regression. */
#include <limits.h>

#include "learners/linear_loo.h"
#include "linear/stepwise.h"

enum { MAX_LEVELS = 1024 };

typedef enum { AUTOMATIC, BACKWARD, FORWARD, IN_ORDER } direction;

/* Separable classes have no finite best fit. This penalty, in rows, gives them one. */
static const double SEPARATION_PENALTY = 1e-6;

/* So small a penalty leaves the objective nearly flat, and a looser fit far from the optimum. */
static const double TOLERANCE = 1e-13;

/* As in lm(), the intercept stands for a category's first level, or else for its pooled ones. */
static sr_columns contrasts(const sr_linear_fit *fit) {
  const sr_design *design = &fit->design;
  sr_worker *worker = fit->task->worker;
  bool *has_baseline = SR_ZEROS(worker, bool, fit->task->data->predictors.columns);
  for (int i = 0; i < design->pooled_count; i++)
    has_baseline[design->pooled[2 * (size_t)i]] = true;
  int *allowed = SR_NEW(worker, int, design->width), count = 0;
  for (int j = 0; j < design->width; j++) {
    if (fit->centred && design->level[j] > 0 && !has_baseline[design->column[j]])
      has_baseline[design->column[j]] = true;
    else
      allowed[count++] = j;
  }
  return (sr_columns){allowed, count};
}

/* The refit searches as the last fold did, since the weights were learned for that search. */
static int rows_for_direction(const sr_linear_fit *fit) {
  const sr_splits *splits = fit->task->splits;
  if (fit->task->split < splits->count || splits->count == 0) return fit->summary.rows;
  const sr_split *last = splits->split + splits->count - 1;
  return last->train.index ? last->train.count : splits->pool.count - last->test.count;
}

static sr_nested find_subsets(sr_linear_fit *fit, direction way, int most, sr_normal *normal) {
  sr_worker *worker = fit->task->worker;
  const sr_columns allowed = contrasts(fit);
  const bool is_tall = allowed.count + fit->centred < rows_for_direction(fit);
  if (way == AUTOMATIC) way = is_tall ? BACKWARD : FORWARD;
  const bool is_mostly_stored = fit->summary.cells > 0.1 * fit->summary.rows * allowed.count;
  *normal = sr_linear_normal(fit, sr_linear_is_narrow(fit) ||
                                      (way != FORWARD && is_tall && is_mostly_stored));
  if (way == IN_ORDER) return sr_nest_in_order(worker, normal, allowed);
  return (way == FORWARD ? sr_nest_forward : sr_nest_backward)(worker, normal, allowed, most);
}

static void solve_least_squares(const sr_task *task, const sr_nested *nested, const double *sizes,
                                sr_matrix out) {
  const sr_matrix slopes = sr_nested_slopes(task->worker, nested, sizes, out.columns);
  for (int k = 0; k < out.columns; k++)
    for (int i = 0; i < nested->count; i++)
      *sr_at(out, nested->feature[i], k) = *sr_at(slopes, i, k);
}

static void solve_by_descent(sr_linear_fit *fit, const sr_nested *nested, const double *sizes,
                             sr_coefficients out) {
  const sr_task *task = fit->task;
  const int *order = sr_linear_order(task, sizes, false), count = task->model.candidates;
  sr_descent *descent = sr_descent_new(task->worker, sr_linear_regressors(fit), false);
  const sr_penalty penalty = {0, SEPARATION_PENALTY * sr_descent_loss_unit(descent) /
                                     fit->summary.rows};
  for (int k = 0; k < count; k++) {
    sr_descent_admit(descent,
                     (sr_columns){nested->feature, (int)fmin(sizes[order[k]], nested->count)});
    sr_descent_solve(descent, penalty, TOLERANCE);
    sr_descent_read(descent, sr_linear_candidate(task, out, order[k]));
  }
}

static void solve_and_store(sr_linear_fit *fit, const sr_nested *nested, const double *sizes) {
  const sr_coefficients out = sr_linear_zeros(fit->task, fit->design.width);
  if (!sr_is_least_squares(fit->task))
    solve_by_descent(fit, nested, sizes, out);
  else
    solve_least_squares(fit->task, nested, sizes, out.slopes);
  sr_linear_store(fit, out);
}

static void fit_subsets(sr_task *task) {
  const direction way = (direction)sr_setting_int(task, "direction", AUTOMATIC, FORWARD);
  const double *sizes = sr_setting_path(task, "sizes", 0, INT_MAX);
  double most = 0;
  for (int k = 0; k < task->model.candidates; k++)
    most = fmax(most, sizes[k]);
  sr_linear_fit fit = sr_linear_begin(task, MAX_LEVELS);
  sr_normal normal;
  const sr_nested nested = find_subsets(&fit, way, (int)most, &normal);
  solve_and_store(&fit, &nested, sizes);
}

/* Returns false, with nothing stored, if the model must fit the rows exactly and does not. */
static bool fit_in_order(sr_task *task, bool must_be_exact) {
  sr_linear_fit fit = sr_linear_begin(task, MAX_LEVELS);
  sr_normal normal;
  const sr_nested nested = find_subsets(&fit, IN_ORDER, INT_MAX, &normal);
  if (must_be_exact && nested.count + fit.centred < fit.summary.rows) return false;
  solve_and_store(&fit, &nested, &(double){INT_MAX});
  return true;
}

/* As many columns as rows usually fit those rows exactly, and then later ones cannot matter. */
static bool fit_leading_columns(sr_task *task) {
  sr_data data = *task->data;
  if (data.predictors.columns / 2 < task->splits->pool.count) return false;
  data.predictors.columns = task->splits->pool.count;
  sr_task leading = *task;
  leading.data = &data;
  leading.shared = NULL; /* its sums are of all the columns */
  if (!fit_in_order(&leading, true)) return false;
  task->model = leading.model;
  return true;
}

static void fit_full(sr_task *task) {
  if (task->model.candidates != 1) sr_fail(task->worker, "A linear model is one candidate.");
  if (!fit_leading_columns(task)) fit_in_order(task, false);
}

/* Leaving a row out moves the imputed means, but the intercept and the indicators absorb that. A
 * row that alone has a level has a leverage of one, and is refused by that. */
static bool leave_one_out_of_full(sr_task *task, sr_output held_out) {
  if (!sr_is_least_squares(task) || sr_linear_clips(task)) return false;
  sr_linear_fit fit = sr_linear_begin(task, MAX_LEVELS);
  if (fit.design.pooled_count > 0 || !sr_linear_is_narrow(&fit)) return false;
  sr_normal normal;
  const sr_nested nested = find_subsets(&fit, IN_ORDER, INT_MAX, &normal);
  for (int j = 0; !fit.centred && j < fit.design.width; j++)
    if (fit.design.level[j] == SR_FEATURE_MISSING) return false;
  return sr_linear_by_leverages(&fit, &normal, (sr_columns){nested.feature, nested.count},
                                &(double){0}, held_out);
}

const sr_learner sr_learner_subsets = {.name = "subsets", .fit = fit_subsets, SR_LINEAR_LEARNER};

const sr_learner sr_learner_linear = {
    .name = "linear", .fit = fit_full, .leave_one_out = leave_one_out_of_full, SR_LINEAR_LEARNER};
