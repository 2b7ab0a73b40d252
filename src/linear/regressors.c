#include "linear/regressors.h"

#include <string.h>

#include "core/simd.h"
#include "linalg/vector.h"

/* Rows of scores or residuals that stay in the cache while the columns pass. */
enum { TILE = 1024, STRIP = 32 };

/* ---- Building ---- */

typedef struct {
  sr_worker *worker;
  const sr_summary *summary;
  const sr_design *design;
  sr_rows rows;
  const double *scale;
  double *origin;
  sr_regressors *out;
  int dense_count;
  int *places; /* room for one column */
  double *values;
} builder;

/* True of an indicator set in over a quarter of the rows. It is also when centring saves digits. */
static bool is_dense(const sr_predictors *predictors, const sr_design *design, int j) {
  if (predictors->x && design->level[j] == SR_FEATURE_VALUE) return true;
  return 3 * design->mean[j] * design->mean[j] > design->sd[j] * design->sd[j];
}

static double inverse_scale(const builder *b, int j) {
  return b->scale ? 1 / b->scale[j] : 1;
}

static double *new_dense(builder *b, int j) {
  double *values = sr_at(b->out->dense, 0, b->dense_count++);
  b->origin[j] = b->out->centred ? b->design->mean[j] : 0;
  b->out->column[j] = (sr_regressor){values, NULL, b->rows.count};
  return values;
}

static void add_value(builder *b, int j, const double *x) {
  double *out = new_dense(b, j);
  const double origin = b->origin[j], inverse = inverse_scale(b, j);
  const double imputed = (b->design->mean[j] - origin) * inverse;
  sr_rescale_rows(x, b->rows.index, b->rows.count, origin, inverse, out);
  if (b->summary->column[b->design->column[j]].missing == 0) return;
  for (int i = 0; i < b->rows.count; i++) {
    const double choices[2] = {out[i], imputed}; /* a branch would often be mispredicted */
    out[i] = choices[isnan(out[i]) != 0];
  }
}

/* A feature that is zero but at `places`; NULL `values` stand for ones. */
static void add_listed(builder *b, const sr_predictors *predictors, int j, const int *places,
                       const double *values, int count) {
  const double inverse = inverse_scale(b, j);
  if (is_dense(predictors, b->design, j)) {
    double *out = new_dense(b, j);
    for (int i = 0; i < b->rows.count; i++)
      out[i] = -b->origin[j] * inverse;
    for (int i = 0; i < count; i++)
      out[places[i]] = ((values ? values[i] : 1) - b->origin[j]) * inverse;
    return;
  }
  double *out = SR_NEW(b->worker, double, count);
  int *row = SR_NEW(b->worker, int, count + 1);
  for (int i = 0; i < count; i++) {
    out[i] = (values ? values[i] : 1) * inverse;
    row[i] = places[i];
  }
  b->out->column[j] = (sr_regressor){out, row, count};
}

static void add_missing(builder *b, const sr_predictors *predictors, int j, const double *x) {
  int count = 0;
  for (int i = 0; i < b->rows.count; i++) {
    b->places[count] = i;
    count += isnan(x[b->rows.index[i]]) != 0;
  }
  add_listed(b, predictors, j, b->places, NULL, count);
}

/* Sorts the rows by their indicator, with those that have none first. */
static void add_category(builder *b, const sr_predictors *predictors, int first, int end) {
  const int column = b->design->column[first], levels = predictors->levels[column];
  const double *x = sr_column(predictors, column);
  int *slot = sr_design_lookup(b->worker, b->design, first, levels);
  for (int code = 0; code <= levels; code++)
    slot[code] = slot[code] < 0 ? 0 : slot[code] - first + 1;
  int *next = SR_ZEROS(b->worker, int, end - first + 2);
  for (int i = 0; i < b->rows.count; i++)
    next[slot[sr_code(x[b->rows.index[i]])] + 1]++;
  for (int k = 0; k <= end - first; k++)
    next[k + 1] += next[k];
  for (int i = 0; i < b->rows.count; i++)
    b->places[next[slot[sr_code(x[b->rows.index[i]])]]++] = i;
  for (int k = 0; k < end - first; k++)
    add_listed(b, predictors, first + k, b->places + next[k], NULL, next[k + 1] - next[k]);
}

