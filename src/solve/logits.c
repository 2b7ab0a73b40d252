/* No fused multiply-add here: a row's value must not depend on its place in a vector. */
#include "solve/logits.h"

#include <math.h>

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

/* Each exponential is taken of a logit less the row's largest, `top`, so none overflows. */
SR_KERNEL(logistic, (const double *logits, int n, double *p, double *top, double *total),
          (logits, n, p, top, total)) {
  SR_SIMD()
  for (int i = 0; i < n; i++) {
    const double logit = logits[i], small = sr_exp(-fabs(logit));
    top[i] = sr_at_least(logit, 0);
    total[i] = 1 + small;
    p[i] = sr_if_negative(logit, small, 1) / (1 + small);
  }
}

SR_KERNEL(softmax,
          (const double *logits, int n, int outputs, size_t stride, double *p, double *top,
           double *total),
          (logits, n, outputs, stride, p, top, total)) {
  const size_t end = stride * (size_t)outputs;
  for (int i = 0; i < n; i++) {
    top[i] = logits[i];
    total[i] = 0;
  }
  for (size_t at = stride; at < end; at += stride) {
    SR_SIMD()
    for (int i = 0; i < n; i++)
      top[i] = sr_at_least(logits[at + (size_t)i], top[i]);
  }
  for (size_t at = 0; at < end; at += stride) {
    SR_SIMD()
    for (int i = 0; i < n; i++) {
      p[at + (size_t)i] = sr_exp(logits[at + (size_t)i] - top[i]);
      total[i] += p[at + (size_t)i];
    }
  }
  for (size_t at = 0; at < end; at += stride) {
    SR_SIMD()
    for (int i = 0; i < n; i++)
      p[at + (size_t)i] /= total[i];
  }
}

SR_KERNEL(add_logs, (const double *top, const double *total, int n, double *out),
          (top, total, n, out)) {
  SR_SIMD()
  for (int i = 0; i < n; i++)
    out[i] = top[i] + sr_log(total[i]);
}

void sr_to_probabilities(const double *logits, int rows, int outputs, size_t stride,
                         double *probabilities, double *log_total) {
  double top[SR_LOGIT_ROWS], total[SR_LOGIT_ROWS];
  if (outputs == 1)
    logistic(logits, rows, probabilities, top, total);
  else
    softmax(logits, rows, outputs, stride, probabilities, top, total);
  if (log_total) add_logs(top, total, rows, log_total);
}
