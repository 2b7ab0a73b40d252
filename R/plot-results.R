# Pictures of held-out predictions. Each takes the result of `new_scored()`.

plot_observed <- function(scored, ...) {
  shown <- evenly(nrow(scored$y), 5000L)
  predicted <- scored$predicted[shown]
  observed <- scored$y[shown]
  limits <- range(predicted, observed)
  is_log <- limits[1L] > 0 && wants_log_axis(observed)
  new_plot(list(
    x = predicted, y = observed, ylim = limits, log = if (is_log) "xy" else "", pch = 16L,
    cex = if (length(shown) > 500L) 0.6 else 1, col = "#00000044", xlab = "Held-out prediction",
    ylab = scored$response$name, main = "Observed against predicted"
  ), ...)
  graphics::abline(0, 1, col = accent, untf = TRUE)
}

plot_roc <- function(scored, ...) {
  outputs <- ncol(scored$y)
  new_plot(list(
    x = 0:1, y = 0:1, type = "n", xlab = "False positive rate", ylab = "True positive rate",
    main = paste("ROC, with AUC", readable(class_metrics(scored)[["auc"]], 3L))
  ), ...)
  graphics::abline(0, 1, col = "grey60", lty = 2L)
  for (output in seq_len(outputs)) {
    events <- scored$weights * scored$y[, output]
    curve <- roc_curve(scored$predicted[, output], events, scored$weights - events)
    shown <- evenly(length(curve$x), 2000L)
    graphics::lines(curve$x[shown], curve$y[shown], col = series_colours(outputs)[output], lwd = 2)
  }
  name_classes("bottomright", scored)
}

#' @param what `character(1)`, what the mean of the response is called.
#' @noRd
plot_calibration <- function(scored, what, ...) {
  outputs <- ncol(scored$y)
  groups <- lapply(seq_len(outputs), function(output) {
    calibration_groups(scored$predicted[, output], scored$y[, output], scored$weights)
  })
  means <- unlist(lapply(groups, `[`, c("predicted", "observed")))
  limits <- range(means)
  new_plot(list(
    x = limits, y = limits, type = "n", log = if (wants_log_axis(means)) "xy" else "",
    xlab = report_traits(scored$family)$effect_name(scored$response),
    ylab = paste("Observed", what), main = "Calibration"
  ), ...)
  graphics::abline(0, 1, col = if (outputs > 1L) "grey60" else accent, untf = TRUE)
  for (output in seq_len(outputs)) {
    group <- groups[[output]]
    colour <- series_colours(outputs)[output]
    graphics::lines(group$predicted, group$observed, type = "o", pch = 19L, col = colour)
  }
  name_classes("topleft", scored)
}

#' Name the classes' lines, unless they are one or too many to tell apart
#' @noRd
name_classes <- function(where, scored) {
  if (ncol(scored$y) %in% 2:12) {
    labels <- shortened(scored$response$levels, 24L)
    graphics::legend(where, labels, col = palette_of(length(labels)), lwd = 2, bty = "n", cex = 0.8)
  }
}

#' The mean `predicted` and `observed` in up to ten groups of rows, by rank; ties stay together
#' @noRd
calibration_groups <- function(predicted, observed, weights) {
  count <- length(predicted)
  group <- ceiling(rank(predicted, ties.method = "max") / count * min(max(count %/% 20L, 2L), 10L))
  sums <- unname(rowsum(weights * cbind(predicted, observed, 1), group))
  list(predicted = sums[, 1L] / sums[, 3L], observed = sums[, 2L] / sums[, 3L])
}
