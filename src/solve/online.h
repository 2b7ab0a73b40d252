/* Weights that learn from one outcome at a time. */
#ifndef SR_ONLINE_H
#define SR_ONLINE_H

#include "core/worker.h"
#include "solve/timeline.h"

typedef enum { SR_MLPOL, SR_BOA, SR_ONLINE_RULES } sr_online_rule;

typedef struct {
  sr_online_rule rule;
  int rows, forecasters, outputs;
  const double *z;               /* rows x (outputs * forecasters), output fastest; NaN if absent */
  const double *y;               /* rows x outputs */
  const double *case_weights;    /* or NULL */
  const double *variance_powers; /* the loss has the slope (p - y) / (p^a (1 - p)^b); a and b */
  sr_timeline timeline;
} sr_online;

/* All that a rule remembers; it starts as zeros. */
typedef struct {
  double *regret, *squares; /* per forecaster, the sums of its regrets and of their squares */
  double *unit;             /* what regrets are multiplied by, so that squares cannot overflow */
  double *largest;          /* the largest square so far */
} sr_regrets;

/* Writes each step's row of `weights` (rows x forecasters) and of `predicted` (rows x outputs), or
 * NaN if no forecaster is present. A row that matures without being a step brings its `predicted`.
 */
void sr_weigh_online(sr_worker *worker, const sr_online *online, sr_regrets state, double *weights,
                     double *predicted);

#endif
