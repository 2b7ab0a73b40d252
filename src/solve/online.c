/* MLpol: Gaillard, Stoltz and van Erven (2014), "A second-order bound with excess losses", COLT.
 * BOA: Wintenberger (2017), "Optimal learning with Bernstein online aggregation", Machine Learning
 * 106. Both see the loss through its tangent at the combined forecast, and so compete with the best
 * fixed average. An absent forecaster has no regret. */
#include "solve/online.h"

#include <math.h>

#include "core/vector_math.h"

/* BOA's rate is 1 / sqrt(this * squares), as in the opera package. */
static const double boa_inflation = 2.2;
static const double least_mean = 1e-6;

typedef struct {
  sr_online online;
  sr_regrets state;
  double *predicted;
  double *rate;    /* BOA's, per forecaster; 0 until it has had a regret */
  double *present; /* 0 or 1, in the row last read */
  double *z;       /* that row, forecaster fastest, with 0 for the absent */
  double *weight, *regret;
  size_t row; /* which row that is */
  double present_count;
} learner;

SR_INLINE void read_row(learner *self, size_t row) {
  if (row == self->row) return;
  const size_t count = (size_t)self->online.forecasters, outputs = (size_t)self->online.outputs;
  const size_t rows = (size_t)self->online.rows;
  int present_count = 0;
  for (size_t o = 0; o < outputs; o++) {
    const double *from = self->online.z + row + rows * o;
    present_count = 0;
    for (size_t k = 0; k < count; k++, from += rows * outputs) {
      const bool present = !isnan(*from);
      self->z[o * count + k] = present ? *from : 0;
      self->present[k] = present;
      present_count += present;
    }
  }
  self->row = row;
  self->present_count = present_count;
}

SR_INLINE double dot(const double *a, const double *b, int count) {
  double even = 0, odd = count % 2 ? a[count - 1] * b[count - 1] : 0;
  for (int k = 0; k + 1 < count; k += 2) {
    even += a[k] * b[k];
    odd += a[k + 1] * b[k + 1];
  }
  return even + odd;
}

SR_INLINE void weigh_mlpol(const learner *self) {
  const double *regret = self->state.regret, *squares = self->state.squares;
  const double largest = *self->state.largest > 0 ? *self->state.largest : 1;
  SR_SIMD()
  for (int k = 0; k < self->online.forecasters; k++)
    self->weight[k] = self->present[k] * sr_at_least(regret[k], 0) / (squares[k] + largest);
}

/* A forecaster without a record gets the mean weight of the others. */
SR_INLINE void weigh_boa(const learner *self) {
  const int count = self->online.forecasters;
  double *weight = self->weight;
  double highest = -INFINITY;
  int judged = 0;
  for (int k = 0; k < count; k++) {
    weight[k] = self->rate[k] * self->state.regret[k];
    if (self->present[k] * self->rate[k] == 0) continue;
    highest = weight[k] > highest ? weight[k] : highest;
    judged++;
  }
  SR_SIMD()
  for (int k = 0; k < count; k++)
    weight[k] = self->present[k] * self->rate[k] * sr_exp(-sr_at_least(highest - weight[k], 0));
  if (judged == 0 || judged == self->present_count) return;
  const double mean = dot(weight, self->present, count) / judged;
  for (int k = 0; k < count; k++)
    if (self->rate[k] == 0) weight[k] = self->present[k] * mean;
}

SR_INLINE void forecast(learner *self, size_t row, double *weights) {
  const int count = self->online.forecasters;
  const size_t rows = (size_t)self->online.rows;
  read_row(self, row);
  if (self->online.rule == SR_MLPOL)
    weigh_mlpol(self);
  else
    weigh_boa(self);
  const double total = dot(self->weight, self->present, count);
  const double *weight = total > 0 ? self->weight : self->present;
  const double scale = 1 / (total > 0 ? total : self->present_count);
  for (int k = 0; k < count; k++)
    weights[row + rows * (size_t)k] = weight[k] * scale;
  for (size_t o = 0; o < (size_t)self->online.outputs; o++)
    self->predicted[row + rows * o] = dot(weight, self->z + o * (size_t)count, count) * scale;
}

