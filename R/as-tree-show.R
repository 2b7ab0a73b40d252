#' @rdname as_tree
#' @export
print.stackreg_tree <- function(x, digits = 4, ...) {
  x <- migrate(x)
  nodes <- x$nodes
  cat(
    "One tree for ", x$response$name, ", with ", counted(sum(nodes$leaf), "leaf", "leaves"), "\n",
    sep = ""
  )
  values <- ifelse(nodes$leaf, paste0(": ", value_labels(x, digits)), "")
  cat(paste0(
    format(seq_len(nrow(nodes))), " ", strrep("| ", nodes$depth), branch_labels(x, digits), values,
    " (", counted(nodes$rows, "row"), ")\n"
  ), sep = "")
  invisible(x)
}

#' @rdname as_tree
#' @export
plot.stackreg_tree <- function(x, digits = 4, ...) {
  check_dots_empty(...)
  x <- migrate(x)
  nodes <- x$nodes
  leaf <- nodes$leaf
  height <- node_heights(nodes)
  branches <- branch_labels(x, digits, width = 24L)
  values <- paste0(value_labels(x, digits), "  (", counted(nodes$rows, "row"), ")")[leaf]

  old <- graphics::par(mar = c(0.5, 0.5, 2.5, 0.5))
  on.exit(graphics::par(old))
  graphics::plot.new()
  # The tree lies on its side, so each leaf has a line, and each level is as wide as its labels.
  gap <- graphics::strwidth("m", "inches")
  end <- cumsum(tapply(graphics::strwidth(branches, "inches"), nodes$depth, max) + gap)
  width <- max(end) + gap + max(graphics::strwidth(values, "inches"))
  room <- graphics::par("pin")
  size <- min(1, room[1L] / width, room[2L] / (sum(leaf) + 0.5) / graphics::par("csi"))
  graphics::plot.window(c(0, width), c(sum(leaf) + 0.5, 0), xaxs = "i", yaxs = "i")

  from <- c(0, end)[nodes$depth + 1L]
  to <- ifelse(leaf, max(end), end[nodes$depth + 1L])
  graphics::segments(from, height, to, height, col = "grey60")
  graphics::segments(from, height, from, height[nodes$parent], col = "grey60")
  graphics::text(from + gap / 3, height, branches, adj = c(0, -0.3), cex = size)
  graphics::points(to[leaf], height[leaf], pch = 21, bg = leaf_colours(x), cex = 1.6 * size)
  graphics::text(to[leaf] + 0.8 * gap, height[leaf], values, adj = c(0, 0.5), cex = size)
  graphics::title(paste("Stacked subtrees of", x$response$name), font.main = 1)
  invisible(x)
}

#' Leaves take successive lines, and an inner node lies halfway between its children
#' @noRd
node_heights <- function(nodes) {
  height <- cumsum(nodes$leaf) * nodes$leaf
  for (at in rev(seq_along(height)[-1L])) {
    height[nodes$parent[at]] <- height[nodes$parent[at]] + height[at] / 2
  }
  height
}

leaf_colours <- function(tree) {
  value <- as.matrix(tree$nodes$value)[tree$nodes$leaf, , drop = FALSE]
  if (ncol(value) > 1L) {
    return(grDevices::hcl.colors(ncol(value), "Dark 3")[max.col(value, "first")])
  }
  share <- (value - min(value)) / max(diff(range(value)), .Machine$double.xmin)
  grDevices::hcl.colors(101L)[1L + round(100 * share)]
}

#' Each node's value, or its likeliest class with that class's probability
#' @noRd
value_labels <- function(tree, digits) {
  value <- as.matrix(tree$nodes$value)
  classes <- tree$response$levels
  if (is.null(classes)) {
    return(distinct_numbers(value[, 1L], digits, diff(range(value)) / 10))
  }
  if (ncol(value) == 1L) value <- cbind(1 - value, value)
  likeliest <- max.col(value, "first")
  sprintf("%s %.0f%%", classes[likeliest], 100 * value[cbind(seq_along(likeliest), likeliest)])
}

#' Numbers with enough digits to show a difference of `least`, however far they are from zero
#' @noRd
distinct_numbers <- function(x, digits, least) {
  needed <- if (least > 0) ceiling(log10(max(abs(x)) / least)) + 1 else 0
  sprintf("%.*g", as.integer(min(max(check_count(digits, highest = 15), needed), 15)), x)
}

#' The condition that leads to each node
#'
#' @param width `integer(1)`, the most characters in a list of levels.
#' @noRd
branch_labels <- function(tree, digits, width = 60L) {
  nodes <- tree$nodes
  cuts <- vapply(tree$rules, function(rule) c(rule$cut, Inf)[1L], 0)
  labels <- c("all", character(nrow(nodes) - 1L))
  for (at in which(!nodes$leaf)) {
    rule <- tree$rules[[at]]
    others <- cuts[nodes$column %in% rule$name & is.finite(cuts) & cuts != cuts[at]]
    least <- if (length(others)) min(abs(others - cuts[at])) else 0
    sides <- conditions_of(rule, digits, least, width)
    labels[which(nodes$parent == at)] <- paste(rule$name, sides)
  }
  labels
}

#' What the left and the right side of a split say of its column
#'
#' @param least `numeric(1)`, the distance to the column's nearest other cut, or 0.
#' @noRd
conditions_of <- function(rule, digits, least, width) {
  missing_side <- c(rule$missing_left, !rule$missing_left)
  if (parts_off_missing(rule)) {
    return(ifelse(missing_side, "is NA", "is not NA"))
  }
  sides <- if (is.null(rule$cut)) {
    level_conditions(rule, width)
  } else {
    cut_conditions(rule, digits, least)
  }
  paste0(sides, ifelse(missing_side & rule$had_missing, " or NA", ""))
}

parts_off_missing <- function(rule) {
  if (is.null(rule$cut)) all(rule$left != rule$missing_left) else rule$cut == Inf
}

cut_conditions <- function(rule, digits, least) {
  if (rule$kind == "logical") {
    return(c("is FALSE", "is TRUE"))
  }
  paste(c("<", ">="), switch(rule$kind,
    date = format(.Date(ceiling(rule$cut))),
    time = format(.POSIXct(ceiling(rule$cut), "UTC"), usetz = TRUE),
    duration = paste(distinct_numbers(rule$cut, digits, least), "s"),
    distinct_numbers(rule$cut, max(digits, ceiling(log10(min(abs(rule$cut), 1e6) + 1)) + 1), least)
  ))
}

level_conditions <- function(rule, width) {
  levels <- names(rule$left)
  if (rule$ordered && !is.unsorted(!rule$left)) {
    return(paste(c("<=", ">"), levels[max(sum(rule$left), 1L)]))
  }
  paste("in", c(toString(levels[rule$left], width), toString(levels[!rule$left], width)))
}
