/* What the solvers' entry points share. */
#ifndef SR_R_SOLVE_H
#define SR_R_SOLVE_H

#include "r/bridge.h"
#include "solve/system.h"

/* Reads `z` as columns as long as `y`, so that a row's outputs count as so many rows. `weights` is
 * NULL or as long as `y`. */
sr_regression r_regression(SEXP z, SEXP y, SEXP weights, SEXP constraint);

#endif
