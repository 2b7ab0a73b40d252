#ifndef SR_TABLE_H
#define SR_TABLE_H

#include "core/learner.h"

/* NULL when no learner has the name. */
const sr_learner *sr_find_learner(const char *name);

#endif
