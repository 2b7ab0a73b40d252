# Drawing a partial effect: lines along a number, dots for a category, and a map for two columns.

#' @rdname partial_effect
#' @param x The result of `partial_effect()`.
#' @param classes `character`: of more than two classes, those to draw; by default the first nine.
#' @param digits `integer(1)`, significant digits.
#' @param ... For `plot()`, graphical parameters; otherwise unused.
#' @export
plot.stackreg_effect <- function(x, classes = NULL, ...) {
  levels <- if (ncol(x$average) > 1L) x$response$levels
  if (!is.null(classes) && is.null(levels)) {
    abort("argument", "`classes` needs more than two classes.")
  }
  if (is.null(classes)) classes <- utils::head(levels, 9L)
  classes <- vapply(classes, check_choice, "", levels, "classes")
  outputs <- if (is.null(levels)) 1L else match(classes, levels)
  titles <- if (is.null(levels)) effect_name(x) else paste(effect_name(x), "of", classes)
  if (length(x$values) == 2L) {
    old <- divide_device(length(outputs))
    on.exit(graphics::par(old))
    for (k in seq_along(outputs)) plot_joint_effect(x, x$average[, outputs[k]], titles[k], ...)
    return(invisible(x))
  }
  is_single <- length(outputs) == 1L
  series <- list(
    means = x$average[, outputs, drop = FALSE], labels = classes,
    title = if (is_single) titles else effect_name(x),
    behind = if (is_single) matrix(x$curves[, , outputs], nrow(x$average))
  )
  plot_series(x, 1L, series, ...)
  invisible(x)
}

#' @param along `integer(1)`, which of the effect's columns is the axis.
#' @param series `list` of `means`, with a column for each of `labels`; the `title` of their axis;
#'   and perhaps the `legend`'s title and the single rows `behind`.
#' @noRd
plot_series <- function(effect, along, series, ...) {
  values <- effect$values[[along]]
  name <- names(effect$values)[along]
  old <- graphics::par("mar")
  on.exit(graphics::par(mar = old))
  fit_key(series$labels, series$legend)
  if (is.factor(values)) {
    fit_labels(levels(values))
    plot_effect_dots(values, name, series, ...)
  } else {
    plot_effect_lines(values, name, effect$deciles[[along]], series, ...)
  }
  draw_key(series$labels, series_colours(ncol(series$means)), series$legend)
}

plot_effect_lines <- function(values, name, deciles, series, ...) {
  count <- ncol(series$means)
  if (inherits(values, "difftime")) values <- as.double(values)
  new_plot(list(
    x = range(values), y = range(series$means, series$behind), type = "n", xlab = name,
    ylab = series$title, log = if (wants_log_axis(values)) "x" else ""
  ), ...)
  at <- as.double(values)
  if (length(series$behind)) graphics::matlines(at, series$behind, lty = 1L, col = "grey80")
  graphics::matlines(
    at, series$means, type = if (length(at) > 10L) "l" else "o", pch = 19L, lty = 1L, lwd = 3,
    col = series_colours(count)
  )
  graphics::rug(deciles, quiet = TRUE)
}

plot_effect_dots <- function(values, name, series, ...) {
  count <- ncol(series$means)
  ranked <- if (is.ordered(values)) seq_along(values) else order(-series$means[, 1L])
  lines <- length(values) + 1L - order(ranked)
  new_plot(list(
    x = range(series$means, series$behind), y = c(0.5, length(values) + 0.5),
    type = "n", yaxt = "n", yaxs = "i", xlab = series$title, ylab = "", main = name
  ), ...)
  graphics::abline(h = lines, col = "grey93")
  size <- line_size(length(lines))
  if (length(series$behind)) {
    graphics::matpoints(series$behind, lines, pch = 16L, cex = 0.8 * size, col = "grey78")
  }
  graphics::matpoints(series$means, lines, pch = 19L, cex = size, col = series_colours(count))
  draw_labels(lines, levels(values))
}

#' A column with few values gives a series for each; otherwise the two make a map
#' @noRd
plot_joint_effect <- function(effect, average, title, ...) {
  sizes <- lengths(effect$values)
  means <- matrix(average, sizes[1L])
  is_category <- vapply(effect$values, is.factor, NA)
  few <- order(sizes > 8L, !is_category, sizes)[1L]
  if (sizes[few] > 8L) {
    return(plot_effect_map(effect$values, means, title, ...))
  }
  series <- list(
    means = if (few == 1L) t(means) else means, labels = grid_labels(effect$values[[few]]),
    title = title, legend = names(sizes)[few]
  )
  plot_series(effect, 3L - few, series, ...)
}

grid_labels <- function(values) {
  if (is.object(values)) as.character(values) else tick_labels(signif(values, 4L))
}

#' Each point of the grid is a cell of the same size, so that a long tail takes no more room
#' @noRd
plot_effect_map <- function(values, means, title, ...) {
  if (is.factor(values[[1L]]) && !is.factor(values[[2L]])) {
    return(plot_effect_map(rev(values), t(means), title, ...))
  }
  is_sorted <- !is.factor(values[[2L]]) || is.ordered(values[[2L]])
  rows <- if (is_sorted) seq_len(ncol(means)) else order(colMeans(means))
  labels <- lapply(values, grid_labels)
  breaks <- pretty(means, 8L)
  if (length(breaks) == 1L) breaks <- c(breaks, breaks + 1)
  shades <- grDevices::hcl.colors(length(breaks) - 1L, "YlOrBr", rev = TRUE)
  key <- rev(paste(tick_labels(breaks[-length(breaks)]), "to", tick_labels(breaks[-1L])))
  old <- fit_labels(labels[[2L]])
  on.exit(graphics::par(old))
  fit_key(key)
  new_plot(list(
    x = c(0, nrow(means)) + 0.5, y = c(0, ncol(means)) + 0.5, type = "n", axes = FALSE, xaxs = "i",
    yaxs = "i", xlab = names(values)[1L], ylab = "", main = title
  ), ...)
  graphics::image(
    seq_len(nrow(means)), seq_along(rows), means[, rows], col = shades, breaks = breaks, add = TRUE
  )
  graphics::axis(1L, seq_len(nrow(means)), labels[[1L]], tick = FALSE)
  draw_labels(seq_along(rows), labels[[2L]][rows])
  graphics::mtext(names(values)[2L], 3L, 0.2, at = 0.5, cex = graphics::par("cex"))
  draw_key(key, rev(shades))
}
