#include "family/range.h"

#include <math.h>

#include "family/null.h"

sr_range sr_response_range(const sr_data *data, sr_rows rows, double least_share) {
  const sr_family *family = data->family;
  if (isfinite(family->highest)) return (sr_range){family->lowest, family->highest};
  const sr_data working = sr_working_data(data);
  sr_range range = {INFINITY, -INFINITY};
  for (int i = 0; i < rows.count; i++) {
    const double y = working.y[rows.index[i]];
    if (y < range.lowest) range.lowest = y;
    if (y > range.highest) range.highest = y;
  }
  if (!family->is_positive) return range;
  const double mean = sr_mean(&working, working.y, rows);
  const double least = mean > 0 ? least_share * mean : sr_least_mean(data, rows);
  return (sr_range){fmax(range.lowest, least), fmax(range.highest, least)};
}
