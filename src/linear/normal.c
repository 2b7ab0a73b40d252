#include "linear/normal.h"

#include "linalg/vector.h"

static sr_normal new_normal(sr_worker *worker, int width, int responses, int rows, bool centred) {
  return (sr_normal){.width = width,
                     .responses = responses,
                     .most_rank = rows - centred < width ? rows - centred : width,
                     .variance = SR_NEW(worker, double, width)};
}

/* `all` holds the products of the features and the responses. */
static void view_products(sr_normal *normal, sr_matrix all) {
  const int width = normal->width;
  normal->cross = sr_part(all, 0, 0, width, width);
  normal->xty = sr_part(all, 0, width, width, normal->responses);
  normal->response_variance = *sr_at(all, width, width);
  for (int j = 0; j < width; j++)
    normal->variance[j] = *sr_at(all, j, j);
}

/* Some features' products with `values`, which are overwritten. */
static void products_with(sr_worker *worker, const sr_regressors *x, sr_columns features,
                          double *values, double *out) {
  const double mean = x->centred ? sr_dot(values, x->weight, (size_t)x->rows) : 0;
  for (int i = 0; i < x->rows; i++)
    values[i] = (values[i] - mean) * x->weight[i];
  sr_regressors_dot(worker, x, features, sr_view(values, x->rows, 1), out);
}

sr_normal sr_normal_of_regressors(sr_worker *worker, const sr_regressors *x, bool with_cross) {
  sr_normal normal = new_normal(worker, x->width, x->responses, x->rows, x->centred);
  const int size = x->width + x->responses;
  normal.x = x;
  if (with_cross) {
    const sr_matrix all = sr_matrix_new(worker, size, size);
    sr_regressors_cross(worker, x, (sr_columns){NULL, size}, x->weight, all,
                        SR_NEW(worker, double, size));
    view_products(&normal, all);
    return normal;
  }
  for (int j = 0; j < x->width; j++) {
    const sr_regressor *own = x->column + j;
    const double mean = x->centred ? sr_regressor_dot(own, x->weight) : 0;
    normal.variance[j] = sr_regressor_squares(own, x->weight) - mean * mean;
    if (j % 64 == 0) sr_poll(worker);
  }
  normal.response_variance = sr_regressor_squares(x->column + x->width, x->weight);
  normal.xty = sr_matrix_new(worker, x->width, x->responses);
  const sr_matrix response = sr_matrix_copy(worker, x->response);
  for (int o = 0; o < x->responses; o++)
    products_with(worker, x, (sr_columns){NULL, x->width}, sr_at(response, 0, o),
                  sr_at(normal.xty, 0, o));
  return normal;
}

sr_normal sr_normal_of_moments(sr_worker *worker, const sr_data *data, sr_moments *moments,
                               const double *scale, bool centred) {
  const int width = moments->design.width, size = moments->cross.rows;
  const sr_column_summary *response = moments->summary.column + data->predictors.columns;
  double *inverse = SR_NEW(worker, double, size), *mean = SR_NEW(worker, double, size);
  for (int j = 0; j < size; j++) {
    inverse[j] = j < width ? 1 / scale[j] : 1;
    mean[j] = centred ? 0 : j < width ? moments->design.mean[j] : response[j - width].mean;
  }
  for (int k = 0; k < size; k++) {
    double *column = sr_at(moments->cross, 0, k);
    for (int j = 0; j < size; j++)
      column[j] = (column[j] + mean[j] * mean[k]) * (inverse[j] * inverse[k]);
  }
  sr_normal normal = new_normal(worker, width, data->outputs, moments->summary.rows, centred);
  view_products(&normal, moments->cross);
  return normal;
}

void sr_normal_times(sr_worker *worker, const sr_normal *normal, const double *slopes,
                     double *out) {
  if (normal->cross.values) {
    sr_symv(1, normal->cross, slopes, 0, out);
    return;
  }
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const sr_matrix scores = sr_matrix_zeros(worker, normal->x->rows, 1);
  sr_regressors_times(worker, normal->x, (sr_columns){NULL, normal->width}, slopes, scores);
  products_with(worker, normal->x, (sr_columns){NULL, normal->width}, scores.values, out);
  sr_arena_release(&worker->scratch, mark);
}

void sr_normal_column(sr_worker *worker, const sr_normal *normal, int j, sr_columns rows,
                      double *out) {
  if (normal->cross.values) {
    for (int i = 0; i < rows.count; i++)
      out[i] = *sr_at(normal->cross, sr_chosen(rows, i), j);
    return;
  }
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const sr_matrix values = sr_matrix_zeros(worker, normal->x->rows, 1);
  sr_regressors_times(worker, normal->x, (sr_columns){&j, 1}, &(double){1}, values);
  products_with(worker, normal->x, rows, values.values, out);
  sr_arena_release(&worker->scratch, mark);
}
