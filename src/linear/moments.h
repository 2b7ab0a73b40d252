/* Cross-products of the features and responses on some rows. Each set of rows has its own design,
 * so its moments owe nothing to other rows, and moments are only ever added. */
#ifndef SR_MOMENTS_H
#define SR_MOMENTS_H

#include "features/design.h"
#include "linalg/blas.h"

typedef struct {
  sr_summary summary;
  sr_design design;
  sr_matrix cross; /* features, then responses: weighted means of products about the means */
  double *drift;   /* each exact mean less the rounded one in the design or summary */
} sr_moments;

typedef struct {
  const sr_moments **part;
  int count;
} sr_parts;

/* All allocate in `arena`, which may be the scratch arena. */
sr_moments *sr_moments_of(sr_worker *worker, sr_arena *arena, const sr_data *data, sr_rows rows);
sr_summary sr_parts_summary(sr_worker *worker, sr_arena *arena, const sr_data *data,
                            sr_parts parts);

/* The moments of all the parts' rows, given their summary and any design drafted from it, or NULL
 * for the one with every level. */
sr_moments *sr_moments_sum(sr_worker *worker, sr_arena *arena, const sr_data *data, sr_parts parts,
                           const sr_summary *summary, const sr_design *design);

#endif
