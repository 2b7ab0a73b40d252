/* One pass over the data for all folds and all linear learners: the moments of blocks of rows. A
 * fit adds the blocks that it trains on whole, and computes what is left of the others itself. */
#ifndef SR_BLOCKS_H
#define SR_BLOCKS_H

#include "linear/moments.h"

extern const sr_preparation sr_block_preparation;

/* Moments whose rows are together the task's training rows, in scratch memory. There are none when
 * sharing does not pay. Main thread only. */
sr_parts sr_training_parts(sr_task *task);

#endif
