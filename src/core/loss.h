/* The loss that stacks are judged by, of predictions at offset zero. */
#ifndef SR_LOSS_H
#define SR_LOSS_H

#include "core/learner.h"

/* The weighted sum of one candidate's losses; `predicted` follows the order of `rows`. Of the
 * predictors, only the row count is read. */
double sr_loss_sum(const sr_data *data, sr_rows rows, sr_output predicted);

/* The unweighted loss of each of those rows. */
void sr_row_losses(const sr_data *data, sr_rows rows, sr_output predicted, double *losses);

#endif
