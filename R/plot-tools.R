# What all the package's plots share.

accent <- "#D55E00"

palette_of <- function(count) grDevices::hcl.colors(max(count, 2L), "Dark 3")[seq_len(count)]

#' Start a plot, letting the user's parameters override ours
#'
#' Axes of plain numbers get labels as text, so that they stay readable when the plot is redrawn.
#' @noRd
new_plot <- function(defaults, ...) {
  look <- utils::modifyList(c(defaults, font.main = 1L, cex.main = 1), list(...))
  styles <- c("xaxt", "yaxt")
  is_plain <- !styles %in% names(look) & !c(is.object(look[["x"]]), is.object(look[["y"]]))
  sides <- which(is_plain & !isFALSE(look$axes))
  look[styles[sides]] <- "n"
  do.call(plot, look)
  for (side in sides) {
    at <- graphics::axTicks(side)
    lettering <- look[intersect(names(look), c("las", "cex.axis", "col.axis", "font.axis"))]
    do.call(graphics::axis, c(list(side, at, tick_labels(at)), lettering))
  }
}

#' Numbers that may be years get no comma
#' @noRd
tick_labels <- function(at) {
  if (max(abs(at)) < 1e4 && all(at == round(at))) format(at, trim = TRUE) else readable(at, 10L)
}

#' Whether a few large values would squeeze the rest into a corner of a linear axis
#' @noRd
wants_log_axis <- function(values) {
  !is.object(values) && min(values) > 0 && max(values) > 10 * min(values) &&
    stats::median(values) - min(values) < 0.25 * (max(values) - min(values))
}

#' At most `most` positions, evenly spread from 1 to `count`
#' @noRd
evenly <- function(count, most) as.integer(round(seq(1, count, length.out = min(count, most))))

#' Give one side's margin a width, up to a share of the figure; returns the setting to restore
#' @noRd
set_margin <- function(side, inches, most) {
  line <- graphics::par("cin")[2L] * graphics::par("cex") * graphics::par("mex")
  lines <- min(inches, most * graphics::par("fin")[1L]) / line
  graphics::par(mar = replace(graphics::par("mar"), side, lines))
}

text_width <- function(labels, longest) {
  max(graphics::strwidth(shortened(labels, longest), "inches"), 0)
}

fit_labels <- function(labels) set_margin(2L, text_width(labels, 40L) + 0.3, 1 / 2)

#' Make room on the right for `draw_key()`
#' @noRd
fit_key <- function(labels, title = NULL) {
  width <- 0.8 * text_width(c(labels, title), 24L) + 0.5
  if (length(labels) > 1L) set_margin(4L, width, 1 / 3) else list()
}

#' @param colours `character`, one for each of `labels`.
#' @noRd
draw_key <- function(labels, colours, title = NULL) {
  if (length(labels) > 1L) {
    graphics::legend(
      "topleft", shortened(labels, 24L), inset = c(1, 0), fill = colours, border = NA, bty = "n",
      title = title, cex = 0.8, xpd = NA
    )
  }
}

#' The size at which each of `count` lines of text has room in the plot's height
#' @noRd
line_size <- function(count) min(1, 1.15 * graphics::par("pin")[2L] / count / graphics::par("csi"))

#' Labels in the left margin, made smaller until all fit
#' @noRd
draw_labels <- function(at, labels) {
  labels <- shortened(labels, 40L)
  room <- (graphics::par("mai")[2L] - 0.25) / max(graphics::strwidth(labels, "inches"), 0.1)
  size <- min(room, line_size(length(at)))
  graphics::axis(2L, at, labels, las = 1L, tick = FALSE, gap.axis = -1, cex.axis = size)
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
  draw_labels(lines, labels)
}

series_colours <- function(count) if (count > 1L) palette_of(count) else "black"

#' Divide the device for several panels; returns the settings to restore
#' @noRd
divide_device <- function(count) {
  if (count < 2L) {
    return(list())
  }
  old <- graphics::par("mfrow", "mar", "cex")
  graphics::par(mfrow = rev(grDevices::n2mfrow(count)), mar = c(4.1, 4.1, 2.1, 1.1))
  # The third of three takes the whole lower row.
  if (count == 3L) graphics::layout(rbind(1:2, 3L))
  old
}
