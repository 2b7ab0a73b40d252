# The data frame that an outside learner is given, learned from one fit's training rows.

most_indicators <- 100L

#' @param form `list` of flags: `factors` (or indicators), `impute`, `safe_names`; or `raw`, for the
#'   user's own columns.
#' @param input The result of `split_input()`.
#' @noRd
learn_frame <- function(form, encoded, input, weights) {
  if (isTRUE(form$raw)) {
    names <- input$blueprint$inputs
    screened <- input$blueprint$columns$name[input$columns]
    return(list(raw = if (length(screened)) intersect(names, screened) else names))
  }
  x <- encoded$x[input$train, , drop = FALSE]
  weights <- if (is.null(weights)) rep(1, nrow(x)) else weights[input$train]
  columns <- lapply(input$blueprint$columns, take_rows, input$columns)
  parts <- lapply(seq_along(columns$name), function(j) {
    part <- if (encoded$levels[j] > 0L) {
      learn_category_part(x[, j], weights, columns$levels[[j]], columns$ordered[j], form)
    } else {
      learn_number_part(x[, j], weights, form)
    }
    part$names <- paste0(rep(columns$name[j], length(part$suffixes)), part$suffixes)
    part
  })
  names <- as.character(unlist(lapply(parts, `[[`, "names")))
  # Wrappers paste names into formulas, beside variables of their own.
  own <- c("Y", "X", "y", "x", "newX", "family", "obsWeights", "weights", "id", ".outcome")
  if (form$safe_names) {
    names <- make.names(c(own, iconv(names, "UTF-8", "ASCII", "_")), TRUE)[-seq_along(own)]
  }
  list(parts = lapply(parts, replace, c("names", "suffixes"), NULL), names = make.unique(names))
}

learn_number_part <- function(values, weights, form) {
  if (!form$impute) {
    return(list(suffixes = ""))
  }
  seen <- !is.na(values)
  flagged <- any(seen) && !all(seen)
  list(
    fill = if (any(seen)) stats::weighted.mean(values[seen], weights[seen]) else 0,
    flagged = flagged,
    suffixes = c("", if (flagged) "_missing")
  )
}

#' Code 0 is a missing value, or a level that training never saw
#' @noRd
learn_category_part <- function(codes, weights, levels, ordered, form) {
  if (form$impute) codes[is.na(codes)] <- 0
  totals <- rowsum(weights[!is.na(codes)], codes[!is.na(codes)])
  seen <- as.integer(rownames(totals))
  by_size <- seen[order(-totals)]
  part <- list(seen = seen, fill = if (form$impute) if (0L %in% seen) 0L else by_size[1L])
  labels <- make.unique(c("_missing", levels))
  if (form$factors) {
    return(c(part, list(labels = labels[seen + 1L], ordered = ordered, suffixes = "")))
  }
  part$indicated <- if (length(seen) > most_indicators) {
    sort(by_size[seq_len(most_indicators)])
  } else {
    seen[-1L]
  }
  c(part, list(suffixes = labels[part$indicated + 1L]))
}

#' @param x Encoded rows.
#' @param table,rows The same rows in the user's data.
#' @noRd
make_frame <- function(frame, x, table, rows) {
  if (!is.null(frame$raw)) {
    return(table_frame(table, frame$raw, rows))
  }
  columns <- lapply(
    seq_along(frame$parts), function(j) part_columns(frame$parts[[j]], as.vector(x[, j]))
  )
  if (length(frame$names) == 0L) {
    return(data.frame(constant = numeric(nrow(x))))
  }
  list2DF(stats::setNames(do.call(c, columns), frame$names))
}

part_columns <- function(part, values) {
  if (!is.null(part$seen)) values[!values %in% part$seen] <- NA
  missing <- is.na(values)
  if (!is.null(part$fill)) values[missing] <- part$fill
  if (!is.null(part$labels)) {
    list(
      factor(match(values, part$seen), seq_along(part$seen), part$labels, ordered = part$ordered)
    )
  } else if (!is.null(part$seen)) {
    lapply(part$indicated, function(code) as.double(values == code))
  } else {
    c(list(values), if (isTRUE(part$flagged)) list(as.double(missing)))
  }
}
