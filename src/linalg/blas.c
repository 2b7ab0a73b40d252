#include "linalg/blas.h"

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>
#include <math.h>
#include <string.h>

/* Multiplications in one call: about 0.15 s on the reference BLAS. */
static const double PIECE_WORK = 2.5e8;

/* LAPACK's blocked routines want this much work space per column. */
enum { WORK_PER_COLUMN = 64, CHOLESKY_PANEL = 512 };

static const int ONE = 1;

static int smaller(int a, int b) {
  return a < b ? a : b;
}

static const char *letter(sr_form form) {
  return form == SR_PLAIN ? "N" : "T";
}

/* How many items, each of so many multiplications, make one piece. */
static int piece_size(double work_per_item) {
  return (int)fmin(fmax(PIECE_WORK / (work_per_item + 1), 8), 1 << 30);
}

/* Some columns of a in its form. */
static sr_matrix columns_of(sr_matrix a, sr_form form, int first, int count) {
  return form == SR_PLAIN ? sr_part(a, 0, first, a.rows, count)
                          : sr_part(a, first, 0, count, a.columns);
}

static sr_form opposite(sr_form form) {
  return form == SR_PLAIN ? SR_TRANSPOSED : SR_PLAIN;
}

sr_matrix sr_matrix_new(sr_worker *worker, int rows, int columns) {
  return sr_view(SR_NEW(worker, double, (size_t)rows *(size_t)columns), rows, columns);
}

sr_matrix sr_matrix_zeros(sr_worker *worker, int rows, int columns) {
  return sr_view(SR_ZEROS(worker, double, (size_t)rows *(size_t)columns), rows, columns);
}

sr_matrix sr_matrix_copy(sr_worker *worker, sr_matrix a) {
  const sr_matrix copy = sr_matrix_new(worker, a.rows, a.columns);
  for (int j = 0; j < a.columns && a.rows > 0; j++)
    memcpy(sr_at(copy, 0, j), sr_at(a, 0, j), sizeof(double) * (size_t)a.rows);
  return copy;
}

void sr_mirror(sr_matrix a) {
  enum { TILE = 32 };
  for (int first = 0; first < a.rows; first += TILE)
    for (int i = first + 1; i < a.rows; i++)
      for (int j = first; j < smaller(first + TILE, i); j++)
        *sr_at(a, j, i) = *sr_at(a, i, j);
}

/* ---- Products. With nothing to sum, one call still scales the result by beta. ---- */

void sr_gemm(sr_worker *worker, double alpha, sr_matrix a, sr_form a_form, sr_matrix b,
             sr_form b_form, double beta, sr_matrix c) {
  if (c.rows == 0 || c.columns == 0) return;
  const int inner = a_form == SR_PLAIN ? a.columns : a.rows;
  const int step = piece_size((double)c.rows * c.columns);
  int done = 0;
  do {
    const int count = smaller(step, inner - done);
    const sr_matrix left = columns_of(a, a_form, done, count);
    const sr_matrix right = columns_of(b, opposite(b_form), done, count);
    F77_CALL(dgemm)
    (letter(a_form), letter(b_form), &c.rows, &c.columns, &count, &alpha, left.values, &left.stride,
     right.values, &right.stride, &beta, c.values, &c.stride FCONE FCONE);
    sr_poll(worker);
    beta = 1;
    done += count;
  } while (done < inner);
}

void sr_syrk(sr_worker *worker, double alpha, sr_matrix a, sr_form form, double beta, sr_matrix c) {
  if (c.rows == 0) return;
  const int inner = form == SR_PLAIN ? a.columns : a.rows;
  const int step = piece_size(0.5 * c.rows * c.rows);
  int done = 0;
  do {
    const int count = smaller(step, inner - done);
    const sr_matrix piece = columns_of(a, form, done, count);
    F77_CALL(dsyrk)
    ("L", letter(form), &c.rows, &count, &alpha, piece.values, &piece.stride, &beta, c.values,
     &c.stride FCONE FCONE);
    sr_poll(worker);
    beta = 1;
    done += count;
  } while (done < inner);
}

