#include "kernel/calibrate.h"

#include <math.h>

#include "linalg/minimise.h"
#include "linalg/vector.h"

/* Parameters, the intercepts and then the slope, are in these units to have curvature near one. */
#define UNIT 2.5

typedef struct {
  const sr_sample *sample;
  const double *scores, *y;
  double spread; /* of the scores */
  double *work;
} platt;

static double evaluate(void *context, const double *x, double *gradient) {
  const platt *p = context;
  const int outputs = p->sample->outputs;
  const size_t n = (size_t)p->sample->rows.count;
  const double slope = UNIT * x[outputs] / p->spread;
  for (size_t o = 0; o < (size_t)outputs; o++)
    for (size_t i = n * o; i < n * (o + 1); i++)
      p->work[i] = UNIT * x[o] + slope * p->scores[i];
  const double loss = sr_classes.loss(&sr_classes, (sr_scores){p->work, n, (int)n, outputs}, p->y,
                                      p->sample->w, NULL);
  for (size_t o = 0; o < (size_t)outputs; o++) {
    gradient[o] = 0;
    for (size_t i = n * o; i < n * (o + 1); i++)
      gradient[o] += p->work[i];
  }
  gradient[outputs] = sr_dot(p->work, p->scores, n * (size_t)outputs) / p->spread;
  sr_scale(UNIT / (double)n, gradient, (size_t)outputs + 1);
  return loss / (double)n;
}

double sr_calibrate(sr_worker *worker, const sr_sample *sample, const double *scores,
                    double *intercepts) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const int outputs = sample->outputs;
  const size_t n = (size_t)sample->rows.count, cells = n * (size_t)outputs;
  platt p = {sample, scores, sr_softened_classes(worker, sample),
             sqrt(sr_dot(scores, scores, cells) / (double)n), SR_NEW(worker, double, cells)};
  double *x = SR_NEW(worker, double, outputs + 1), slope = 0;
  for (int o = 0; o < outputs; o++) {
    const double share = sr_dot(p.y + n * (size_t)o, sample->w, n) / (double)n;
    sr_classes.link(&share, 1, outputs, 0, intercepts + o);
    x[o] = intercepts[o] / UNIT;
  }
  x[outputs] = 6 * p.spread / UNIT;
  if (p.spread > 1e-9) {
    sr_minimise(worker, &(sr_objective){evaluate, &p, (size_t)outputs + 1, 30, 1e-6}, x);
    slope = fmax(UNIT * x[outputs] / p.spread, 0);
  }
  for (int o = 0; o < outputs && slope > 0; o++)
    intercepts[o] = UNIT * x[o];
  sr_arena_release(&worker->scratch, mark);
  return slope;
}
