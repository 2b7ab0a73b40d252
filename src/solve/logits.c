/* No fused multiply-add here: a row's value must not depend on its place in a vector. */
#include "solve/logits.h"

#include "core/vector_math.h"

SR_KERNEL(log_odds, (const double *p, size_t n, double least, double *out), (p, n, least, out)) {
  SR_SIMD()
  for (size_t i = 0; i < n; i++)
    out[i] = sr_log(sr_at_least(p[i], least) / sr_at_least(1 - p[i], least));
}

SR_KERNEL(logs, (const double *p, size_t n, double least, double *out), (p, n, least, out)) {
  SR_SIMD()
  for (size_t i = 0; i < n; i++)
    out[i] = sr_log(sr_at_least(p[i], least));
}

void sr_to_logits(const double *probabilities, size_t count, int outputs, double least,
                  double *logits) {
  if (outputs == 1)
    log_odds(probabilities, count, least, logits);
  else
    logs(probabilities, count, least, logits);
}
