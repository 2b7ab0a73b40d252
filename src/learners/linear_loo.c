#include "learners/linear_loo.h"

#include "linear/leverage.h"

enum { LEVERAGE_WIDTH = 640 }; /* their eigenvectors cannot be interrupted */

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

bool sr_linear_by_leverages(sr_linear_fit *fit, const sr_normal *normal, sr_columns features,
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
