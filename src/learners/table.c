#include "learners/table.h"

#include <string.h>

extern const sr_learner sr_learner_mean;

static const sr_learner *const table[] = {
    &sr_learner_mean,
};

const sr_learner *sr_find_learner(const char *name) {
  for (size_t i = 0; i < sizeof table / sizeof table[0]; i++)
    if (strcmp(table[i]->name, name) == 0) return table[i];
  return NULL;
}