static void add_features(builder *b, const sr_predictors *predictors) {
  const sr_design *design = b->design;
  sr_sparse_reader reader = {0};
  if (!predictors->x) reader = sr_sparse_reader_new(b->worker, predictors, b->rows);
  for (int j = 0, end = 0; j < design->width; j = end) {
    const int column = design->column[j];
    end = predictors->levels[column] > 0 ? sr_design_column_end(design, j) : j + 1;
    if (!predictors->x)
      add_listed(b, predictors, j, b->places, b->values,
                 sr_sparse_read(&reader, column, b->places, b->values));
    else if (predictors->levels[column] > 0)
      add_category(b, predictors, j, end);
    else if (design->level[j] == SR_FEATURE_VALUE)
      add_value(b, j, sr_column(predictors, column));
    else
      add_missing(b, predictors, j, sr_column(predictors, column));
    if (b->rows.count > 256) sr_poll(b->worker);
  }
}

sr_regressors sr_regressors_new(sr_worker *worker, const sr_data *data, sr_rows rows,
                                const sr_summary *summary, const sr_design *design,
                                const double *scale, bool centred) {
  const int width = design->width, outputs = data->outputs;
  int dense_count = 0;
  for (int j = 0; j < width; j++)
    dense_count += is_dense(&data->predictors, design, j);
  double *origin = SR_ZEROS(worker, double, width + outputs);
  double *weight = SR_NEW(worker, double, rows.count);
  const double inverse_total = 1 / summary->weight;
  for (int i = 0; i < rows.count; i++)
    weight[i] = sr_weight(data, rows.index[i]) * inverse_total;
  sr_regressors out = {.rows = rows.count,
                       .width = width,
                       .outputs = outputs,
                       .centred = centred,
                       .column = SR_NEW(worker, sr_regressor, width + outputs),
                       .origin = origin,
                       .weight = weight,
                       .dense = sr_matrix_new(worker, rows.count, dense_count),
                       .response = sr_matrix_new(worker, rows.count, outputs)};
  builder b = {worker, summary,
               design,
               rows,
               scale,
               origin,
               &out,
               0,
               SR_NEW(worker, int, rows.count),
               SR_NEW(worker, double, data->predictors.x ? 0 : rows.count)};
  add_features(&b, &data->predictors);
  for (int o = 0; o < outputs; o++) {
    const double *y = sr_response(data, o);
    double *values = sr_at(out.response, 0, o);
    if (centred) origin[width + o] = summary->column[data->predictors.columns + o].mean;
    sr_rescale_rows(y, rows.index, rows.count, origin[width + o], 1, values);
    out.column[width + o] = (sr_regressor){values, NULL, rows.count};
  }
  return out;
}

/* ---- One column ---- */

double sr_regressor_at(const sr_regressor *x, int row) {
  if (!x->row) return x->value[row];
  for (int i = 0; i < x->count && x->row[i] <= row; i++)
    if (x->row[i] == row) return x->value[i];
  return 0;
}

double sr_regressor_dot(const sr_regressor *x, const double *by) {
  if (!x->row) return sr_dot(x->value, by, (size_t)x->count);
  double even = 0, odd = 0;
  for (int i = 1; i < x->count; i += 2) {
    even += x->value[i - 1] * by[x->row[i - 1]];
    odd += x->value[i] * by[x->row[i]];
  }
  if (x->count % 2) even += x->value[x->count - 1] * by[x->row[x->count - 1]];
  return even + odd;
}

SR_KERNEL_FMA(dense_squares, (const double *x, const double *by, int count, double *result),
              (x, by, count, result)) {
  double sum = 0;
  SR_SIMD(reduction(+ : sum))
  for (int i = 0; i < count; i++)
    sum += x[i] * x[i] * by[i];
  *result = sum;
}

double sr_regressor_squares(const sr_regressor *x, const double *by) {
  double sum = 0;
  if (!x->row) dense_squares(x->value, by, x->count, &sum);
  for (int i = 0; x->row && i < x->count; i++)
    sum += x->value[i] * x->value[i] * by[x->row[i]];
  return sum;
}

