#include "linear/anchor.h"

#include <string.h>

#include "linalg/vector.h"
#include "linear/hessian.h"

sr_anchor sr_anchor_new(sr_worker *worker, const sr_likelihood *likelihood, sr_choice features,
                        const double *point) {
  const int size = likelihood->scores * (features.count + 1);
  int *listed = SR_NEW(worker, int, features.count);
  for (int k = 0; k < features.count; k++)
    listed[k] = sr_chosen(features, k);
  sr_anchor anchor = {.features = {listed, features.count},
                      .point = sr_matrix_copy(worker, sr_view(point, size, 1)).values,
                      .gradient = SR_NEW(worker, double, size),
                      .hessian = sr_hessian_of(worker, likelihood, features),
                      .likelihood = *likelihood};
  anchor.likelihood.derivative = sr_matrix_copy(worker, likelihood->derivative);
  sr_likelihood_gradient(worker, likelihood, features, anchor.gradient);
  return anchor;
}

/* One of the fold's coefficients, in terms of the whole's. */
typedef struct {
  int place, score;
  double stretch, shift; /* its feature is stretch * the whole's + shift */
  double value;          /* of its feature in the row left out */
} term;

/* The intercepts, then the slopes of the features that the fold keeps, which go to `kept`. */
static int list_terms(const sr_anchor *whole, const sr_departure *departure, term *terms,
                      int *kept) {
  const int scores = whole->likelihood.scores;
  int count = 0;
  for (int c = 0; c < scores; c++)
    *terms++ = (term){c, c, 1, 0, 1};
  for (int k = 0; k < whole->features.count; k++) {
    const int j = whole->features.index[k];
    if (departure->own[j] < 0) continue;
    kept[count++] = departure->own[j];
    const double stretch = departure->stretch[j], shift = departure->shift[j];
    const double value = sr_regressor_at(whole->likelihood.x->column + j, departure->row);
    for (int c = 0; c < scores; c++)
      *terms++ = (term){(k + 1) * scores + c, c, stretch, shift, stretch * value + shift};
  }
  return count;
}

/* Derivatives change with the features as the features themselves do. The row's part is its
 * features times `in_scores`. */
static void carry(const term *terms, int size, const double *from, const double *in_scores,
                  double growth, double *out) {
  for (int i = 0; i < size; i++) {
    const term t = terms[i];
    out[i] = growth *
             (t.stretch * from[t.place] + t.shift * from[t.score] - t.value * in_scores[t.score]);
  }
}

sr_anchor sr_anchor_without(sr_worker *worker, const sr_anchor *whole,
                            const sr_departure *departure) {
  const sr_likelihood *l = &whole->likelihood;
  const int scores = l->scores, room = whole->hessian.rows;
  term *terms = SR_NEW(worker, term, room);
  int *kept = SR_NEW(worker, int, whole->features.count);
  const int count = list_terms(whole, departure, terms, kept), size = scores * (count + 1);
  const sr_anchor fold = {.features = {kept, count},
                          .point = SR_NEW(worker, double, size),
                          .gradient = SR_NEW(worker, double, size),
                          .hessian = sr_matrix_new(worker, size, size)};
  const double growth = 1 / (1 - l->x->weight[departure->row]);
  double *in_scores = SR_NEW(worker, double, scores), *column = SR_NEW(worker, double, room);
  for (int c = 0; c < scores; c++)
    in_scores[c] = *sr_at(l->derivative, departure->row, c);
  carry(terms, size, whole->gradient, in_scores, growth, fold.gradient);

  const sr_matrix of_row = sr_hessian_of_row(worker, l, departure->row);
  for (int i = 0; i < size; i++) {
    const term t = terms[i];
    fold.point[i] = whole->point[t.place] / t.stretch;
    fold.point[t.score] += i < scores ? departure->response_shift : -t.shift * fold.point[i];
    memset(column, 0, sizeof(double) * (size_t)room);
    sr_axpy(t.stretch, sr_at(whole->hessian, 0, t.place), column, (size_t)room);
    sr_axpy(t.shift, sr_at(whole->hessian, 0, t.score), column, (size_t)room);
    for (int c = 0; c < scores; c++)
      in_scores[c] = t.value * *sr_at(of_row, c, t.score);
    carry(terms, size, column, in_scores, growth, sr_at(fold.hessian, 0, i));
  }
  return fold;
}
