/* Entry points for making folds, and for screening inside them. */
#include <math.h>

#include "core/folds.h"
#include "r/data.h"

typedef struct {
  sr_data data;
  int *first;
  int repeats;
} copy_search;

static void find_copies(sr_worker *worker, void *context) {
  copy_search *self = context;
  self->repeats = sr_find_copies(worker, &self->data, self->first);
}

/* For each row the first row that equals it, or NULL if all rows differ. */
SEXP C_find_copies(SEXP encoded, SEXP target) {
  copy_search self = {.data = r_data(encoded, target)};
  SEXP first = PROTECT(Rf_allocVector(INTSXP, self.data.predictors.rows));
  self.first = INTEGER(first);
  r_run(find_copies, &self);
  UNPROTECT(1);
  return self.repeats > 0 ? first : R_NilValue;
}

static double spread(const double *values, int rows) {
  double sum = 0, deviation = 0;
  int count = 0;
  bool whole = true;
  for (int i = 0; i < rows; i++) {
    if (isnan(values[i])) continue;
    sum += values[i];
    count++;
    whole = whole && values[i] == floor(values[i]);
  }
  if (whole) return 0;
  const double mean = sum / count;
  for (int i = 0; i < rows; i++)
    if (!isnan(values[i])) deviation += fabs(values[i] - mean);
  return deviation / count;
}

/* Each column's mean absolute deviation, or 0 for whole numbers, which rounding does not change. */
SEXP C_spreads(SEXP x) {
  int rows, columns;
  const double *values = r_matrix(x, &rows, &columns, "x");
  SEXP spreads = Rf_allocVector(REALSXP, columns);
  for (int j = 0; j < columns; j++, values += rows)
    REAL(spreads)[j] = spread(values, rows);
  return spreads;
}

/* Each value's cell on a grid with a width for each column. Width 0 leaves the value as it is. */
SEXP C_grid_cells(SEXP x, SEXP widths, SEXP shift) {
  int rows, columns;
  const double *values = r_matrix(x, &rows, &columns, "x");
  const double *width = r_reals(widths, columns, "widths"), start = r_real(shift, "shift");
  SEXP cells = r_new_matrix(rows, columns);
  double *cell = REAL(cells);
  for (int j = 0; j < columns; j++, values += rows, cell += rows)
    for (int i = 0; i < rows; i++)
      cell[i] = width[j] > 0 ? floor(values[i] / width[j] + start) : values[i];
  return cells;
}

static int find_root(int *parent, int i) {
  for (; parent[i] != i; i = parent[i])
    parent[i] = parent[parent[i]];
  return i;
}

/* Union-find: for each row the first row, from 1, that a chain of shared ids leads to. */
SEXP C_join_sets(SEXP first_ids, SEXP second_ids) {
  const int rows = Rf_length(first_ids);
  const int *const ids[] = {r_positions(first_ids, rows, rows, "ids"),
                            r_positions(second_ids, rows, rows, "ids")};
  int *parent = (int *)R_alloc((size_t)rows, sizeof(int));
  for (int i = 0; i < rows; i++)
    parent[i] = i;
  for (int k = 0; k < 2; k++) {
    int *holder = (int *)S_alloc((long)rows + 1, sizeof(int)); /* a row with each id, from 1 */
    for (int i = 0; i < rows; i++) {
      if (!holder[ids[k][i]]) holder[ids[k][i]] = i + 1;
      const int a = find_root(parent, i), b = find_root(parent, holder[ids[k][i]] - 1);
      parent[a > b ? a : b] = a > b ? b : a;
    }
  }
  SEXP first = Rf_allocVector(INTSXP, rows);
  for (int i = 0; i < rows; i++)
    INTEGER(first)[i] = find_root(parent, i) + 1;
  return first;
}

SEXP C_fingerprint(SEXP encoded) {
  const sr_predictors predictors = r_predictors(encoded);
  return Rf_ScalarReal(sr_fingerprint(&predictors));
}

/* Like split(), without first making a factor. */
SEXP C_rows_by_fold(SEXP folds, SEXP fold_count) {
  const int rows = Rf_length(folds), count = r_int(fold_count, 1, INT_MAX - 1, "folds");
  const int *fold = r_ints(folds, rows, "folds");
  int *size = (int *)S_alloc((long)count + 1, sizeof(int));
  int **next = (int **)R_alloc((size_t)count + 1, sizeof(int *));
  for (int i = 0; i < rows; i++) {
    r_require(fold[i] >= 0 && fold[i] <= count, "folds");
    size[fold[i]]++;
  }
  SEXP lists = PROTECT(Rf_allocVector(VECSXP, count));
  for (int f = 1; f <= count; f++)
    next[f] = INTEGER(SET_VECTOR_ELT(lists, f - 1, Rf_allocVector(INTSXP, size[f])));
  for (int i = 0; i < rows; i++)
    if (fold[i] > 0) *next[fold[i]]++ = i + 1;
  UNPROTECT(1);
  return lists;
}

/* The reverse: for each row the first of the lists that holds it, or 0. */
SEXP C_first_fold(SEXP lists, SEXP row_count) {
  const int rows = r_int(row_count, 0, INT_MAX, "folds");
  SEXP folds = PROTECT(Rf_allocVector(INTSXP, rows));
  int *fold = INTEGER(folds);
  for (int i = 0; i < rows; i++)
    fold[i] = 0;
  for (int f = r_list_length(lists, "folds"); f >= 1; f--) {
    SEXP list = VECTOR_ELT(lists, f - 1);
    const int count = Rf_length(list), *row = r_positions(list, count, rows, "folds");
    for (int i = 0; i < count; i++)
      fold[row[i] - 1] = f;
  }
  UNPROTECT(1);
  return folds;
}

typedef struct {
  sr_grouping grouping;
  int folds;
  int *fold;
} balancing;

static void balance(sr_worker *worker, void *context) {
  const balancing *self = context;
  sr_balance_groups(worker, self->grouping, self->folds, self->fold);
}

SEXP C_balance_groups(SEXP group, SEXP stratum, SEXP folds) {
  const int rows = Rf_length(group);
  balancing self = {{r_ints(group, rows, "group"), r_ints(stratum, rows, "strata"), rows, 1},
                    r_int(folds, 1, INT_MAX, "k"),
                    NULL};
  for (int i = 0; i < rows; i++) {
    r_require(self.grouping.stratum[i] >= 1, "strata");
    if (self.grouping.stratum[i] > self.grouping.strata)
      self.grouping.strata = self.grouping.stratum[i];
  }
  SEXP fold = PROTECT(Rf_allocVector(INTSXP, rows));
  self.fold = INTEGER(fold);
  r_run(balance, &self);
  UNPROTECT(1);
  return fold;
}
