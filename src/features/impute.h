/* A number that no training row lacked has no indicator to absorb its absence, and its mean may be
 * far from what its correlated neighbours imply. So it is predicted from them, by ridge regression.
 *
 * Source: Buck (1960), A method of estimation of missing values in multivariate data. */
#ifndef SR_IMPUTE_H
#define SR_IMPUTE_H

#include "features/design.h"

/* Lists the features that are such numbers, and returns how many there are. */
int sr_complete_numbers(const sr_design *design, const sr_predictors *predictors, int *feature);

/* Stores in `field`, for each of them, its slopes on all of them. Stores nothing if there are very
 * many, if the model will never meet a missing one, or if it must be monotone: a constrained column
 * would then act through the imputed ones too. */
void sr_imputation_learn(sr_task *task, const sr_design *design, int field);

/* The places among `rows` of those that need imputing, in scratch memory. */
sr_rows sr_places_to_impute(sr_worker *worker, const sr_design *design,
                            const sr_predictors *predictors, sr_rows rows);

/* Mends the features that sr_design_fill() has set to their means. */
void sr_impute(sr_worker *worker, const sr_design *design, const sr_predictors *predictors,
               sr_rows rows, double *features);

#endif
