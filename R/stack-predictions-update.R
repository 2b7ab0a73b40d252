# Adding rows. Weights that move need only `fit$recent` to go on. The record of the first rows is
# never copied: later rows are kept beside it, in the pieces of `fit$added`, until a method needs
# them all.

#' Add rows to a combination of forecasts
#'
#' Gives what [stack_predictions()] would on the old and new rows together. With [combine_online()]
#' or a finite `window`, the cost does not grow with the history. One set of weights, or an
#' expanding window, reads all the rows again. The family stays that of the first rows.
#'
#' Add a row when you have its outcome; one that is added as `NA` stays unknown. Until then,
#' `predict()` combines its forecasts.
#'
#' @param object The result of [stack_predictions()].
#' @param z The new forecasts, as `newdata` is in [predict.stackreg_predictions()].
#' @param y Their outcomes.
#' @param weights `numeric` case weights; `NULL` means ones.
#' @param time,label_end,data As in [stack_predictions()]. Give `time` if the fit had it. Where the
#'   weights move, no new row may come before an old one. The fit's `horizon` carries on.
#' @param ... Must be empty.
#' @return A `stackreg_predictions` object.
#' @examples
#' set.seed(1)
#' y <- rnorm(100)
#' z <- cbind(ann = y + rnorm(100), bo = y + rnorm(100, sd = 2))
#' fit <- stack_predictions(z[1:90, ], y[1:90], combine_online())
#' for (day in 91:100) {
#'   band <- predict(fit, z[day, ], interval = "prediction", level = 0.8)
#'   fit <- update(fit, z[day, ], y[day])
#' }
#' band
#' @exportS3Method stats::update
update.stackreg_predictions <- function(object, z, y, weights = NULL, time = NULL,
                                        label_end = NULL, data = NULL, ...) {
  check_dots_empty(...)
  if (missing(z) || missing(y)) abort("argument", "Give the forecasts `z` and their outcomes `y`.")
  check_same_times(z = z, y = y, weights = weights, time = time, label_end = label_end, data = data)
  fit <- unclass(check_latest(object))
  if (weights_move(fit) && is.null(fit$recent)) {
    abort("argument", "This fit is from a version without update(). Fit it again.")
  }
  new <- with_outcomes(
    new_forecasts(fit, z, "z"), like_outcomes(y, fit$response), check_weights(weights, NULL),
    fit$response
  )
  if (nrow(new$y) == 0L) {
    return(object)
  }
  new <- with_new_times(new, fit, time, label_end)
  if (isTRUE(fit$response$never_negative)) {
    fit$response$never_negative <- !any(new$y < 0, na.rm = TRUE)
  }
  fit <- if (weights_move(fit)) {
    move_on(fit, new)
  } else {
    fit$all <- with_horizon(bind_held(list(fit$all, new)), fit$timing$horizon)
    fit$data <- rbind(fit$data, gate_frame(fit$combiner, data, nrow(new$y)))
    with_weights(fit)
  }
  `class<-`(fit, class(object))
}

#' New outcomes, with the classes of the old
#' @noRd
like_outcomes <- function(y, response) {
  outcome <- in_terms_of(as_response(y, "y"), response$declared)
  if (!has_classes(response) || is.matrix(outcome)) {
    return(outcome)
  }
  labels <- as.character(outcome)
  codes <- match_text(labels, response$levels)
  unseen <- unique(labels[is.na(codes) & !is.na(outcome)])
  if (length(unseen)) {
    abort(
      "data", "`y` has ", quoted(unseen, "\""), ", but the fit's classes are ",
      quoted(response$levels, "\""), ". For other outcomes, fit again with a `family`."
    )
  }
  structure(codes, levels = response$levels, class = "factor")
}

with_new_times <- function(new, fit, time, label_end) {
  before <- if (weights_move(fit)) fit$recent$count else nrow(fit$all$y)
  new$rows <- before + new$rows
  timed <- !is.null(fit$all$time)
  had_time <- timed && !isTRUE(fit$timing$numbered)
  if (had_time && is.null(time)) abort("argument", "The fit has times, so new rows need a `time`.")
  if ((!had_time && !is.null(time)) || (!timed && !is.null(label_end))) {
    abort("argument", "The fit was made without `time`, so new rows cannot have times.")
  }
  if (timed) {
    horizon <- max(fit$timing$horizon, 1L)
    times <- forecast_times(time, label_end, horizon, length(new$rows), before)
    new[c("time", "label_end")] <- Map(
      function(x, name) on_clock(as_clock(x, times$clock), fit$clock, name),
      times[c("time", "label_end")], c("time", "label_end")
    )
  }
  new
}

move_on <- function(fit, new) {
  old <- fit$recent$held
  if (min(new$time) < max(old$time)) {
    abort(
      "data", "A new row's time, ", format(as_clock(min(new$time), fit$clock)),
      ", is before the fit's last, ", format(as_clock(max(old$time), fit$clock)),
      ". Fit all the rows again."
    )
  }
  fresh <- length(old$rows) + seq_along(new$rows)
  held <- with_horizon(bind_held(list(old, new)), fit$timing$horizon, c(pending_rows(old), fresh))
  run <- move_weights(fit, held, fresh)
  piece <- list(
    all = new, path = take_rows(run$weights, fresh), rolled = take_rows(run$predicted, fresh)
  )
  run$fit["added"] <- list(with_piece(fit$added, piece))
  run$fit
}

#' Small pieces of equal size are joined, as in binary counting. So the pieces stay few, and no row
#' is copied more than a dozen times.
#' @noRd
with_piece <- function(pieces, piece) {
  last <- length(pieces)
  while (last > 0L && nrow(pieces[[last]]$path) <= min(nrow(piece$path), 2048L)) {
    piece <- bind_pieces(list(pieces[[last]], piece))
    last <- last - 1L
  }
  c(pieces[seq_len(last)], list(piece))
}

bind_pieces <- function(pieces) {
  part <- function(name) lapply(pieces, `[[`, name)
  list(
    all = bind_held(part("all")), path = do.call(rbind, part("path")),
    rolled = do.call(rbind, part("rolled"))
  )
}

bind_held <- function(helds) {
  part <- function(name) lapply(helds, `[[`, name)
  held <- helds[[1L]]
  for (name in c("z", "y")) held[[name]] <- do.call(rbind, part(name))
  for (name in c("rows", "time", "label_end")) held[name] <- list(unlist(part(name)))
  if (any(lengths(part("weights")) > 0L)) held$weights <- unlist(lapply(helds, case_weights))
  held$complete <- all(unlist(part("complete")))
  held
}

case_weights <- function(held) if (is.null(held$weights)) rep(1, nrow(held$y)) else held$weights

#' The fit with the rows that were added in its own record
#' @noRd
with_added <- function(fit) {
  if (is.null(fit$added)) {
    return(fit)
  }
  record <- bind_pieces(c(list(unclass(fit)[c("all", "path", "rolled")]), fit$added))
  record$all <- with_horizon(record$all, fit$timing$horizon)
  fit[names(record)] <- record
  fit$added <- NULL
  fit
}
