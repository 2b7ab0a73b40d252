# Probabilities: of one event (binomial), or of each of several classes (multinomial). A response of
# classes has `levels`; one of proportions has none.

binomial_traits <- list(
  loss_name = "log loss", linear_name = "Logistic", is_quadratic = FALSE, is_probability = TRUE,
  range = c(0, 1), link = stats::qlogis,
  describe = function(response, problem) {
    describe_classes(response, problem$outcome, problem$weights, problem$family)
  },
  read = function(outcome, response) read_events(outcome, response),
  impossible = function(outcome, family, weights) impossible_events(outcome),
  with_offset = function(means, offset) stats::plogis(stats::qlogis(means) + offset),
  absorb_offset = function(y, weights, offset, family) {
    events <- y * stats::plogis(-offset)
    both <- events + (1 - y) * stats::plogis(offset)
    list(events / both, 2 * weights * as.vector(both))
  },
  variance_powers = function(family) c(1, 1), is_count = function(family) FALSE,
  combiner = function() combine_logloss(), sum_kind = "shares",
  as_stats = function(family) stats::binomial()
)

multinomial_traits <- utils::modifyList(binomial_traits, list(
  link = log, with_offset = NULL, absorb_offset = NULL, variance_powers = function(family) c(1, 0),
  impossible = function(outcome, family, weights) {
    if (!is.factor(outcome)) list(rows = 1L, needs = "classes; make it a factor")
  }
))

impossible_events <- function(outcome) {
  if (is_censored(outcome)) {
    list(rows = 1L, needs = "classes; leave `family` out for censored times")
  } else if (is.matrix(outcome)) {
    list(rows = which(rowSums(outcome < 0) > 0), needs = "counts from zero up")
  } else if (!is.factor(outcome)) {
    list(
      rows = which(outcome < 0 | outcome > 1),
      needs = "two classes, proportions from 0 to 1, or cbind(events, others)"
    )
  }
}

read_events <- function(outcome, response) {
  if (is.factor(outcome)) {
    list(y = class_indicators(outcome, response$levels))
  } else if (is.matrix(outcome)) {
    trials <- rowSums(outcome)
    list(y = outcome[, 1L, drop = FALSE] / ifelse(trials > 0, trials, 1), trials = trials)
  } else {
    read_numbers(outcome, response)
  }
}

#' Add what a response of classes needs: the `levels` that are modelled, those `declared`, and
#' whether they are `ordered`. Their number settles the family.
#'
#' @param given The user's family, or `NULL`.
#' @noRd
describe_classes <- function(response, outcome, weights, given) {
  if (is.matrix(outcome)) {
    return(response)
  }
  if (!is.factor(outcome)) {
    classes <- list(levels = c("0", "1"), declared = c("0", "1"), ordered = FALSE)
    return(c(response, if (all(counted_rows(outcome, weights) %in% 0:1)) classes))
  }
  levels <- modelled_classes(outcome, weights, response$name)
  if (length(levels) > 2L && identical(given$name, "binomial")) {
    abort(
      "data", "The response ", quoted(response$name), " has ", length(levels), " classes, but the ",
      "binomial family needs two. Leave `family` out."
    )
  }
  response$family <- family_of_classes(levels)
  c(response, list(levels = levels, declared = levels(outcome), ordered = is.ordered(outcome)))
}

family_of_classes <- function(levels) {
  new_family(if (length(levels) > 2L) "multinomial" else "binomial")
}

modelled_classes <- function(outcome, weights, name) {
  declared <- levels(outcome)
  used <- tabulate(counted_rows(outcome, weights), length(declared)) > 0L
  levels <- if (length(declared) == 2L) declared else declared[used]
  if (length(levels) == 1L) {
    abort(
      "data", "The response ", quoted(name), " has only the class ", quoted(levels, "\""),
      ". Give it as a factor with two levels, or as TRUE and FALSE."
    )
  }
  if (length(levels) > 200L) {
    abort(
      "limit", "The response ", quoted(name), " has ", length(levels),
      " classes, and the limit is 200. If it holds numbers, convert it; otherwise merge rare ",
      "classes."
    )
  }
  levels
}

has_classes <- function(response) !is.null(response$levels)

count_outputs <- function(response) {
  if (length(response$levels) > 2L) length(response$levels) else max(count_intervals(response), 1L)
}

#' The values of `type` that a stack's `predict()` takes
#' @noRd
prediction_types <- function(response) {
  numeric <- if (count_intervals(response) > 0L) c("survival", "hazard") else "quantile"
  c("response", "candidates", if (has_classes(response)) c("class", "prob") else numeric)
}

#' Classes and events are spread evenly over the folds
#' @noRd
default_strata <- function(outcome, response) {
  if (has_classes(response) && !is.factor(outcome)) {
    structure(as.integer(outcome) + 1L, levels = response$levels, class = "factor")
  } else if (has_classes(response)) {
    outcome
  } else if (is_censored(outcome)) {
    outcome[, "event"]
  }
}

#' Refuse an outcome in other data whose classes are not the fit's
#' @noRd
check_known_classes <- function(outcome, response) {
  if (is.factor(outcome) != has_classes(response) && !identical(response$levels, c("0", "1"))) {
    abort("data", "The response ", quoted(response$name), " is of another type than in fitting.")
  }
  used <- if (is.factor(outcome)) category_levels(outcome) else character()
  unknown <- used[is.na(match_text(used, as.character(response$declared)))]
  if (length(unknown)) {
    abort(
      "data", "The response ", quoted(response$name), " has ", quoted(unknown, "\""),
      ", but the fit's classes are ", quoted(response$declared, "\""), "."
    )
  }
}

#' With two classes, one column for the second; with more, one column each
#' @noRd
class_indicators <- function(value, levels) {
  codes <- match_text(levels(value), levels)
  shown <- if (length(levels) > 2L) seq_along(levels) else length(levels)
  by_level <- outer(replace(codes, is.na(codes), 0L), shown, `==`) + 0
  by_level[as.integer(value), , drop = FALSE]
}

#' A response as a user would give it, from its rows x outputs
#' @noRd
as_outcome <- function(y, response) {
  if (!has_classes(response)) {
    return(as.vector(y))
  }
  factor(likeliest_class(y, response), response$levels, ordered = FALSE)
}

#' The likeliest class of each row; a tie goes to the earlier level
#'
#' @param threshold `numeric(1)`: of two classes, the second is chosen above this probability.
#' @noRd
likeliest_class <- function(probabilities, response, threshold = 0.5) {
  levels <- response$levels
  codes <- if (length(levels) > 2L) {
    max.col(probabilities, "first")
  } else {
    pmin(1L + (as.vector(probabilities) > threshold), length(levels))
  }
  factor(levels[codes], response$declared, ordered = response$ordered)
}

#' A matrix with a column for every declared level
#' @noRd
class_probabilities <- function(values, response) {
  values <- as.matrix(values)
  if (length(response$levels) == 2L) values <- cbind(1 - values, values)
  at <- match(response$declared, response$levels, ncol(values) + 1L)
  `colnames<-`(cbind(values, 0 * values[, 1L])[, at, drop = FALSE], response$declared)
}

#' The nearest thing to probabilities: clipped for two classes, and rescaled for more
#' @noRd
as_probabilities <- function(values) {
  if (ncol(values) == 1L) {
    return(clamp(values, c(0, 1)))
  }
  values <- clamp(values, c(0, Inf))
  values[rowSums(values) == 0, ] <- 1
  values / rowSums(values)
}