SR_INLINE double loss_slope(double mean, double y, const double *powers) {
  double slope = mean - y;
  if (powers[0] > 0 && slope != 0) slope /= pow(fmax(mean, least_mean * y), powers[0]);
  if (powers[1] > 0) slope /= pow(fmax(1 - mean, least_mean), powers[1]);
  return slope;
}

/* How much less each forecaster would have lost than the combination did. A difference within
 * rounding counts as none: the rules have no scale, and would take it for evidence. */
SR_INLINE void find_regrets(learner *self, size_t row) {
  const sr_online *online = &self->online;
  const size_t count = (size_t)online->forecasters;
  const double case_weight = online->case_weights ? online->case_weights[row] : 1;
  read_row(self, row);
  for (size_t o = 0; o < (size_t)online->outputs; o++) {
    const size_t at = row + (size_t)online->rows * o;
    const double mean = self->predicted[at], rounding = 1e-14 * fabs(mean), earlier = o > 0;
    const double slope = case_weight * loss_slope(mean, online->y[at], online->variance_powers);
    const double *z = self->z + o * count;
    SR_SIMD()
    for (size_t k = 0; k < count; k++) {
      const double gap = sr_if_negative(fabs(mean - z[k]) - rounding, 0, mean - z[k]);
      self->regret[k] = earlier * self->regret[k] + self->present[k] * slope * gap;
    }
  }
}

SR_INLINE double boa_rate(double squares) {
  return squares > 0 ? 1 / sqrt(boa_inflation * squares) : 0;
}

SR_INLINE void learn(learner *self, size_t row) {
  const int count = self->online.forecasters;
  const sr_regrets state = self->state;
  double *regret = self->regret;
  find_regrets(self, row);
  for (int k = 0; *state.unit == 0 && k < count; k++)
    if (isnormal(regret[k])) *state.unit = ldexp(1, -ilogb(regret[k]));
  const double unit = *state.unit;
  double largest = *state.largest;
  SR_SIMD(reduction(max : largest))
  for (int k = 0; k < count; k++) {
    const double scaled = regret[k] * unit, square = scaled * scaled;
    state.regret[k] += scaled;
    state.squares[k] += square;
    largest = square > largest ? square : largest;
    regret[k] = square;
  }
  *state.largest = largest;
  for (int k = 0; self->online.rule == SR_BOA && k < count; k++) {
    self->rate[k] = boa_rate(state.squares[k]);
    state.regret[k] -= self->rate[k] * regret[k];
  }
}

SR_KERNEL(run_steps, (sr_worker * worker, learner *self, double *weights),
          (worker, self, weights)) {
  const sr_timeline timeline = self->online.timeline;
  for (int step = 0, known = 0; step < timeline.steps; step++) {
    if (step % 256 == 0) sr_poll(worker);
    for (; known < timeline.end[step]; known++)
      learn(self, (size_t)timeline.matured[known] - 1);
    forecast(self, (size_t)timeline.row[step] - 1, weights);
  }
}

void sr_weigh_online(sr_worker *worker, const sr_online *online, sr_regrets state, double *weights,
                     double *predicted) {
  const size_t count = (size_t)online->forecasters;
  learner self = {.online = *online,
                  .state = state,
                  .rate = SR_NEW(worker, double, count),
                  .present = SR_NEW(worker, double, count),
                  .z = SR_NEW(worker, double, (size_t)online->outputs *count),
                  .weight = SR_NEW(worker, double, count),
                  .regret = SR_ZEROS(worker, double, count),
                  .row = (size_t)online->rows};
  self.predicted = predicted;
  for (size_t k = 0; k < count; k++)
    self.rate[k] = boa_rate(state.squares[k]);
  run_steps(worker, &self, weights);
}
