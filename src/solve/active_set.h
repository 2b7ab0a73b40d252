/* Lawson and Hanson's active-set method, on an updated triangular factor of the member columns.
 * An engine supplies the algebra: from cross-products (quadratic.c) or from the columns themselves
 * (orthogonal.c).
 *
 * Source: Lawson and Hanson (1974), Solving Least Squares Problems, chapter 23. */
#ifndef SR_ACTIVE_SET_H
#define SR_ACTIVE_SET_H

#include "core/worker.h"

typedef struct sr_active_set sr_active_set;

typedef struct {
  /* Writes the count + 1 entries that `column` adds to the factor. Returns false if it depends on
   * the members. A column that is `wanted` lowers the loss, so is refused only as a last resort. */
  bool (*append)(sr_active_set *set, int column, bool wanted, double *entries);
  /* Optional. Rows `row` and `row + 1` of the factor were rotated. */
  void (*rotated)(sr_active_set *set, int row, double cosine, double sine);
  /* Optional. The factor lost its last row, number `count`. */
  void (*shrunk)(sr_active_set *set);
  /* Writes the right-hand side whose back-substitution is the members' least-squares solution. */
  void (*project)(sr_active_set *set, double *side);
  /* At that solution: scores each column that is not a member, positive if it surely lowers the
   * loss, and returns the loss. */
  double (*score)(sr_active_set *set, double *scores);
} sr_engine;

struct sr_active_set {
  sr_worker *worker;
  const sr_engine *engine;
  void *context;
  int columns, capacity;
  double *x; /* per column; zero outside the set */

  /* Filled in by the method. */
  int count;
  int *member;     /* columns, in the factor's order */
  bool *is_member; /* per column */
  double **factor; /* upper triangular, by column */
  int iterations;  /* columns that entered */
};

static inline void sr_rotate(double *upper, double *lower, double cosine, double sine) {
  const double first = *upper;
  *upper = cosine * first + sine * *lower;
  *lower = cosine * *lower - sine * first;
}

/* Minimises over x >= 0, starting from set->x. Returns false if it met its limit on iterations. */
bool sr_active_set_solve(sr_active_set *set);

/* Minimises over all x. A column that depends on earlier ones gets zero. */
void sr_active_set_solve_free(sr_active_set *set);

/* Solves factor' * result = side, in place. */
void sr_active_set_forward(const sr_active_set *set, double *side);

#endif
