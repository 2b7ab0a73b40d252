/* Between probabilities and the scale on which they are added: logits for two classes (one output),
 * log-probabilities for more. Matrices are rows x outputs. */
#ifndef SR_LOGITS_H
#define SR_LOGITS_H

#include <stddef.h>

enum { SR_LOGIT_ROWS = 512 };

/* A probability below `least` counts as `least`. */
void sr_to_logits(const double *probabilities, size_t count, int outputs, double least,
                  double *logits);

/* The logistic function or the softmax of up to SR_LOGIT_ROWS rows, whose outputs lie `stride`
 * apart. Unless NULL, `log_total` receives each row's log of the sum of the exponentials: the loss
 * is that less the logit of the true class. */
void sr_to_probabilities(const double *logits, int rows, int outputs, size_t stride,
                         double *probabilities, double *log_total);

#endif
