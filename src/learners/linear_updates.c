#include "learners/linear_updates.h"

#include "core/predict.h"
#include "linear/leverage.h"

enum { LEVERAGE_WIDTH = 640 }; /* their eigenvectors cannot be interrupted */

static const double ANCHOR_CELLS = 1 << 25; /* in the Hessians of all candidates */

/* Taking out a row with most of the weight, or of a feature's variance, would lose digits. */
static const double MOST_WEIGHT = 0.5, MOST_STRETCH = 2;

static const double WILD_RESPONSE = 1e4; /* times the spread of the others */

/* A row's value is its response less its residual, which keeps no digits of a wild response. */
static bool has_wild_response(const sr_regressors *x) {
  const double *y = x->response.values;
  int wildest = 0;
  for (int i = 0; i < x->rows; i++)
    if (fabs(y[i]) > fabs(y[wildest])) wildest = i;
  const double other = y[wildest == 0];
  double spread = 0;
  for (int i = 0; i < x->rows; i++)
    if (i != wildest && fabs(y[i] - other) > spread) spread = fabs(y[i] - other);
  return fabs(y[wildest] - other) > WILD_RESPONSE * spread;
}

bool sr_linear_by_leverages(sr_linear_fit *fit, const sr_normal *normal, sr_choice features,
                            const double *penalty, sr_output held_out) {
  const sr_data *data = fit->task->data;
  if (features.count > LEVERAGE_WIDTH) return false;
  sr_normal with_rows = *normal;
  if (!with_rows.x) with_rows.x = sr_linear_regressors(fit);
  if (has_wild_response(with_rows.x)) return false;
  const sr_matrix out = {held_out.values, data->predictors.rows, fit->task->model.candidates,
                         (int)held_out.stride};
  if (!sr_held_out_residuals(fit->task->worker, &with_rows, features, penalty, out)) return false;
  for (int k = 0; k < out.columns; k++)
    for (int i = 0; i < out.rows; i++)
      *sr_at(out, i, k) = data->y[i] - *sr_at(out, i, k);
  return true;
}

/* The state of the tasks. The fit on all rows leaves the anchors, and each fold reads them. */
typedef struct {
  sr_linear_fit whole;
  const sr_anchor **anchor; /* per candidate; NULL where there is none */
  double cells;
  bool is_compared;
  const sr_departure *departure; /* of the fold being fitted; NULL if it is too unlike the whole */
} anchorage;

static const sr_departure *departure_of(const sr_linear_fit *fold, const sr_linear_fit *whole) {
  const sr_task *task = fold->task;
  const int width = whole->design.width, row = task->split;
  if (whole->x->weight[row] > MOST_WEIGHT) return NULL;
  int *own = SR_NEW(task->worker, int, width);
  double *stretch = SR_NEW(task->worker, double, width);
  double *shift = SR_NEW(task->worker, double, width);
  for (int j = 0, at = 0; j < width; j++) {
    const bool is_kept =
        sr_design_seek(&fold->design, &at, whole->design.column[j], whole->design.level[j]);
    own[j] = is_kept ? at : -1;
    if (!is_kept) continue;
    if (whole->design.sd[j] > MOST_STRETCH * fold->design.sd[at]) return NULL;
    stretch[j] = whole->scale[j] / fold->scale[at];
    shift[j] = (whole->x->origin[j] - fold->x->origin[at]) / fold->scale[at];
  }
  const double response_shift = whole->x->origin[width] - fold->x->origin[fold->design.width];
  sr_departure *departure = SR_NEW(task->worker, sr_departure, 1);
  *departure =
      (sr_departure){row, own, stretch, shift, task->data->classification ? 0 : response_shift};
  return departure;
}

static bool is_whole(const sr_task *task) {
  return task->split == task->splits->count;
}

bool sr_linear_is_anchored(sr_linear_fit *fit, int candidate) {
  anchorage *a = fit->task->state;
  if (!a || !fit->x || is_whole(fit->task) || !a->anchor[candidate]) return false;
  if (!a->is_compared) a->departure = departure_of(fit, &a->whole);
  a->is_compared = true;
  return a->departure;
}

void sr_linear_descend(sr_linear_fit *fit, sr_descent *descent, int candidate, sr_penalty penalty,
                       double tolerance, sr_coefficients all) {
  anchorage *a = fit->task->state;
  if (a && !is_whole(fit->task) && a->anchor[candidate])
    sr_descent_update(descent, a->anchor[candidate],
                      sr_linear_is_anchored(fit, candidate) ? a->departure : NULL, penalty);
  else
    sr_descent_solve(descent, penalty, tolerance);
  sr_descent_read(descent, sr_linear_candidate(fit->task, all, candidate));
  if (!a || !is_whole(fit->task) || a->cells > ANCHOR_CELLS) return;
  const sr_anchor *anchor = a->anchor[candidate] = sr_descent_anchor(descent, penalty);
  if (anchor) a->cells += (double)anchor->hessian.rows * anchor->hessian.columns;
  a->whole = *fit;
}

static sr_task task_like(const sr_task *refit, int split, anchorage *a) {
  sr_task task = *refit;
  task.split = split;
  task.kept = &task.worker->kept;
  task.state = a;
  task.train = (sr_rows){NULL, 0};
  return task;
}

bool sr_linear_by_anchors(sr_task *task, void (*fit)(sr_task *), sr_output held_out) {
  sr_worker *worker = task->worker;
  const int candidates = task->model.candidates;
  anchorage a = {.anchor = SR_ZEROS(worker, const sr_anchor *, candidates)};
  sr_task whole = task_like(task, task->split, &a);
  fit(&whole);
  if (a.cells == 0) return false;
  const int *wanted = sr_sequence(worker, candidates);
  const sr_mark scratch = sr_arena_mark(&worker->scratch), kept = sr_arena_mark(&worker->kept);
  for (int row = 0; row < task->splits->count; row++) {
    sr_task fold = task_like(task, row, &a);
    fold.test = task->splits->split[row].test;
    a.is_compared = false;
    fit(&fold);
    sr_linear_predict(&(sr_request){worker,
                                    &fold.model,
                                    &task->data->predictors,
                                    fold.test,
                                    wanted,
                                    candidates,
                                    {held_out.values + row, held_out.stride}});
    sr_arena_release(&worker->scratch, scratch);
    sr_arena_release(&worker->kept, kept);
  }
  return true;
}
