#include "learners/table.h"

#include <string.h>

extern const sr_learner sr_learner_boost;
extern const sr_learner sr_learner_forest;
extern const sr_learner sr_learner_kernel;
extern const sr_learner sr_learner_knn;
extern const sr_learner sr_learner_lasso;
extern const sr_learner sr_learner_mars;
extern const sr_learner sr_learner_mean;
extern const sr_learner sr_learner_net;
extern const sr_learner sr_learner_ridge;
extern const sr_learner sr_learner_subsets;
extern const sr_learner sr_learner_linear;
extern const sr_learner sr_learner_tree;

static const sr_learner *const table[] = {
    &sr_learner_boost, &sr_learner_forest,  &sr_learner_kernel, &sr_learner_knn,
    &sr_learner_lasso, &sr_learner_mars,    &sr_learner_mean,   &sr_learner_net,
    &sr_learner_ridge, &sr_learner_subsets, &sr_learner_linear, &sr_learner_tree,
};

const sr_learner *sr_find_learner(const char *name) {
  for (size_t i = 0; i < sizeof table / sizeof table[0]; i++)
    if (strcmp(table[i]->name, name) == 0) return table[i];
  return NULL;
}