void sr_gemv(double alpha, sr_matrix a, sr_form form, const double *x, double beta, double *y) {
  if (a.rows > 0 && a.columns > 0) {
    F77_CALL(dgemv)
    (letter(form), &a.rows, &a.columns, &alpha, a.values, &a.stride, x, &ONE, &beta, y, &ONE FCONE);
    return;
  }
  for (int i = 0; i < (form == SR_PLAIN ? a.rows : a.columns); i++)
    y[i] = beta == 0 ? 0 : beta * y[i];
}

void sr_symv(double alpha, sr_matrix a, const double *x, double beta, double *y) {
  if (a.rows == 0) return;
  F77_CALL(dsymv)("L", &a.rows, &alpha, a.values, &a.stride, x, &ONE, &beta, y, &ONE FCONE);
}

/* ---- Triangular solves ---- */

static void solve_in_pieces(sr_worker *worker, bool left, sr_matrix l, sr_form form, sr_matrix b) {
  if (b.rows == 0 || b.columns == 0) return;
  const double one = 1;
  const int total = left ? b.columns : b.rows, step = piece_size(0.5 * l.rows * l.rows);
  for (int done = 0, count = 0; done < total; done += count) {
    count = smaller(step, total - done);
    const sr_matrix piece = columns_of(b, left ? SR_PLAIN : SR_TRANSPOSED, done, count);
    F77_CALL(dtrsm)
    (left ? "L" : "R", "L", letter(form), "N", &piece.rows, &piece.columns, &one, l.values,
     &l.stride, piece.values, &piece.stride FCONE FCONE FCONE FCONE);
    sr_poll(worker);
  }
}

void sr_trsm_left(sr_worker *worker, sr_matrix l, sr_form form, sr_matrix b) {
  if (b.columns == 1 && b.rows > 0) /* dtrsm would pack all of l for one vector */
    F77_CALL(dtrsv)
  ("L", letter(form), "N", &l.rows, l.values, &l.stride, b.values, &ONE FCONE FCONE FCONE);
  else solve_in_pieces(worker, true, l, form, b);
}

/* ---- Cholesky ---- */

bool sr_potrf(sr_worker *worker, sr_matrix a) {
  for (int first = 0; first < a.rows; first += CHOLESKY_PANEL) {
    const int size = smaller(CHOLESKY_PANEL, a.rows - first), next = first + size;
    const sr_matrix corner = sr_part(a, first, first, size, size);
    const sr_matrix below = sr_part(a, next, first, a.rows - next, size);
    int info = 0;
    F77_CALL(dpotrf)("L", &size, corner.values, &a.stride, &info FCONE);
    if (info != 0) return false;
    solve_in_pieces(worker, false, corner, SR_TRANSPOSED, below);
    sr_syrk(worker, -1, below, SR_PLAIN, 1, sr_part(a, next, next, below.rows, below.rows));
  }
  return true;
}

void sr_potrs(sr_worker *worker, sr_matrix l, sr_matrix b) {
  sr_trsm_left(worker, l, SR_PLAIN, b);
  sr_trsm_left(worker, l, SR_TRANSPOSED, b);
}

/* A trailing block of the inverse depends on that block of the factor alone. */
static sr_matrix invert_first_panel(sr_worker *worker, sr_matrix l) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const sr_matrix panel = sr_matrix_zeros(worker, l.rows, CHOLESKY_PANEL / 4);
  for (int j = 0; j < panel.columns; j++)
    *sr_at(panel, j, j) = 1;
  sr_potrs(worker, l, panel);
  for (int j = 0; j < panel.columns; j++)
    memcpy(sr_at(l, j, j), sr_at(panel, j, j), sizeof(double) * (size_t)(l.rows - j));
  sr_arena_release(&worker->scratch, mark);
  return sr_part(l, panel.columns, panel.columns, l.rows - panel.columns, l.rows - panel.columns);
}

void sr_potri(sr_worker *worker, sr_matrix l) {
  while (l.rows > CHOLESKY_PANEL)
    l = invert_first_panel(worker, l);
  if (l.rows == 0) return;
  int info = 0;
  F77_CALL(dpotri)("L", &l.rows, l.values, &l.stride, &info FCONE);
  if (info != 0) sr_fail(worker, "A singular matrix cannot be inverted.");
  sr_poll(worker);
}

