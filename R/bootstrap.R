#' How stable are the weights?
#'
#' Resamples the rows that the weights were learned from, and learns them again each time. Groups
#' are resampled whole, and rows with times in runs of consecutive times that wrap round at the end.
#' Gaps in a history are filled again each time. For a rolling fit the rows are those of the last
#' window.
#'
#' The candidates themselves stay as they are, so this shows the combiner's share of the
#' uncertainty. The ranges describe the resamples; they are not confidence intervals, which the
#' bootstrap cannot give for a weight at zero. Candidates that are nearly alike trade weight freely
#' without changing the predictions much.
#'
#' @param fit The result of [stack_predictions()] or [stackreg()], with constant weights.
#' @param times `integer(1)`, how many resamples.
#' @param block `integer(1)`, how many consecutive times (or rows, if there are no times) make a
#'   run. `NULL` is 1 without times; with them it is the cube root of their number, plus the number
#'   that a typical label spans.
#' @param level `numeric(1)`, the share of the resamples that the range covers.
#' @return A data frame of class `stackreg_bootstrap`, which can be plotted, with a row for each
#'   candidate: its `name` and `weight`; the resamples' `sd`, `lower` and `upper` quantiles; and the
#'   share in which it was `used`. The attribute `"draws"` is the matrix of resamples x candidates.
#' @examples
#' set.seed(1)
#' y <- rnorm(200, 10)
#' z <- cbind(ann = y + rnorm(200), bo = y + rnorm(200, sd = 2), cy = rnorm(200, 10))
#' stability <- bootstrap_weights(stack_predictions(z, y))
#' stability
#' plot(stability)
#' @export
bootstrap_weights <- function(fit, times = 200L, block = NULL, level = 0.9) {
  has_history <- inherits(fit, "stackreg_predictions")
  fit <- if (has_history) check_combination(fit) else check_whole_fit(fit)
  held <- if (has_history) history_of(fit, fit$history) else fit$held
  combiner <- fit$combiner
  if (!can(combiner, "stand_alone")) {
    abort("argument", "`combine_", combiner$kind, "()` has no constant weights to resample.")
  }
  tails <- (1 + c(-1, 1) * check_number(level, 0, 1)) / 2
  resample <- resampler(held, if (!is.null(block)) check_count(block))
  with_gaps <- has_gaps(held)
  draws <- lapply(seq_len(check_count(times, 2)), function(i) {
    if (!with_gaps) {
      return(fit_on_rows(combiner, held, resample())$weights)
    }
    sampled <- fill_gaps(held_rows(held, resample()))
    fit_present(combiner, sampled, sampled$available)$weights
  })
  draws <- matrix(
    unlist(draws),
    ncol = length(held$names), byrow = TRUE, dimnames = list(NULL, held$names)
  )
  ranges <- apply(draws, 2L, stats::quantile, tails, names = FALSE)
  result <- data.frame(
    name = held$names, weight = fit$blend$weights, sd = apply(draws, 2L, stats::sd),
    lower = ranges[1L, ], upper = ranges[2L, ], used = colMeans(draws != 0), row.names = NULL
  )
  structure(result, draws = draws, class = c("stackreg_bootstrap", "data.frame"))
}

#' @return A function that draws rows of `held`.
#' @noRd
resampler <- function(held, block) {
  timed <- !is.null(held$time)
  unit <- if (timed) held$time else if (is.null(held$group)) held$rows else held$group
  labels <- sort(unique(unit))
  count <- length(labels)
  members <- rows_by_fold(match(unit, labels), count)
  if (count == length(unit)) members <- unlist(members)
  if (is.null(block) && timed) {
    spanned <- findInterval(held$label_end, labels) - match(unit, labels)
    block <- ceiling(count^(1 / 3) + stats::median(spanned))
  }
  block <- min(if (is.null(block)) 1L else block, count)
  runs <- diff(c(seq.int(0L, count - 1L, block), count))
  wrapped <- rep_len(seq_len(count), count + block)
  function() {
    starts <- sample.int(count, length(runs), replace = TRUE)
    drawn <- members[if (block == 1L) starts else wrapped[sequence(runs, starts)]]
    if (is.list(drawn)) unlist(drawn) else drawn
  }
}

#' @export
plot.stackreg_bootstrap <- function(x, ...) {
  shown <- x[utils::head(order(-abs(x$weight), -x$upper), 25L), ]
  look <- utils::modifyList(list(xlim = range(0, shown[c("weight", "lower", "upper")])), list(...))
  old <- fit_labels(shown$name)
  on.exit(graphics::par(old))
  do.call(dot_plot, c(list(shown$weight, shown$name, 0 * shown$weight, "Weight"), look))
  graphics::segments(shown$lower, rev(seq_len(nrow(shown))), shown$upper, lwd = 2)
  invisible(x)
}
