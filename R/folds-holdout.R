#' A single holdout
#'
#' Blending: the learners are fitted once on most rows, and the weights are learned on the rest. It
#' is about five times cheaper than ten folds, and suits data so large that a part of it settles the
#' weights.
#'
#' @param prop `numeric(1)`, the share held out: of the rows, of the groups, or of the distinct
#'   times.
#' @param time,label_end,gap As in [folds_time()]. With `time`, the latest rows are held out;
#'   without it, random ones.
#' @param refit `logical(1)`: whether the learners are refitted on all rows. If not, the stack keeps
#'   the very fits that its weights were learned for.
#' @inheritParams folds_cv
#' @return A fold scheme for [stackreg()].
#' @family folds
#' @examples
#' stackreg(mpg ~ wt + hp, mtcars, list(learn_linear(), learn_tree(1:3)), folds_holdout(0.3))
#' @export
folds_holdout <- function(prop = 0.2, time = NULL, refit = TRUE, label_end = NULL, gap = 0,
                          group = NULL, strata = NULL, join_copies = TRUE) {
  if (check_number(prop, 0, 1) %in% 0:1) abort("argument", "`prop` must lie between 0 and 1.")
  if (is.null(time) && !(is.null(label_end) && missing(gap))) {
    abort("argument", "`label_end` and `gap` need `time`.")
  }
  if (!is.null(time) && !(is.null(group) && is.null(strata))) {
    abort("argument", "A holdout is either by `time` or by `group` and `strata`, not both.")
  }
  settings <- list(
    prop = prop, refit = check_flag(refit), gap = check_span(gap),
    join_copies = check_flag(join_copies)
  )
  new_folds(
    "holdout", settings, list(time = time, label_end = label_end, group = group, strata = strata),
    list(label_end = substitute(label_end), group = substitute(group))
  )
}

#' @export
split_rows.stackreg_folds_holdout <- function(scheme, cases) {
  settings <- scheme$settings
  splits <- if (is.null(cases$time)) {
    random_holdout(settings$prop, cases)
  } else {
    late_holdout(settings, cases)
  }
  splits$pool <- if (settings$refit) cases$usable else splits$train[[1L]]
  splits$refit <- settings$refit
  if (!settings$refit) splits$words <- paste0(splits$words, ", without a refit")
  splits
}

held_count <- function(prop, units) min(max(round(prop * units), 1), units - 1)

random_holdout <- function(prop, cases) {
  usable <- cases$usable
  unit <- row_units(cases)
  units <- count_units(unit, cases, 2L)
  ids <- if (is.null(unit)) seq_along(usable) else as_ids(unit[usable])
  shuffled <- sample.int(units)
  if (!is.null(cases$strata)) {
    strata <- as_strata(cases$strata[usable])[!duplicated(ids)]
    shuffled <- shuffled[order(strata[shuffled])]
  }
  # Evenly spaced picks from a list sorted by stratum give each stratum its share.
  held <- held_count(prop, units)
  is_held <- ids %in% shuffled[ceiling((seq_len(held) - 0.5) * units / held)]
  list(
    train = list(usable[!is_held]), test = list(usable[is_held]), group = unit,
    words = paste0(
      "a random holdout of ", counted(sum(is_held), "row"), describe_units(cases, units)
    )
  )
}

late_holdout <- function(settings, cases) {
  moments <- length(unique(cases$time[cases$usable]))
  warm_up <- max(moments - held_count(settings$prop, moments), 1)
  splits <- split_rows(folds_time(initial = warm_up, blocks = 1, gap = settings$gap), cases)
  splits$words <- paste("a holdout of the latest", counted(length(splits$test[[1L]]), "row"))
  splits
}
