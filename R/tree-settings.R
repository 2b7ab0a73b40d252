# What the tree learners share in checking and completing their settings.

#' Fill in the settings that were left `NULL`
#'
#' @param settings,defaults Named `list`s.
#' @noRd
with_defaults <- function(settings, defaults) {
  for (name in names(defaults)) {
    if (is.null(settings[[name]])) settings[[name]] <- defaults[[name]]
  }
  settings
}

check_share <- function(x, name = deparse(substitute(x))) {
  share <- check_number(x, 0, 1, name)
  if (share == 0) abort("argument", "`", name, "` must be above 0 and at most 1, not 0.")
  share
}

check_count_or_share <- function(x, name = deparse(substitute(x))) {
  is_share <- is.numeric(x) && length(x) == 1L && isTRUE(x > 0 && x < 1)
  if (is_share) as.double(x) else check_count(x, name = name)
}

#' @param bytes `numeric(1)`, the expected size of one fit's trees.
#' @param kind,count `character(1)`: the learner, and its argument that counts the trees.
#' @noRd
check_tree_bytes <- function(bytes, kind, count) {
  check_memory(
    bytes, paste0("The trees of `learn_", kind, "()`"),
    paste0("Lower `", count, "` or `max_rows`, or raise `min_leaf`.")
  )
}
