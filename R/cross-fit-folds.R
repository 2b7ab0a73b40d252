# The inner and outer folds of a cross-fit or an assessment.

#' Inner and outer schemes that respect the same groups and time
#' @noRd
nested_schemes <- function(folds, outer, table) {
  inner <- resolve_folds(as_folds(folds), table)
  default_outer <- is.null(outer)
  outer_scheme <- resolve_folds(as_folds(if (default_outer) 5 else outer, "outer"), table)
  if (default_outer) outer_scheme$settings$k_given <- FALSE
  if (is.numeric(folds) && length(folds) == 1L) inner$settings$k_given <- FALSE
  if (inner$kind == "manual") {
    abort("folds", "Given rows cannot serve as inner `folds`, which differ in each outer fold.")
  }
  list(
    inner = following(inner, outer_scheme, "folds", 0.3),
    outer = following(outer_scheme, inner, "outer", 0.5)
  )
}

#' The rows that a problem dropped, as far as a scheme can tell which fold they belong to
#' @noRd
dropped_rows <- function(problem, scheme) {
  if (is.null(problem[["rows"]])) {
    return(NULL)
  }
  rows <- seq_len(problem$table$rows)[-problem$rows]
  for (variable in design_variables(scheme)) rows <- rows[!is_missing(variable$value[rows])]
  rows
}

follows_time <- function(scheme) scheme$kind == "time" || !is.null(scheme$variables$time)

#' @param name `character(1)`, the argument that `scheme` came from.
#' @param initial `numeric(1)`, the warm-up if it has to become a scheme in time.
#' @noRd
following <- function(scheme, other, name, initial) {
  if (follows_time(other) && !follows_time(scheme)) {
    if (scheme$kind == "cv" && is.finite(scheme$settings[["k"]]) &&
          length(scheme$variables) == 0L) {
      scheme <- folds_time(initial = initial, blocks = scheme$settings[["k"]])
      scheme$settings$blocks_given <- FALSE
      spans <- intersect(c("window", "gap"), names(other$settings))
      scheme$settings[spans] <- other$settings[spans]
    } else if (name == "outer" && scheme$kind != "manual") {
      abort("folds", "`folds` follows time, so `outer` must be a number of blocks or folds_time().")
    }
  }
  shared <- c(
    "group",
    if (follows_time(scheme) || scheme$kind == "holdout" && name == "folds") c("time", "label_end")
  )
  absent <- setdiff(intersect(shared, names(other$variables)), names(scheme$variables))
  scheme$variables[absent] <- other$variables[absent]
  if (name == "outer" && is.null(scheme$settings$cutoff)) {
    scheme$settings$cutoff <- other$settings$cutoff
  }
  scheme
}
