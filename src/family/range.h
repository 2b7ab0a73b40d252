/* Bounds on the predictions of learners that could carry a curve far past the responses. */
#ifndef SR_RANGE_H
#define SR_RANGE_H

#include "family/family.h"

typedef struct {
  double lowest, highest;
} sr_range;

/* Near that of the rows' working responses but for lone outliers, or the family's own if it is
 * finite. For a positive family it starts no lower than `least_share` of their mean. */
sr_range sr_response_range(const sr_data *data, sr_rows rows, double least_share);

#endif
