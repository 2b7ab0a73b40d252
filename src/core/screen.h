/* Screening: how much of the response each column explains alone. */
#ifndef SR_SCREEN_H
#define SR_SCREEN_H

#include "core/data.h"

/* Writes each column's explained sum of squares on the given rows, less what its degrees of freedom
 * would explain by chance. A number is fitted by a line or by steps, whichever is better, a
 * category by its levels' means, and missing values by their own mean. */
void sr_screen(sr_worker *worker, const sr_data *data, sr_rows rows, double *scores);

#endif
