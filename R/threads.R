# How many threads a job gets.

#' @param threads `integer(1)`, or `NULL` for the default.
#' @noRd
check_threads <- function(threads) {
  if (is.null(threads)) threads <- getOption("stackreg.threads")
  if (is.null(threads)) default_threads() else check_count(threads)
}

#' Half of the cores, since the other half are often their twins and the user has other work. Past
#' 16 threads there are too few folds to share, and each thread takes memory.
#'
#' @param cores `integer(1)`, the cores that the process is allowed.
#' @noRd
default_threads <- function(cores = allowed_cores()) {
  share <- if (is_cluster_node()) 1L else min(max(cores %/% 2L, 2L), 16L)
  min(count_in_variable("OMP_NUM_THREADS", unset = share), thread_limit(cores))
}

#' What becomes of a number of threads, whoever chose it. Workers and forks already share the cores
#' among themselves.
#' @noRd
usable_threads <- function(threads) {
  if (threads == 1L || isTRUE(process$is_worker) || is_forked()) {
    return(1L)
  }
  min(threads, thread_limit(allowed_cores()))
}

thread_limit <- function(cores) {
  checks <- Sys.getenv(c("_R_CHECK_PACKAGE_NAME_", "_R_CHECK_LIMIT_CORES_"), names = FALSE)
  is_checked <- !all(checks %in% c("", "false", "FALSE"))
  min(cores, count_in_variable("OMP_THREAD_LIMIT", unset = cores), if (is_checked) 2L)
}

#' OpenMP's variables may list a count for each level of nesting
#' @noRd
count_in_variable <- function(name, unset) {
  text <- Sys.getenv(name)
  count <- if (nzchar(text)) strtoi(gsub(",.*| ", "", text, useBytes = TRUE), 10L)
  if (isTRUE(count >= 1L)) count else unset
}

# Only parallel knows of a fork that came before this package was loaded.
is_forked <- function() {
  is_child <- if (isNamespaceLoaded("parallel")) asNamespace("parallel")$isChild
  !is.null(is_child) && is_child()
}

# The processes that parallel, future and mirai start.
is_cluster_node <- function() {
  if (is.null(process$is_node)) {
    starts <- "[.](work|slave)RSOCK|mirai::daemon"
    process$is_node <- any(grepl(starts, commandArgs(), useBytes = TRUE))
  }
  process$is_node
}

allowed_cores <- function() {
  if (is.null(process$quota)) process$quota <- cpu_quota()
  as.integer(min(.Call(C_processor_count), ceiling(process$quota)))
}

#' The cores' worth of time that Linux's control groups allow, as in a container
#'
#' @param root `character(1)`, the folder that holds `proc` and `sys`.
#' @return `numeric(1)`, `Inf` if there is no quota.
#' @noRd
cpu_quota <- function(root = "") {
  read <- function(...) {
    files <- file.path(root, ...)
    unlist(lapply(files[file.access(files, 4L) == 0L], readLines, warn = FALSE))
  }
  # A group's ancestors limit it too. Version 2 of the groups has one file, and version 1 has two.
  own <- grep("^0::|[:,]cpu[:,]", read("proc/self/cgroup"), value = TRUE, useBytes = TRUE)
  steps <- strsplit(sub("^[^/]*", "", own, useBytes = TRUE), "/", fixed = TRUE, useBytes = TRUE)
  groups <- unlist(lapply(steps, Reduce, f = file.path, accumulate = TRUE))
  quotas <- vapply(unique(groups), function(group) {
    text <- c(
      read("sys/fs/cgroup", group, "cpu.max"),
      read("sys/fs/cgroup/cpu", group, c("cpu.cfs_quota_us", "cpu.cfs_period_us"))
    )
    microseconds <- strtoi(unlist(strsplit(as.character(text), " ", fixed = TRUE)), 10L)
    microseconds[1L] / microseconds[2L]
  }, 0)
  min(quotas[which(quotas > 0)], Inf)
}
