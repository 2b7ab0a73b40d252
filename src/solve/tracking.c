/* Quantile tracking: Angelopoulos, Candes and Tibshirani (2023), "Conformal PID control for time
 * series prediction", NeurIPS. The quantile is a multiple of the recent mean absolute error. A miss
 * raises the multiple and a hit lowers it, by amounts that balance only at the right coverage. */
#include "solve/tracking.h"

#include <math.h>

enum { FEWEST_ERRORS = 5 };
static const double memory = 30; /* errors in the recent mean */
static const double pace = 0.15;
/* Outcomes that arrive together saw the same quantile, so a large batch would overshoot. */
static const double heaviest_batch = 8;

typedef struct {
  double weight, size, excess; /* sums over outcomes that became known together */
} batch;

static batch sum_batch(const sr_tracking *tracking, const double *quantiles, int first, int end) {
  batch sums = {0};
  for (int i = first; i < end; i++) {
    const int row = tracking->timeline.matured[i] - 1;
    const double weight = tracking->weights[row], error = tracking->errors[row];
    sums.weight += weight;
    sums.size += weight * fabs(error);
    if (isnan(quantiles[row])) continue;
    const double below = error == quantiles[row] ? tracking->probability : error < quantiles[row];
    sums.excess += weight * (tracking->probability - below);
  }
  return sums;
}

void sr_track_quantile(const sr_tracking *tracking, double *quantiles) {
  const sr_timeline timeline = tracking->timeline;
  double multiple = tracking->start, size = 0, total_weight = 0, total_count = 0;
  for (int step = 0, known = 0; step < timeline.steps; step++) {
    if (timeline.end[step] > known) {
      const batch sums = sum_batch(tracking, quantiles, known, timeline.end[step]);
      known = timeline.end[step];
      total_weight += sums.weight;
      const double count = fmin(sums.weight / total_weight * known, heaviest_batch);
      total_count += count;
      size += (sums.size / sums.weight - size) * count / fmin(total_count, memory);
      multiple += pace * count * sums.excess / sums.weight;
    }
    quantiles[timeline.row[step] - 1] = known < FEWEST_ERRORS ? NAN : multiple * size;
  }
}
