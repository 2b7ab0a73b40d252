/* The entry points for the sums from which baselines are fitted. */
#include "r/bridge.h"

/* The sum of the values in each group. Groups are numbered from 1 to `group_count`. */
SEXP C_group_sums(SEXP values, SEXP groups, SEXP group_count) {
  const int count = r_int(group_count, 0, INT_MAX, "count");
  const double *value = r_reals(values, -1, "values");
  const R_xlen_t length = XLENGTH(values);
  const int *group = r_positions(groups, length, count, "group");
  SEXP sums = PROTECT(Rf_allocVector(REALSXP, count));
  double *sum = REAL(sums);
  for (int g = 0; g < count; g++)
    sum[g] = 0;
  for (R_xlen_t i = 0; i < length; i++)
    sum[group[i] - 1] += value[i];
  UNPROTECT(1);
  return sums;
}

/* For each cell, the sum of those above it, each times `decay` to the power of its distance. */
SEXP C_earlier_sums(SEXP values, SEXP decay) {
  int rows, columns;
  const double *value = r_matrix(values, &rows, &columns, "values");
  const double factor = r_real(decay, "decay");
  SEXP sums = PROTECT(r_new_matrix(rows, columns));
  double *sum = REAL(sums);
  for (int j = 0; j < columns; j++) {
    double earlier = 0;
    for (int i = 0; i < rows; i++) {
      *sum++ = earlier;
      earlier = factor * (earlier + *value++);
    }
  }
  UNPROTECT(1);
  return sums;
}
