# The user's functions and constants as plain data, so that a saved fit predicts in another process
# and holds nothing else of the caller's environment.

#' Capture the objects that some code reads
#'
#' @param code A `function`; only its free names matter.
#' @param env The `environment` in which they are found.
#' @param skip `character`, names that are supplied otherwise.
#' @param within `list` of the functions being captured, which must not be entered again.
#' @param classes `character`: the user's S3 methods for these are captured too; `NULL` for any.
#' @return A named `list` for `restore_objects()`.
#' @noRd
capture_objects <- function(code, env, skip = character(), within = list(), classes = character()) {
  globals <- function(code) suppressWarnings(codetools::findGlobals(code, merge = FALSE))
  direct <- globals(code)$variables
  # A formula hides its names. Most of them are columns, so only small constants are taken.
  body(code) <- eval(call("substitute", body(code), list("~" = quote(c))))
  names <- globals(code)
  is_constant <- function(name) is.atomic(get0(name, env)) && length(get0(name, env)) <= 10L
  variables <- setdiff(
    Filter(function(name) name %in% direct || is_constant(name), names$variables), skip
  )
  # Each method is captured once, where the other functions can see it.
  methods <- user_methods(all.names(body(code)), classes, env)
  methods <- Filter(function(method) !any(vapply(within, identical, NA, method)), methods)
  within <- c(within, methods)
  captured <- c(
    sapply(variables, capture_object, env, "any", within, classes, simplify = FALSE),
    sapply(names$functions, capture_object, env, "function", within, classes, simplify = FALSE),
    lapply(methods, pack_function, "", within, classes)
  )
  captured[lengths(captured) > 0L]
}

#' The S3 methods that the user wrote, which dispatch finds although no code names them
#'
#' @param generics,classes `character`; `NULL` is any class.
#' @return A named `list` of functions.
#' @noRd
user_methods <- function(generics, classes, env) {
  if (identical(classes, character())) {
    return(list())
  }
  homes <- c(enclosures(env), asNamespace("stats")[[".__S3MethodsTable__."]])
  methods <- do.call(c, lapply(homes, function(home) {
    has <- function(test, parts) Reduce(`|`, lapply(parts, test, x = names(home)), FALSE)
    wanted <- has(startsWith, paste0(unique(generics), ".")) &
      (is.null(classes) | has(endsWith, paste0(".", classes)))
    mget(names(home)[wanted], home)
  }))
  is_own <- function(x) typeof(x) == "closure" && !isNamespace(environment(x))
  Filter(is_own, methods[!duplicated(names(methods))])
}

#' The user's own environments, from `env` out to the workspace
#' @noRd
enclosures <- function(env) {
  if (identical(env, globalenv()) || identical(env, emptyenv())) {
    return(list(env))
  }
  c(if (!nzchar(environmentName(env))) list(env), enclosures(parent.env(env)))
}

capture_object <- function(name, env, mode, within, classes) {
  if (!exists(name, env, mode = mode) || grepl("^[.][.]([.]|[0-9]+)$", name)) {
    return(NULL)
  }
  value <- get(name, env, mode = mode)
  if (!is.function(value)) {
    return(list(value = value))
  }
  is_base <- identical(value, get0(name, baseenv(), inherits = FALSE))
  if (!is_base && !any(vapply(within, identical, NA, value))) {
    pack_function(value, name, within, classes)
  }
}

#' @param name `character(1)`, the function's likely name in its package.
#' @noRd
pack_function <- function(fun, name = "", within = list(), classes = character()) {
  home <- environment(fun)
  if (is.null(home) || isNamespace(home)) {
    is_named <- !is.null(home) && nzchar(name) && identical(get0(name, home), fun)
    return(
      if (is_named) list(package = getNamespaceName(home)[[1L]], name = name) else list(value = fun)
    )
  }
  plain <- utils::removeSource(fun)
  list(
    formals = formals(plain), body = body(plain),
    objects = capture_objects(fun, home, within = c(within, fun), classes = classes)
  )
}

#' The objects in a new environment, which sees base R and then the workspace
#' @noRd
restore_objects <- function(captured, parent = .BaseNamespaceEnv) {
  env <- new.env(parent = parent)
  for (i in seq_along(captured)) assign(names(captured)[i], unpack_object(captured[[i]], env), env)
  env
}

unpack_object <- function(packed, parent = .BaseNamespaceEnv) {
  if (!is.null(packed$package)) {
    check_installed(packed$package, paste0("The function `", packed$name, "`"))
    get(packed$name, asNamespace(packed$package))
  } else if ("objects" %in% names(packed)) {
    as.function(c(packed$formals, list(packed$body)), restore_objects(packed$objects, parent))
  } else {
    packed$value
  }
}

#' Capture what a list of expressions reads, apart from the data's columns
#' @noRd
capture_for_terms <- function(expressions, env, columns) {
  capture_objects(as.function(list(as.call(c(quote(list), expressions))), env), env, columns)
}

self_contained_env <- function(expressions, env, columns) {
  restore_objects(capture_for_terms(as.list(unlist(list(expressions))), env, columns))
}

#' Make the functions, formulas and quosures in a list carry what they read, and nothing else, to
#' another process
#' @noRd
self_contained <- function(x, columns = character()) {
  if (is.function(x)) {
    return(unpack_object(pack_function(x, classes = NULL)))
  }
  if (inherits(x, "formula") && !identical(environment(x), emptyenv())) {
    sides <- as.list(unclass(x))[-1L]
    environment(x) <- self_contained_env(sides, formula_env(x), c(columns, outcome_names(x)))
  } else if (typeof(x) == "list" && !is.data.frame(x)) {
    x <- `attributes<-`(lapply(unclass(x), self_contained, columns), attributes(x))
  }
  x
}

outcome_names <- function(formula) if (length(unclass(formula)) == 3L) all.vars(formula[[2L]])

#' A formula as plain data, with the user's functions that it calls
#' @noRd
pack_formula <- function(formula) {
  terms <- formula[[2L]]
  objects <- capture_for_terms(list(terms), formula_env(formula), free_names(terms))
  list(call = bare_call(formula), objects = objects)
}

unpack_formula <- function(packed) {
  structure(packed$call, class = "formula", .Environment = restore_objects(packed$objects))
}
