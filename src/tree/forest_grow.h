/* Growing the trees of a forest. */
#ifndef SR_FOREST_GROW_H
#define SR_FOREST_GROW_H

#include "core/random.h"
#include "tree/grove.h"

typedef struct {
  int mtry, min_leaf;
  int draws;    /* rows for each tree */
  bool replace; /* whether a row can be drawn twice */
  bool random_cuts;
  const double *shrinkage; /* per candidate */
} sr_forest_options;

typedef struct sr_forester sr_forester;

/* Working space in scratch memory. Regression leaves hold departures from `centre`. */
sr_forester *sr_forester_new(sr_task *task, const sr_bins *bins, sr_forest_options options,
                             double centre);

/* A leaf has a value for each output of each candidate. The tree lives in task->kept. */
sr_tree sr_forest_tree(sr_forester *forester, sr_random random);

#endif
