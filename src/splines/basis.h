/* Multivariate adaptive regression splines: a forward pass proposes products of hinges, and
 * backward deletion gives the model of each size. */
#ifndef SR_BASIS_H
#define SR_BASIS_H

#include "core/sample.h"
#include "features/design.h"
#include "linalg/blas.h"

/* Term 0 is the constant. Any other is an earlier term times max(0, slope * (x - knot)), where x is
 * a feature of the design. A linear factor has its knot at the feature's lower bound. */
typedef struct {
  int parent, feature;
  double knot, slope;
  double cap; /* the hinge rises no higher */
} sr_hinge;

typedef struct {
  sr_design design;
  const double *lowest, *highest; /* per feature: values are brought within these */
  const sr_hinge *term;
  int count;
} sr_basis;

/* The terms' values, rows x terms, in scratch memory. */
double *sr_basis_values(sr_worker *worker, const sr_basis *basis, const sr_predictors *predictors,
                        sr_rows rows);

/* The basis, in scratch memory, that the forward pass grows on a sample. */
sr_basis sr_mars_forward(sr_task *task, const sr_design *design, const sr_sample *sample,
                         int degree, int most_terms);

/* Of the terms and then the centred responses, weighted; the lower triangle, in scratch memory. */
sr_matrix sr_mars_products(const sr_task *task, const sr_basis *basis, const sr_sample *train);

/* Writes the coefficients of each candidate, terms x outputs x candidates, over zeros. */
void sr_mars_prune(sr_task *task, const sr_basis *basis, const double *sizes, sr_random *random,
                   double *coefficients);

/* The same by the likelihood. The columns of `whitened` combine the terms into orthonormal
 * functions, of which a size takes the first. */
void sr_mars_refit(sr_task *task, const sr_basis *basis, sr_matrix whitened, const double *sizes,
                   sr_random *random, double *coefficients);

/* Extends the basis, to at most SR_MONOTONE_GROWTH times its terms, and returns coefficients for it
 * that obey the task's directions. In scratch memory. */
enum { SR_MONOTONE_GROWTH = 8 };
double *sr_mars_monotone(sr_task *task, sr_basis *basis, const double *coefficients,
                         sr_random *random);

/* Adds the first of the whitened functions, with `unit` times the projections (outputs x size), to
 * one candidate's coefficients. Returns the next candidate's. */
double *sr_mars_add_size(sr_matrix whitened, sr_matrix projections, double unit,
                         double *coefficients);

#endif