int sr_pstrf(sr_worker *worker, sr_matrix a, double tolerance, int *pivot) {
  if (a.rows == 0) return 0;
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  double *work = SR_NEW(worker, double, 2 * (size_t)a.rows);
  int rank = 0, info = 0;
  for (int i = 0; i < a.rows; i++) /* dpstrf may leave them unset at rank 0 */
    pivot[i] = i + 1;
  F77_CALL(dpstrf)("L", &a.rows, a.values, &a.stride, pivot, &rank, &tolerance, work, &info FCONE);
  for (int i = 0; i < a.rows; i++)
    pivot[i]--;
  sr_arena_release(&worker->scratch, mark);
  sr_poll(worker);
  return rank;
}

/* ---- Orthogonal factorisations ---- */

/* The extra columns hold the triangular factor of a block of reflectors. */
static int work_size(int columns) {
  return (int)fmin(WORK_PER_COLUMN * (columns + 2.0 * WORK_PER_COLUMN), 2e9);
}

sr_tridiagonal sr_sytrd(sr_worker *worker, sr_matrix a) {
  const sr_tridiagonal t = {a, SR_NEW(worker, double, a.rows), SR_ZEROS(worker, double, a.rows),
                            SR_NEW(worker, double, a.rows)};
  if (a.rows == 0) return t;
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  int size = work_size(a.rows), info = 0;
  F77_CALL(dsytrd)
  ("L", &a.rows, a.values, &a.stride, t.diagonal, t.off_diagonal, t.tau,
   SR_NEW(worker, double, size), &size, &info FCONE);
  sr_arena_release(&worker->scratch, mark);
  sr_poll(worker);
  return t;
}

static void reflect(sr_worker *worker, sr_matrix qr, const double *tau, sr_form form, sr_matrix b) {
  const int reflectors = smaller(qr.rows, qr.columns);
  if (reflectors == 0 || b.columns == 0) return;
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const int step = smaller(piece_size((double)qr.rows * reflectors), b.columns);
  /* Little work space selects the unblocked form, which is quicker for a few columns. */
  int size = step < 8 ? step : work_size(step), info = 0;
  double *work = SR_NEW(worker, double, size);
  for (int done = 0, count = 0; done < b.columns; done += count) {
    count = smaller(step, b.columns - done);
    F77_CALL(dormqr)
    ("L", letter(form), &b.rows, &count, &reflectors, qr.values, &qr.stride, tau, sr_at(b, 0, done),
     &b.stride, work, &size, &info FCONE FCONE);
    sr_poll(worker);
  }
  sr_arena_release(&worker->scratch, mark);
}

void sr_ormtr(sr_worker *worker, const sr_tridiagonal *t, sr_form form, sr_matrix b) {
  const int size = b.rows - 1; /* q leaves the first row alone, and is a QR factor below it */
  if (size > 0)
    reflect(worker, sr_part(t->reflectors, 1, 0, size, size), t->tau, form,
            sr_part(b, 1, 0, size, b.columns));
}

void sr_syevr(sr_worker *worker, sr_matrix a, double *values, sr_matrix vectors) {
  if (a.rows == 0) return;
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const double zero = 0;
  int size = work_size(a.rows), int_size = 10 * a.rows, found = 0, info = 0;
  int *support = SR_NEW(worker, int, 2 * (size_t)a.rows), *int_work = SR_NEW(worker, int, int_size);
  F77_CALL(dsyevr)
  ("V", "A", "L", &a.rows, a.values, &a.stride, &zero, &zero, &ONE, &ONE, &zero, &found, values,
   vectors.values, &vectors.stride, support, SR_NEW(worker, double, size), &size, int_work,
   &int_size, &info FCONE FCONE FCONE);
  if (info != 0) sr_fail(worker, "LAPACK found no eigenvalues.");
  sr_arena_release(&worker->scratch, mark);
  sr_poll(worker);
}
