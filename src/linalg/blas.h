/* Typed calls of R's BLAS and LAPACK, for the main thread only. A symmetric matrix is read and
 * written in its lower triangle. Any size may be zero. Products, solves and Cholesky factors are
 * cut into pieces and poll between them; the other factorisations are one call each. */
#ifndef SR_BLAS_H
#define SR_BLAS_H

#include <stdbool.h>
#include <stddef.h>

#include "core/worker.h"

/* A view of column-major values. */
typedef struct {
  double *values;
  int rows, columns;
  int stride; /* between columns */
} sr_matrix;

/* A view of constant values must only be passed where a matrix is read. */
static inline sr_matrix sr_view(const double *values, int rows, int columns) {
  return (sr_matrix){(double *)values, rows, columns, rows > 0 ? rows : 1};
}

static inline double *sr_at(sr_matrix a, int row, int column) {
  return a.values + (size_t)row + (size_t)a.stride * (size_t)column;
}

static inline void sr_swap_rows(sr_matrix a, int i, int j) {
  for (int k = 0; k < a.columns; k++) {
    const double moved = *sr_at(a, i, k);
    *sr_at(a, i, k) = *sr_at(a, j, k);
    *sr_at(a, j, k) = moved;
  }
}

static inline sr_matrix sr_part(sr_matrix a, int row, int column, int rows, int columns) {
  return (sr_matrix){rows > 0 && columns > 0 ? sr_at(a, row, column) : a.values, rows, columns,
                     a.stride};
}

/* In scratch memory. */
sr_matrix sr_matrix_new(sr_worker *worker, int rows, int columns);
sr_matrix sr_matrix_zeros(sr_worker *worker, int rows, int columns);
sr_matrix sr_matrix_copy(sr_worker *worker, sr_matrix a);

/* Copies the lower triangle to the upper. It calls no BLAS, so any thread may use it. */
void sr_mirror(sr_matrix a);

typedef enum { SR_PLAIN, SR_TRANSPOSED } sr_form;

/* c = alpha a b + beta c, with a and b each in its form (dgemm). The reference BLAS is quickest
 * when a is plain. */
void sr_gemm(sr_worker *worker, double alpha, sr_matrix a, sr_form a_form, sr_matrix b,
             sr_form b_form, double beta, sr_matrix c);

/* c = alpha a a' + beta c, or alpha a'a + beta c when transposed (dsyrk). The reference BLAS is
 * quickest when a is plain, and then skips its zeros. */
void sr_syrk(sr_worker *worker, double alpha, sr_matrix a, sr_form form, double beta, sr_matrix c);

/* y = alpha a x + beta y (dgemv, dsymv). */
void sr_gemv(double alpha, sr_matrix a, sr_form form, const double *x, double beta, double *y);
void sr_symv(double alpha, sr_matrix a, const double *x, double beta, double *y);

/* b = l^-1 b, for a lower triangular l in its form (dtrsm). */
void sr_trsm_left(sr_worker *worker, sr_matrix l, sr_form form, sr_matrix b);

/* Overwrites a with l, where a = l l' (dpotrf). False unless a is positive definite. */
bool sr_potrf(sr_worker *worker, sr_matrix a);

/* b = (l l')^-1 b. */
void sr_potrs(sr_worker *worker, sr_matrix l, sr_matrix b);

/* Overwrites l with the lower triangle of (l l')^-1 (dpotri). */
void sr_potri(sr_worker *worker, sr_matrix l);

/* Cholesky with pivoting, until no pivot exceeds `tolerance` (dpstrf). Returns the rank; row i of
 * the factor belongs to row pivot[i] of a, from 0. */
int sr_pstrf(sr_worker *worker, sr_matrix a, double tolerance, int *pivot);

/* a = q t q' with t tridiagonal (dsytrd). The arrays are in scratch memory. */
typedef struct {
  sr_matrix reflectors; /* the overwritten a */
  double *diagonal, *off_diagonal, *tau;
} sr_tridiagonal;

sr_tridiagonal sr_sytrd(sr_worker *worker, sr_matrix a);

/* b = q b, with q in its form (dormtr). */
void sr_ormtr(sr_worker *worker, const sr_tridiagonal *t, sr_form form, sr_matrix b);

/* Ascending eigenvalues and their vectors; a is destroyed (dsyevr). */
void sr_syevr(sr_worker *worker, sr_matrix a, double *values, sr_matrix vectors);

#endif
