# How many threads a job gets.

check_threads <- function(threads) {
  if (is.null(threads)) threads <- getOption("stackreg.threads", 2L)
  if (identical(threads, 1) || identical(threads, 2L)) as.integer(threads) else check_count(threads)
}

usable_threads <- function(threads) if (isTRUE(process$is_worker)) 1L else threads
