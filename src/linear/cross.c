/* Weighted cross-products of dense and sparse regressors. Rows are taken a tile at a time and laid
 * side by side: BLAS multiplies the dense columns, and a sparse value costs only its own row. */
#include "linalg/vector.h"
#include "linear/regressors.h"

enum { TILE = 256, STRIP = 8 };

/* The sums hold the sparse columns first, then the dense ones, then a column of ones. */
typedef struct {
  int sparse_count, dense_count;
  const sr_regressor **column; /* in the order of the sums */
  int *place;                  /* of each chosen column in that order */
  sr_matrix sums;              /* lower triangle */
  sr_matrix tile;              /* dense columns and ones x rows, times the roots of the weights */
  double *root;
  int *cursor; /* per sparse column, its first value past the tiles done */
} accumulator;

static accumulator new_accumulator(sr_worker *worker, const sr_regressors *x, sr_columns choice) {
  accumulator a = {.column = SR_NEW(worker, const sr_regressor *, choice.count),
                   .place = SR_NEW(worker, int, choice.count),
                   .sums = sr_matrix_zeros(worker, choice.count + 1, choice.count + 1),
                   .root = SR_NEW(worker, double, TILE)};
  for (int k = 0; k < choice.count; k++)
    a.sparse_count += x->column[sr_chosen(choice, k)].row != NULL;
  for (int k = 0, sparse = 0; k < choice.count; k++) {
    const sr_regressor *own = x->column + sr_chosen(choice, k);
    a.place[k] = own->row ? sparse++ : a.sparse_count + a.dense_count++;
    a.column[a.place[k]] = own;
  }
  a.tile = sr_matrix_new(worker, a.dense_count + 1, x->rows < TILE ? x->rows : TILE);
  a.cursor = SR_ZEROS(worker, int, a.sparse_count);
  return a;
}

/* A strip of columns at a time, so that each cache line of the tile is written at once. */
static void fill_tile(const accumulator *a, int first, int rows) {
  for (int strip = 0; strip < a->dense_count; strip += STRIP) {
    const int count = a->dense_count - strip < STRIP ? a->dense_count - strip : STRIP;
    const double *from[STRIP];
    for (int k = 0; k < count; k++)
      from[k] = a->column[a->sparse_count + strip + k]->value + first;
    for (int i = 0; i < rows; i++) {
      double *to = sr_at(a->tile, strip, i);
      const double root = a->root[i];
      for (int k = 0; k < count; k++)
        to[k] = from[k][i] * root;
    }
  }
  for (int i = 0; i < rows; i++)
    *sr_at(a->tile, a->dense_count, i) = a->root[i];
}

typedef struct {
  double value;
  int column;
} entry;

/* Columns are taken last to first, so a row's list holds just the partners below the diagonal. */
static void add_sparse(sr_worker *worker, const accumulator *a, int first, int rows) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  size_t start[TILE + 1] = {0}, end[TILE];
  for (int j = 0; j < a->sparse_count; j++) {
    const sr_regressor *own = a->column[j];
    for (int at = a->cursor[j]; at < own->count && own->row[at] < first + rows; at++)
      start[own->row[at] - first + 1]++;
  }
  for (int i = 0; i < rows; i++) {
    end[i] = start[i];
    start[i + 1] += start[i];
  }
  entry *entries = SR_NEW(worker, entry, start[rows]);
  for (int j = a->sparse_count - 1; j >= 0; j--) {
    const sr_regressor *own = a->column[j];
    double *sums = sr_at(a->sums, 0, j);
    int at = a->cursor[j];
    for (; at < own->count && own->row[at] < first + rows; at++) {
      const int i = own->row[at] - first;
      const double value = own->value[at] * a->root[i];
      entries[end[i]++] = (entry){value, j};
      for (size_t e = start[i]; e < end[i]; e++)
        sums[entries[e].column] += value * entries[e].value;
      sr_axpy(value, sr_at(a->tile, 0, i), sums + a->sparse_count, (size_t)a->tile.rows);
    }
    a->cursor[j] = at;
  }
  sr_arena_release(&worker->scratch, mark);
}

void sr_regressors_cross(sr_worker *worker, const sr_regressors *x, sr_columns choice,
                         const double *weight, sr_matrix cross, double *mean) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const accumulator a = new_accumulator(worker, x, choice);
  const int size = a.tile.rows, ones = choice.count;
  for (int first = 0, rows = 0; first < x->rows; first += rows) {
    rows = x->rows - first < TILE ? x->rows - first : TILE;
    for (int i = 0; i < rows; i++)
      a.root[i] = sqrt(weight[first + i]);
    fill_tile(&a, first, rows);
    sr_syrk(worker, 1, sr_part(a.tile, 0, 0, size, rows), SR_PLAIN, 1,
            sr_part(a.sums, a.sparse_count, a.sparse_count, size, size));
    if (a.sparse_count > 0) add_sparse(worker, &a, first, rows);
  }
  sr_mirror(a.sums);
  const double total = *sr_at(a.sums, ones, ones);
  for (int k = 0; k < choice.count; k++)
    mean[k] = x->centred ? *sr_at(a.sums, a.place[k], ones) / total : 0;
  for (int k = 0; k < choice.count; k++) {
    const double *from = sr_at(a.sums, 0, a.place[k]);
    double *to = sr_at(cross, 0, k);
    for (int j = 0; j < choice.count; j++)
      to[j] = from[a.place[j]] - total * (mean[j] * mean[k]);
  }
  sr_arena_release(&worker->scratch, mark);
}
