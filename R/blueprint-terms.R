# The part of a blueprint that evaluates calls and multiplies interactions.

with_variables <- function(blueprint, derived, table, env) {
  parts <- do.call(c, derived)
  keys <- vapply(parts, deparse1, "", backtick = TRUE)
  blueprint$variables <- parts[!duplicated(keys)]
  check_no_specials(blueprint$variables, env)
  blueprint$terms <- unname(
    split(match(keys, unique(keys)), rep(seq_along(derived), lengths(derived)))
  )
  names <- free_names(blueprint$variables)
  is_constant <- !has_columns(table, names) & vapply(names, exists, NA, envir = env)
  blueprint$inputs <- union(blueprint$bare, names[!is_constant])
  blueprint$objects <- capture_for_terms(blueprint$variables, env, blueprint$inputs)
  blueprint
}

free_columns <- function(blueprint) intersect(free_names(blueprint$variables), blueprint$inputs)

#' What the calls may assume about each column that they read
#'
#' ISO text is read as dates or times if a call needs that, as `I(end - start)` does, and is left
#' as text for calls such as `substr()`.
#' @noRd
learn_types <- function(blueprint, columns) {
  columns <- columns[free_columns(blueprint)]
  fails_on_text <- function(variable, name) {
    name %in% free_names(variable) &&
      all(is.na(quiet_value(variable, columns, restore_objects(blueprint$objects))))
  }
  Map(function(value, name) {
    if (is.character(value) && any(vapply(blueprint$variables, fails_on_text, NA, name))) {
      value <- read_instants(value, name)
    }
    column_type(value)
  }, columns, names(columns))
}

#' Numbers, dates or times; a factor's levels in order; or the `codes` in text that could be retyped
#' @noRd
column_type <- function(value) {
  if (is.factor(value)) {
    list(levels = levels(value), ordered = is.ordered(value))
  } else if (is.character(value)) {
    texts <- unique(value)
    list(codes = texts[!is.na(code_numbers(texts))])
  } else if (is_instant(value)) {
    temporal_type(value)
  } else if (is.numeric(value) && !is_lubridate_span(value)) {
    list(number = TRUE)
  }
}

as_type <- function(value, type, name) {
  if (!is.null(type$levels) && !identical(levels(value), type$levels)) {
    text <- as_codes(value, type$levels, name)
    levels <- c(type$levels, unique(text[is.na(match_text(text, type$levels)) & !is.na(text)]))
    factor(levels[match_text(text, levels)], levels, ordered = type$ordered)
  } else if (!is.null(type$codes)) {
    as_codes(value, type$codes, name)
  } else if (!is.null(type$kind)) {
    if (!is_instant(value) && all_blank(value)) value <- .Date(rep(NA_real_, length(value)))
    as_temporal(value, type, name)
  } else if (isTRUE(type$number) && !is.numeric(value)) {
    drop(apply_coder(NULL, value, name))
  } else {
    value
  }
}

typed_columns <- function(blueprint, columns) {
  names <- names(blueprint$types)
  Map(as_type, columns[names], blueprint$types, names)
}

#' Freeze the variables on the training rows and learn their coders
#'
#' @param check `logical(1)`: `FALSE` inside a fold, where all has been checked before.
#' @noRd
learn_variables <- function(blueprint, columns, count, train, check = FALSE) {
  env <- restore_objects(blueprint$objects)
  columns <- typed_columns(blueprint, columns)
  training <- lapply(columns, take_rows, train)
  blueprint$frozen <- lapply(blueprint$variables, freeze_variable, training, env)
  values <- evaluate_variables(blueprint, columns, count)
  for (j in seq_along(values)) {
    if (check && is.call(blueprint$variables[[j]])) {
      check_row_by_row(blueprint$frozen[[j]], blueprint$variables[[j]], values[[j]], columns, env)
    }
  }
  coders <- if (check) {
    learn_coders(values, count)
  } else {
    suppressWarnings(learn_coders(values, count))
  }
  # As in lm(), a logical in an interaction is a category, so that FALSE has its own slope.
  multiplied <- unlist(blueprint$terms[lengths(blueprint$terms) > 1L])
  for (j in intersect(multiplied, which(coder_kinds(coders) == "logical"))) {
    coders[[j]]$levels <- c("FALSE", "TRUE")
  }
  blueprint$coders[length(blueprint$bare) + seq_along(values)] <- coders
  blueprint
}

