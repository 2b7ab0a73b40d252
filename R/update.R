# Refitting. A fit keeps no environment, so a formula that was written inside a function is given a
# new one, from the constants and functions that the fit captured.

#' @param names `character`, the columns of `table` that were found in `env`.
#' @return `NULL` for a formula of the workspace. Otherwise `list` of the `hashes` of those columns,
#'   which the fit does not keep.
#' @noRd
describe_locals <- function(table, names, env) {
  if (!identical(env, globalenv())) {
    is_local <- function(name) !identical(get0(name, env), get0(name, globalenv()))
    list(hashes = if (length(names)) lapply(table_columns(table, Filter(is_local, names)), hash_of))
  }
}

hash_of <- function(value) {
  if (is.list(value)) {
    return(lapply(unclass(value), hash_of))
  }
  numbers <- if (is.numeric(value)) unclass(value) else if (is.atomic(value)) as_ids(value)
  fingerprint(list(x = matrix(as.double(c(0, numbers))), levels = 0L, ordered = 0L))
}

#' @param parent The `environment` for whatever the fit did not capture.
#' @noRd
formula_scope <- function(fit, parent) {
  objects <- c(fit$blueprints[[1L]]$objects, fit$offsets$objects, fit$cases$lhs$objects)
  if (is.null(fit$cases$locals) || is.null(objects)) parent else restore_objects(objects, parent)
}

#' @rdname level_one
#' @export
formula.stackreg <- function(x, ...) {
  if (is.null(check_fit(x)$formula)) {
    abort("argument", "A fit made from `x` and `y` has no formula.")
  }
  structure(x$formula, class = "formula", .Environment = formula_scope(x, globalenv()))
}

#' @rdname level_one
#' @param formula. A `formula` of changes, as in [update.formula()].
#' @param evaluate `logical(1)`: `FALSE` returns the new call.
#' @param ... For `update()`, arguments of [stackreg()] to change; otherwise unused.
#' @export
update.stackreg <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  call <- check_fit(object)$call
  env <- parent.frame()
  if (!missing(formula.)) {
    call$formula <- changed_formula(formula(object), check_formula(formula.))
    env <- formula_env(formula.)
  }
  changes <- match.call(expand.dots = FALSE)$...
  if (!is.null(object$formula)) {
    if (is.null(changes$data)) check_same_locals(object, all.vars(call$formula), env)
    scope <- formula_scope(object, env)
    if (!identical(scope, parent.frame())) call$formula <- eval(call$formula, scope)
  }
  call[names(changes)] <- changes
  if (!exists("stackreg", parent.frame(), mode = "function")) {
    call[[1L]] <- quote(stackreg::stackreg)
  }
  if (evaluate) eval(call, parent.frame()) else call
}

#' Another variable of the same name must not stand in for one that is out of reach
#' @noRd
check_same_locals <- function(fit, names, env) {
  hashes <- fit$cases$locals$hashes
  for (name in intersect(names(hashes), names)) {
    if (!identical(hash_of(without_times(get0(name, env))), hashes[[name]])) {
      abort(
        "formula", quoted(name), " is not the variable that the fit was made from, which a fit ",
        "does not keep. Give it as a column of `data`."
      )
    }
  }
}

#' `update.formula()` would have to expand the old formula's own dot, and has no data to do it with
#' @noRd
changed_formula <- function(old, changes) {
  fill <- function(new, old) eval(call("substitute", new, list(. = old)))
  lhs <- if (length(changes) == 3L) fill(changes[[2L]], old[[2L]]) else old[[2L]]
  call("~", lhs, fill(changes[[length(changes)]], old[[3L]]))
}
