#' Plot a stack
#'
#' All panels show level-one, that is held-out, values.
#'
#' * `"weights"`: the candidates that have weight.
#' * `"paths"`: the loss along each learner's path, with a dot on the candidates that have weight
#'   and the stack's (optimistic) loss as a line.
#' * `"correlation"`: how the residuals of each learner's best candidate agree. It is uncentred, as
#'   in the condition that [summary.stackreg()] checks. Stacking gains most where it is low.
#' * `"observed"`: the response against the stack's predictions or, for classes, the observed share
#'   against the predicted probability, in up to ten groups.
#' * `"gate"`: who is trusted where, for [combine_gated()].
#'
#' @param x A `stackreg` fit.
#' @param type `character`, the panels to draw; by default the first four.
#' @param ... Graphical parameters for each panel.
#' @return `x`, invisibly.
#' @examples
#' fit <- stackreg(Ozone ~ ., airquality, list(learn_tree(1:10), learn_ridge(), learn_knn()))
#' plot(fit)
#' plot(fit, "paths")
#' @export
plot.stackreg <- function(x, type = c("weights", "paths", "correlation", "observed"), ...) {
  panels <- list(
    weights = plot_weights, paths = plot_paths, correlation = plot_correlation,
    observed = plot_observed,
    gate = plot_gate
  )
  type <- vapply(type, check_choice, "", names(panels), "type")
  x <- if (all(type %in% c("weights", "paths", "gate"))) check_fit(x) else check_whole_fit(x)
  if (length(type) > 1L) {
    old <- graphics::par(mfrow = rev(grDevices::n2mfrow(length(type))), mar = c(4.1, 4.1, 2.1, 1.1))
    on.exit(graphics::par(old))
  }
  for (panel in type) panels[[panel]](x, ...)
  invisible(x)
}

accent <- "#D55E00"

palette_of <- function(count) grDevices::hcl.colors(max(count, 2L), "Dark 3")[seq_len(count)]

#' Start a plot, letting the user's parameters override ours
#' @noRd
new_plot <- function(defaults, ...) do.call(plot, utils::modifyList(defaults, list(...)))

#' Widen the left margin for labels, up to half the figure; returns the setting to restore
#' @noRd
fit_labels <- function(labels) {
  widest <- max(graphics::strwidth(labels, "inches"), 0) + 0.3
  graphics::par(mai = replace(graphics::par("mai"), 2L, min(widest, graphics::par("fin")[1L] / 2)))
}

#' Labelled values from the top down
#'
#' @param reach `numeric`, the half-widths of error bars, or `NULL` for stems from zero.
#' @noRd
dot_plot <- function(values, labels, reach, axis_title, ...) {
  lines <- rev(seq_along(values))
  ends <- if (is.null(reach)) cbind(0 * values, values) else values + outer(reach, c(-1, 1))
  old <- fit_labels(labels)
  on.exit(graphics::par(old))
  new_plot(list(
    x = values, y = lines, pch = 19L, yaxt = "n", ylab = "", xlab = axis_title,
    ylim = c(0.5, max(lines, 1L) + 0.5), xlim = range(0, values, ends, finite = TRUE)
  ), ...)
  graphics::abline(v = 0, col = accent)
  graphics::segments(ends[, 1L], lines, ends[, 2L])
  room <- (graphics::par("mai")[2L] - 0.25) / max(graphics::strwidth(labels, "inches"), 0.1)
  graphics::axis(2L, lines, labels, las = 1L, tick = FALSE, gap.axis = -1, cex.axis = min(room, 1))
}

plot_weights <- function(fit, ...) {
  weights <- coef(fit)
  shown <- utils::head(order(-abs(weights)), min(max(sum(weights != 0), 1L), 15L))
  dot_plot(weights[shown], names(weights)[shown], NULL, "Weight", ...)
}

plot_paths <- function(fit, ...) {
  scores <- stack_scores(fit)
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
  held <- fit$held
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
    main = "Correlation of residuals", font.main = 1L, cex.main = 1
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

plot_observed <- function(fit, ...) {
  held <- fit$held
  if (traits(held$family)$is_probability) {
    return(plot_calibration(fit, ...))
  }
  shown <- unique(round(seq(1, nrow(held$y), length.out = 5000L)))
  offset <- if (is.null(fit$cases$offset)) 0 else fit$cases$offset[held$rows[shown]]
  new_plot(list(
    x = honest_values(fit)[shown] + offset, y = held$y[shown] + offset, pch = 16L, col = "#00000055",
    xlab = "Held-out prediction", ylab = fit$response$name
  ), ...)
  graphics::abline(0, 1, col = accent)
}

plot_calibration <- function(fit, ...) {
  held <- fit$held
  count <- nrow(held$y)
  weights <- if (is.null(held$weights)) rep(1, count) else held$weights
  colours <- if (held$outputs > 1L) palette_of(held$outputs) else "black"
  new_plot(
    list(x = 0:1, y = 0:1, type = "n", xlab = "Held-out probability", ylab = "Observed share"), ...
  )
  graphics::abline(0, 1, col = accent)
  for (output in seq_len(held$outputs)) {
    predicted <- honest_values(fit)[, output]
    group <- ceiling(
      rank(predicted, ties.method = "max") / count * min(max(count %/% 20L, 2L), 10L)
    )
    sums <- rowsum(weights * cbind(predicted, held$y[, output], 1), group)
    graphics::lines(
      sums[, 1L] / sums[, 3L], sums[, 2L] / sums[, 3L], type = "o", pch = 19L, col = colours[output]
    )
  }
  if (held$outputs > 1L) {
    graphics::legend(
      "topleft", fit$response$levels, col = colours, pch = 19L, bty = "n", cex = 0.75
    )
  }
}