learns_from_rows <- function(blueprint) {
  !identical(blueprint$frozen, blueprint$variables) || isTRUE(blueprint$features_learn)
}

#' Encode all rows with terms that were learned on one fold's training rows
#' @noRd
encode_for_fold <- function(blueprint, table, rows, train) {
  columns <- table_columns(table, blueprint$inputs, rows)
  count <- NROW(columns[[1L]])
  blueprint <- without_dropped(learn_variables(blueprint, columns, count, train))
  blueprint$columns <- describe_columns(blueprint)
  # Spline bases warn of held-out rows beyond their boundary, which is as it should be.
  encoded <- suppressWarnings(encode_columns(blueprint, columns, count, rows, TRUE))
  list(blueprint = blueprint, encoded = encoded)
}

#' @param columns The result of `typed_columns()`.
#' @noRd
evaluate_variables <- function(blueprint, columns, count) {
  env <- restore_objects(blueprint$objects)
  labels <- term_labels(blueprint)
  # poly(a, b) takes a lone value of `b` for its degree.
  if (count == 1L) columns <- lapply(columns, take_rows, c(1L, 1L))
  values <- Map(function(frozen, label) {
    value <- evaluate_variable(frozen, columns, env)
    if (count == 1L) value <- take_rows(value, 1L)
    check_row_count(value, label, count)
    value
  }, blueprint$frozen, labels)
  stats::setNames(values, labels)
}

#' Spline bases fail when no value is there to evaluate; the term is then missing
#' @noRd
evaluate_variable <- function(frozen, columns, env) {
  own <- columns[intersect(free_names(frozen), names(columns))]
  if (all(any_missing(own)) && is.null(quiet_value(frozen, columns, env))) {
    return(rep(NA, NROW(own[[1L]])))
  }
  evaluate_term(frozen, columns, env)
}

#' Categories in a product cross into one; with numbers, each of its levels gets its own columns
#' @noRd
describe_product <- function(blocks) {
  if (length(blocks) == 1L) {
    return(blocks[[1L]])
  }
  label <- paste(vapply(blocks, function(block) block$name[1L], ""), collapse = ":")
  is_category <- vapply(blocks, function(block) length(block$levels[[1L]]) > 0L, NA)
  parts <- lapply(blocks, function(block) {
    levels <- block$levels[[1L]]
    if (all(is_category)) levels else paste0(block$name, levels)
  })
  if (prod(lengths(parts)) > if (all(is_category)) 1e6 else 1e4) {
    abort(
      "limit", "The interaction ", quoted(label), " has ", sprintf("%.0f", prod(lengths(parts))),
      " combinations. The limit is 10,000 columns, or a million levels. Leave it to trees."
    )
  }
  crossed <- Reduce(function(a, b) as.vector(outer(a, b, paste, sep = ":")), parts)
  if (all(is_category)) {
    return(list(name = label, levels = list(crossed), ordered = FALSE))
  }
  number_columns(crossed)
}

multiply_terms <- function(blueprint, values, count) {
  bare <- length(blueprint$bare)
  check_memory(
    8 * count * length(blueprint$columns$name), "The formula's terms", "Use fewer interactions."
  )
  products <- lapply(blueprint$terms, function(term) {
    sizes <- vapply(blueprint$coders[bare + term], function(coder) length(coder$levels), 0L)
    if (length(term) == 1L) values[[bare + term]] else multiply_values(values[bare + term], sizes)
  })
  c(values[seq_len(bare)], products)
}

#' @param sizes `integer`, each value's number of levels, 0 for numbers.
#' @noRd
multiply_values <- function(values, sizes) {
  if (all(sizes > 0L)) {
    strides <- cumprod(c(1, sizes))[seq_along(sizes)]
    return(
      1 + Reduce(`+`, Map(function(codes, stride) (as.vector(codes) - 1) * stride, values, strides))
    )
  }
  matrices <- Map(function(value, size) {
    if (size > 0L) outer(as.vector(value), seq_len(size), `==`) + 0 else as.matrix(value + 0)
  }, values, sizes)
  Reduce(function(a, b) {
    a[, rep(seq_len(ncol(a)), ncol(b)), drop = FALSE] * b[, rep(seq_len(ncol(b)), each = ncol(a))]
  }, matrices)
}
