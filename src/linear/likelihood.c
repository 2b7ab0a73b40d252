#include "linear/likelihood.h"

#include "core/simd.h"
#include "linalg/softmax.h"
#include "linalg/vector.h"

enum { ROWS_PER_POLL = 1 << 15 };

static const double LEAST_CURVATURE = 1e-10; /* relative to the outputs' variance */

static bool varies(const double *y, int rows) {
  for (int i = 1; i < rows; i++)
    if (y[i] != y[0]) return true;
  return false;
}

sr_likelihood sr_likelihood_new(sr_worker *worker, const sr_regressors *x, bool logistic) {
  sr_likelihood l = {.x = x,
                     .logistic = logistic,
                     .output = SR_NEW(worker, int, x->outputs),
                     .share = SR_NEW(worker, double, x->outputs),
                     .y = sr_matrix_new(worker, x->rows, x->outputs)};
  for (int o = 0; o < x->outputs; o++) {
    const double origin = logistic ? x->origin[x->width + o] : 0;
    double *y = sr_at(l.y, 0, l.scores);
    for (int i = 0; i < x->rows; i++)
      y[i] = *sr_at(x->response, i, o) + origin;
    l.share[o] = sr_dot(y, x->weight, (size_t)x->rows);
    l.least_curvature += 4 * LEAST_CURVATURE * fabs(l.share[o] * (1 - l.share[o]));
    if (!logistic || varies(y, x->rows)) l.output[l.scores++] = o;
  }
  l.least_curvature = fmin(fmax(l.least_curvature, 1e-26), LEAST_CURVATURE);
  l.derivative = sr_matrix_new(worker, x->rows, l.scores);
  return l;
}

void sr_likelihood_start(const sr_likelihood *l, double *intercepts) {
  for (int c = 0; c < l->scores; c++) {
    const double share = l->share[l->output[c]], rest = l->scores > 1 ? 1 : 1 - share;
    intercepts[c] = l->logistic && l->x->centred ? log(fmax(share, 1e-300) / fmax(rest, 1e-16)) : 0;
  }
}

SR_KERNEL(squared_error, (double *score, const double *y, const double *w, int rows, double *loss),
          (score, y, w, rows, loss)) {
  double sum = 0;
  SR_SIMD(reduction(+ : sum))
  for (int i = 0; i < rows; i++) {
    const double error = score[i] - y[i];
    score[i] = w[i] * error;
    sum += score[i] * error;
  }
  *loss += sum / 2;
}

double sr_likelihood_at(sr_worker *worker, const sr_likelihood *l, sr_columns features,
                        const double *coefficients) {
  const sr_regressors *x = l->x;
  for (int c = 0; c < l->scores; c++) {
    double *score = sr_at(l->derivative, 0, c);
    const double intercept = coefficients[c];
    for (int i = 0; i < x->rows; i++)
      score[i] = intercept;
  }
  sr_regressors_times(worker, x, features, coefficients + l->scores, l->derivative);
  double loss = 0;
  for (int first = 0, rows = 0; first < x->rows; first += rows) {
    rows = x->rows - first < ROWS_PER_POLL ? x->rows - first : ROWS_PER_POLL;
    double *score = l->derivative.values + first;
    const double *y = l->y.values + first, *w = x->weight + first;
    if (l->logistic)
      loss += sr_softmax_loss(score, y, w, (size_t)x->rows, rows, l->scores);
    else
      squared_error(score, y, w, rows, &loss);
    sr_poll(worker);
  }
  return loss;
}

SR_KERNEL(add_up, (const double *x, int count, double *total), (x, count, total)) {
  double sum = 0;
  SR_SIMD(reduction(+ : sum))
  for (int i = 0; i < count; i++)
    sum += x[i];
  *total = sum;
}

void sr_likelihood_gradient(sr_worker *worker, const sr_likelihood *l, sr_columns features,
                            double *gradient) {
  for (int c = 0; c < l->scores; c++)
    add_up(sr_at(l->derivative, 0, c), l->x->rows, gradient + c);
  sr_regressors_dot(worker, l->x, features, l->derivative, gradient + l->scores);
}

SR_KERNEL(log_loss_curvature,
          (const sr_likelihood *l, int score, int other, int first, int count, double *out),
          (l, score, other, first, count, out)) {
  const double *derivative = sr_at(l->derivative, first, score), *y = sr_at(l->y, first, score);
  const double *other_derivative = sr_at(l->derivative, first, other);
  const double *other_y = sr_at(l->y, first, other), *w = l->x->weight + first;
  const double same = score == other, least = l->least_curvature;
  SR_SIMD()
  for (int i = 0; i < count; i++) {
    const double weighted = derivative[i] + w[i] * y[i];
    out[i] = fabs(weighted * (other_derivative[i] / w[i] + other_y[i] - same)) + w[i] * least;
  }
}

void sr_likelihood_curvature(const sr_likelihood *l, int score, int other, int first, int count,
                             double *out) {
  if (l->logistic) log_loss_curvature(l, score, other, first, count, out);
  for (int i = 0; !l->logistic && i < count; i++)
    out[i] = l->x->weight[first + i];
}

/* The penalty is convex in the shift, with a kink at each slope. So walk from zero, kink by kink,
 * while it falls. `side` is the direction. */
static double best_shift(const double *slopes, int count, sr_penalty penalty, double side) {
  double sum = 0;
  for (int c = 0; c < count; c++)
    sum += side * slopes[c];
  for (double shift = 0;;) {
    double kink = INFINITY;
    int beyond = 0;
    for (int c = 0; c < count; c++) {
      const double slope = side * slopes[c];
      beyond += slope > shift;
      if (slope > shift && slope < kink) kink = slope;
    }
    const double fall = penalty.l1 * (2 * beyond - count) + penalty.l2 * (sum - count * shift);
    if (!(fall > 0) || beyond == 0) return side * shift;
    if (fall < penalty.l2 * count * (kink - shift))
      return side * (shift + fall / (penalty.l2 * count));
    shift = kink;
  }
}

void sr_likelihood_recentre(const sr_likelihood *l, sr_penalty penalty, double *slopes) {
  double shift = best_shift(slopes, l->scores, penalty, 1);
  if (shift == 0) shift = best_shift(slopes, l->scores, penalty, -1);
  for (int c = 0; c < l->scores; c++)
    slopes[c] -= shift;
}
