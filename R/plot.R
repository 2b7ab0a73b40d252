#' Plot a stack
#'
#' By default, pictures of the held-out predictions that [stack_metrics()] judges, then the weights.
#' A slimmed fit has only the weights and the paths.
#'
#' * `"observed"`: the response against its predictions, on log axes if it is positive and skewed.
#'   For classes it is the same as `"calibration"`.
#' * `"roc"`, for classes: the true against the false positive rate at every threshold; with more
#'   than two, for each class against the rest.
#' * `"calibration"`, for classes, counts and amounts: the observed against the predicted mean in up
#'   to ten groups of rows, over the range that occurs. For censored times it is the risk by the
#'   horizon.
#' * `"curves"`, for censored times: survival in groups of rows by their predicted risk.
#' * `"weights"`: the candidates that have weight, summed by learner if they are more than eight.
#' * `"paths"`: the level-one loss along each learner's path, with a dot on the candidates that have
#'   weight and the stack's (optimistic) loss as a line.
#' * `"correlation"`: how the residuals of each learner's best candidate agree. It is uncentred, as
#'   in the condition that [summary.stackreg()] checks. Stacking gains most where it is low.
#' * `"gate"`: who is trusted where, for [combine_gated()].
#'
#' @param x A `stackreg` fit.
#' @param type `character`, the panels to draw, or `NULL` for the default.
#' @param ... Graphical parameters for each panel.
#' @return `x`, invisibly.
#' @seealso [partial_effect()] and [permutation_importance()], for the part of each column.
#' @examples
#' fit <- stackreg(Ozone ~ ., airquality, list(learn_tree(1:10), learn_ridge(), learn_knn()))
#' plot(fit)
#' plot(fit, c("paths", "correlation"))
#' @export
plot.stackreg <- function(x, type = NULL, ...) {
  fit <- check_fit(x)
  pictures <- report_traits(fit$response$family)$pictures
  delayedAssign("scored", score_held_out(fit))
  if (is.null(type)) {
    type <- c(if (!is.null(fit$held) && nrow(scored$y) > 0L) names(pictures), "weights")
  }
  if (is.null(pictures$observed)) pictures$observed <- pictures$calibration
  insides <- list(
    weights = plot_weights, paths = plot_paths, correlation = plot_correlation, gate = plot_gate
  )
  type <- vapply(type, check_choice, "", c(names(pictures), names(insides)), "type")
  if (any(type %in% names(pictures))) check_scored(scored)
  old <- divide_device(length(type))
  on.exit(graphics::par(old))
  for (panel in type) {
    if (panel %in% names(pictures)) pictures[[panel]](scored, ...) else insides[[panel]](fit, ...)
  }
  invisible(x)
}

#' The words are written over the bars, since no margin is wide enough for them
#' @noRd
plot_weights <- function(fit, ...) {
  shown <- member_weights(fit)
  lines <- rev(seq_along(shown$weights))
  limits <- range(0, shown$weights, if (length(lines) == 0L) 1)
  old <- set_margin(2L, 0.3, 1)
  on.exit(graphics::par(old))
  new_plot(list(
    x = limits, y = c(0.5, max(lines, 4L) + 0.5), type = "n", yaxt = "n", yaxs = "i", bty = "n",
    xlab = "Weight", ylab = "", main = "Members of the stack"
  ), ...)
  if (length(lines) > 0L) {
    lines <- lines + max(4L - length(lines), 0L)
    graphics::rect(0, lines - 0.42, shown$weights, lines + 0.42, col = "#BDD7E7", border = NA)
    width <- 0.92 * graphics::par("pin")[1L]
    room <- function(words) width / max(graphics::strwidth(words, "inches"))
    words <- shown$words
    wraps <- room(words) < 0.8
    if (wraps) words <- wrapped(words, max(nchar(words)) %/% 2L + 8L)
    size <- min(room(words), line_size(length(lines) * (1 + 1.4 * wraps)))
    graphics::text(limits[1L] + 0.01 * diff(limits), lines, words, adj = 0, cex = size, xpd = NA)
  }
}

wrapped <- function(text, width) {
  vapply(strwrap(text, width, simplify = FALSE), paste, "", collapse = "\n")
}

plot_paths <- function(fit, ...) {
  scores <- stack_losses(fit)
  losses <- scores$candidates
  colours <- palette_of(length(fit$members))
  paths <- lapply(fit$members, `[[`, "candidates")
  # Poor candidates would squeeze the ones that matter into a line.
  bests <- vapply(paths, function(path) min(losses[path]), 0)
  bottom <- min(scores$stack, losses)
  top <- min(max(losses), max(2 * bottom, 1.1 * sort(bests)[ceiling(0.75 * length(bests))]))
  new_plot(list(
    x = 0:1, y = c(bottom, top + 0.3 * (top - bottom)), type = "n", xaxt = "n",
    xlab = "Along the path",
    ylab = paste("Level-one", traits(fit$response$family)$loss_name)
  ), ...)
  graphics::axis(1L, 0:1, c("first", "last"))
  graphics::abline(h = scores$stack, lty = 2L)
  for (m in seq_along(paths)) {
    path <- paths[[m]]
    along <- if (length(path) > 1L) seq(0, 1, length.out = length(path)) else 0:1
    graphics::lines(along, rep_len(losses[path], length(along)), col = colours[m], lwd = 2)
    weighted <- path %in% fit$blend$used
    graphics::points(
      (if (length(path) > 1L) along else 0.5)[weighted], losses[path][weighted], col = colours[m],
      pch = 19L
    )
  }
  graphics::legend(
    "topright", c(member_labels(fit), "stack"),
    col = c(colours, "black"), lty = c(rep(1L, length(paths)), 2L), lwd = 2,
    ncol = 1L + length(paths) %/% 4L,
    cex = 0.75, bg = "white", box.col = NA, inset = 0.01
  )
}

plot_correlation <- function(fit, ...) {
  held <- check_whole_fit(fit)$held
  labels <- member_labels(fit)
  count <- length(labels)
  z <- held$z[, candidate_columns(best_of_members(fit, candidate_losses(held)), held$outputs)]
  residuals <- (as.vector(held$y) - matrix(z, ncol = count)) * sqrt(
    if (is.null(held$weights)) 1 else held$weights
  )
  products <- crossprod(residuals)
  correlation <- products / tcrossprod(sqrt(pmax(diag(products), .Machine$double.xmin)))
  old <- fit_labels(labels)
  on.exit(graphics::par(old))
  graphics::par(
    mai = replace(
      graphics::par("mai"), 1L, min(graphics::par("mai")[2L], graphics::par("fin")[2L] / 3)
    )
  )
  edges <- c(0.5, count + 0.5)
  new_plot(list(
    x = edges, y = edges, ylim = rev(edges), type = "n", axes = FALSE, xaxs = "i", yaxs = "i",
    xlab = "", ylab = "",
    main = "Correlation of residuals"
  ), ...)
  shades <- grDevices::colorRampPalette(c("white", "#6BAED6"))(21L)
  across <- col(correlation)
  down <- row(correlation)
  graphics::rect(
    across - 0.5, down - 0.5, across + 0.5, down + 0.5,
    col = shades[1 + round(20 * pmax(correlation, 0)^2)], border = "white"
  )
  graphics::text(across, down, sub("^0", "", sprintf("%.2f", correlation)), cex = min(1, 7 / count))
  for (side in 1:2) {
    graphics::axis(side, seq_len(count), labels, las = 2L, tick = FALSE, gap.axis = -1)
  }
}
