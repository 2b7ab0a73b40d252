#' Limits and options
#'
#' A job past a limit is refused at once, with its size and the way out. A learner's own limits are
#' on its help page.
#'
#' | What | Limit |
#' |---|---|
#' | Level-one matrix: 8 bytes x held-out rows x candidates (x classes, past two) | 16 GB |
#' | The trees of one forest or boosted model | 16 GB |
#' | Sparse predictors made dense, for any learner but the linear ones | 2 GB |
#' | Rows; columns | 2,147,483,647 each |
#' | Classes | 200 |
#' | Largest size in a column that is not all zeros | 1e-100 to 1e100 |
#' | Largest case weight over the smallest positive one | 1e30 |
#' | Columns that `.` may stand for inside an interaction | 200 |
#' | One interaction | 10,000 columns or 1,000,000 levels |
#'
#' @section Options:
#' * `stackreg.threads`: the default number of threads; see [stackreg()] for what holds if it is
#'   unset. Small jobs use one. A threaded BLAS has its own setting; on Linux, OpenBLAS is held to
#'   one thread while learners that use threads are fitted.
#' * `stackreg.max_bytes`: the limit on the level-one matrix and on trees, `16e9` if unset. The
#'   limit on sparse predictors made dense is an eighth of it.
#' * `stackreg.progress`: whether long fits report progress; `interactive()` if unset.
#' * `stackreg.progress_after`: the seconds before they begin to, 2 if unset.
#'
#' @name stackreg-limits
NULL

#' @param bytes `numeric(1)`, what is needed.
#' @param what,remedy `character(1)`, for the message.
#' @param share `numeric(1)`, the part of the memory limit that it may take.
#' @noRd
check_memory <- function(bytes, what, remedy, share = 1) {
  limit <- getOption("stackreg.max_bytes")
  limit <- share * if (is.null(limit)) 16e9 else check_number(limit, 0, name = "stackreg.max_bytes")
  if (bytes > limit) {
    abort(
      "limit", what, " would take ", signif(bytes / 1e9, 3L), " GB, and the limit is ",
      signif(limit / 1e9, 3L), " GB. ", remedy, " Or raise options(stackreg.max_bytes)."
    )
  }
}

check_gram_size <- function(columns, what, instead) {
  if (columns > 10000L) {
    abort("limit", what, " takes at most 10000 columns, not ", columns, "; use `", instead, "`.")
  }
}
