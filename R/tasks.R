#' Apply a function to independent items, each under its own seed
#'
#' The results do not depend on where the items run.
#'
#' @param items A `list` or vector.
#' @param fun A `function` of an item and `...`.
#' @param threads `integer(1)`: how many processes to fork, if `fork`.
#' @param fork `logical(1)`: whether the work is mostly R code, which threads cannot share.
#' @noRd
map_tasks <- function(items, fun, ..., threads = 1L, fork = FALSE) {
  seeds <- draw_seeds(length(items))
  run <- function(i) with_seed(seeds[i], fun(items[[i]], ...))
  if (!fork || threads == 1L || .Platform$OS.type == "windows") {
    return(lapply(seq_along(items), run))
  }
  results <- parallel::mclapply(seq_along(items), run, mc.cores = threads)
  for (result in results) {
    if (inherits(result, "try-error")) stop(attr(result, "condition"))
    if (is.null(result)) abort("worker", "A worker process was lost.")
  }
  results
}

with_seed <- function(seed, code) {
  saved <- globalenv()$.Random.seed
  on.exit(if (!is.null(saved)) assign(".Random.seed", saved, globalenv())) # nolint: object_name_linter.
  set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  code
}
