/* Bounds on the predictions of learners that could carry a curve far past the responses. */
#ifndef SR_RANGE_H
#define SR_RANGE_H

#include "family/family.h"

typedef struct {
  double lowest, highest;
} sr_range;

/* Twice as wide as that of the rows' working responses but for lone outliers, so that a trend can
 * go on; or the family's own if it is finite. For a positive family it starts no lower than
 * `least_share` of the responses' mean. */
sr_range sr_response_range(const sr_data *data, sr_rows rows, double least_share);

#endif
