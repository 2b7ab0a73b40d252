/* From probabilities to the scale on which they are added: logits for two classes (one output),
 * log-probabilities for more. Matrices are rows x outputs. */
#ifndef SR_LOGITS_H
#define SR_LOGITS_H

#include <stddef.h>

enum { SR_LOGIT_ROWS = 512 };

/* A probability below `least` counts as `least`. */
void sr_to_logits(const double *probabilities, size_t count, int outputs, double least,
                  double *logits);

#endif
