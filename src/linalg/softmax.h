/* From scores to class probabilities: the logistic function for one output, else the softmax.
 * Output `o` of row `i` is at scores[i + stride * o]. */
#ifndef SR_SOFTMAX_H
#define SR_SOFTMAX_H

#include <stddef.h>

/* In place. */
void sr_softmax(double *scores, size_t stride, int rows, int outputs);

/* Returns the weighted sum of the log losses, and overwrites the scores with its derivatives.
 * `y` is laid out like the scores; it may be fractional, and sums to one over several outputs. */
double sr_softmax_loss(double *scores, const double *y, const double *w, size_t stride, int rows,
                       int outputs);

#endif
