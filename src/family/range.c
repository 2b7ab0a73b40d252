#include "family/range.h"

#include <math.h>

#include "family/null.h"

enum { MOST_RANK = 3, ROWS_PER_RANK = 15 };

/* The highest prediction for a `sign` of 1, or the lowest for -1: twice as far from the mean as the
 * third farthest response, since one or two rows cannot vouch for a region. */
static double reach(const double *y, sr_rows rows, double mean, double sign) {
  double farthest[MOST_RANK] = {-INFINITY, -INFINITY, -INFINITY};
  for (int i = 0; i < rows.count; i++) {
    double value = sign * y[rows.index[i]];
    for (int r = 0; r < MOST_RANK && value > farthest[MOST_RANK - 1]; r++) {
      const double passed = fmin(farthest[r], value);
      farthest[r] = fmax(farthest[r], value);
      value = passed;
    }
  }
  const double trusted =
      farthest[(int)fmin(MOST_RANK - 1, floor((double)rows.count / ROWS_PER_RANK))];
  return sign * (trusted + fabs(trusted - sign * mean));
}

sr_range sr_response_range(const sr_data *data, sr_rows rows, double least_share) {
  const sr_family *family = data->family;
  if (isfinite(family->highest)) return (sr_range){family->lowest, family->highest};
  const sr_data working = sr_working_data(data);
  const double mean = sr_mean(&working, working.y, rows);
  const sr_range range = {reach(working.y, rows, mean, -1), reach(working.y, rows, mean, 1)};
  if (!family->is_positive) return range;
  const double least = mean > 0 ? least_share * mean : sr_least_mean(data, rows);
  return (sr_range){fmax(range.lowest, least), fmax(range.highest, least)};
}