SR_KERNEL_FMA(dense_add, (const double *x, double times, const double *by, int count, double *out),
              (x, times, by, count, out)) {
  SR_SIMD()
  for (int i = 0; i < count; i++)
    out[i] += times * x[i] * by[i];
}

void sr_regressor_add(const sr_regressor *x, double times, const double *by, double *out) {
  if (!x->row) dense_add(x->value, times, by, x->count, out);
  for (int i = 0; x->row && i < x->count; i++)
    out[x->row[i]] += times * x->value[i] * by[x->row[i]];
}

/* ---- Many columns. Dense ones go in strips, tile by tile; sparse ones go whole. ---- */

typedef struct {
  int count, place[STRIP]; /* in the choice */
  const double *column[STRIP];
  double number[STRIP];
} strip;

static size_t tile_size(const sr_regressors *x, int first) {
  return (size_t)(x->rows - first < TILE ? x->rows - first : TILE);
}

static void add_strip(const sr_regressors *x, const strip *all, const double *slopes,
                      sr_matrix scores) {
  for (int first = 0; first < x->rows && all->count > 0; first += (int)tile_size(x, first))
    for (int c = 0; c < scores.columns; c++) {
      strip used;
      used.count = 0;
      for (int k = 0; k < all->count; k++) {
        used.column[used.count] = all->column[k] + first;
        used.number[used.count] = slopes[(size_t)all->place[k] * (size_t)scores.columns + (size_t)c];
        used.count += used.number[used.count] != 0;
      }
      sr_add_columns(used.number, used.column, used.count, sr_at(scores, first, c), tile_size(x, first));
    }
}

void sr_regressors_times(sr_worker *worker, const sr_regressors *x, sr_choice choice,
                         const double *slopes, sr_matrix scores) {
  for (int k = 0; k < choice.count;) {
    strip dense;
    for (dense.count = 0; k < choice.count && dense.count < STRIP; k++) {
      const sr_regressor *own = x->column + sr_chosen(choice, k);
      sr_fetch_ahead(x, choice, k);
      dense.place[dense.count] = k;
      dense.column[dense.count] = own->value;
      dense.count += !own->row;
      for (int c = 0; own->row && c < scores.columns; c++) {
        const double slope = slopes[(size_t)k * (size_t)scores.columns + (size_t)c];
        double *out = sr_at(scores, 0, c);
        for (int i = 0; slope != 0 && i < own->count; i++)
          out[own->row[i]] += slope * own->value[i];
      }
    }
    add_strip(x, &dense, slopes, scores);
    sr_poll(worker);
  }
}

static void dot_strip(const sr_regressors *x, strip *s, sr_matrix by, double *products) {
  for (int first = 0; first < x->rows && s->count > 0; first += (int)tile_size(x, first)) {
    for (int c = 0; c < by.columns; c++) {
      memset(s->number, 0, sizeof s->number);
      sr_add_dots(s->column, s->count, sr_at(by, first, c), tile_size(x, first), s->number);
      for (int k = 0; k < s->count; k++)
        products[(size_t)s->place[k] * (size_t)by.columns + (size_t)c] += s->number[k];
    }
    for (int k = 0; k < s->count; k++)
      s->column[k] += tile_size(x, first);
  }
}

void sr_regressors_dot(sr_worker *worker, const sr_regressors *x, sr_choice choice, sr_matrix by,
                       double *products) {
  memset(products, 0, sizeof(double) * (size_t)choice.count * (size_t)by.columns);
  for (int k = 0; k < choice.count;) {
    strip dense;
    for (dense.count = 0; k < choice.count && dense.count < STRIP; k++) {
      const sr_regressor *own = x->column + sr_chosen(choice, k);
      sr_fetch_ahead(x, choice, k);
      dense.place[dense.count] = k;
      dense.column[dense.count] = own->value;
      dense.count += !own->row;
      for (int c = 0; own->row && c < by.columns; c++)
        products[(size_t)k * (size_t)by.columns + (size_t)c] = sr_regressor_dot(own, sr_at(by, 0, c));
    }
    dot_strip(x, &dense, by, products);
    sr_poll(worker);
  }
}
