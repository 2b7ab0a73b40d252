/* Products of regressors with vectors. */
#include <string.h>

#include "core/simd.h"
#include "linalg/vector.h"
#include "linear/regressors.h"

/* Rows of scores or residuals that stay in the cache while the columns pass. */
enum { TILE = 1024 };

enum { STRIP = 32, SPARSE_PER_POLL = 256 };

/* ---- One column ---- */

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

/* Fills a strip with the dense columns from place `next` on. False when there are no more. */
static bool take_strip(const sr_regressors *x, sr_columns choice, int *next, strip *s) {
  for (s->count = 0; x->dense.columns > 0 && *next < choice.count && s->count < STRIP; ++*next) {
    const sr_regressor *own = x->column + sr_chosen(choice, *next);
    s->place[s->count] = *next;
    s->column[s->count] = own->value;
    s->count += !own->row;
  }
  return s->count > 0;
}

static void add_strip(const sr_regressors *x, const strip *all, const double *slopes,
                      sr_matrix scores) {
  for (int first = 0; first < x->rows; first += (int)tile_size(x, first))
    for (int c = 0; c < scores.columns; c++) {
      strip used;
      used.count = 0;
      for (int k = 0; k < all->count; k++) {
        used.column[used.count] = all->column[k] + first;
        used.number[used.count] =
            slopes[(size_t)all->place[k] * (size_t)scores.columns + (size_t)c];
        used.count += used.number[used.count] != 0;
      }
      sr_add_columns(used.number, used.column, used.count, sr_at(scores, first, c),
                     tile_size(x, first));
    }
}

void sr_regressors_times(sr_worker *worker, const sr_regressors *x, sr_columns choice,
                         const double *slopes, sr_matrix scores) {
  strip dense;
  for (int next = 0; take_strip(x, choice, &next, &dense); sr_poll(worker))
    add_strip(x, &dense, slopes, scores);
  for (int k = 0; x->dense.columns < x->width && k < choice.count; k++) {
    const sr_regressor *own = x->column + sr_chosen(choice, k);
    sr_fetch_ahead(x, choice, k);
    for (int c = 0; own->row && c < scores.columns; c++) {
      const double slope = slopes[(size_t)k * (size_t)scores.columns + (size_t)c];
      double *out = sr_at(scores, 0, c);
      for (int i = 0; slope != 0 && i < own->count; i++)
        out[own->row[i]] += slope * own->value[i];
    }
    if (k % SPARSE_PER_POLL == 0) sr_poll(worker);
  }
}

static void dot_strip(const sr_regressors *x, strip *s, sr_matrix by, double *products) {
  for (int first = 0; first < x->rows; first += (int)tile_size(x, first)) {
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

void sr_regressors_dot(sr_worker *worker, const sr_regressors *x, sr_columns choice, sr_matrix by,
                       double *products) {
  memset(products, 0, sizeof(double) * (size_t)choice.count * (size_t)by.columns);
  strip dense;
  for (int next = 0; take_strip(x, choice, &next, &dense); sr_poll(worker))
    dot_strip(x, &dense, by, products);
  for (int k = 0; x->dense.columns < x->width && k < choice.count; k++) {
    const sr_regressor *own = x->column + sr_chosen(choice, k);
    sr_fetch_ahead(x, choice, k);
    for (int c = 0; own->row && c < by.columns; c++)
      products[(size_t)k * (size_t)by.columns + (size_t)c] = sr_regressor_dot(own, sr_at(by, 0, c));
    if (k % SPARSE_PER_POLL == 0) sr_poll(worker);
  }
}
