# Where rows lie among a gate's cells. An axis has `points`: the knots of a number, or the codes of
# a category's frequent levels; one more cell takes everything else. A grid crosses some axes, the
# first varying fastest.

learn_axes <- function(encoded, knots) {
  x <- encoded$x
  if (ncol(x) < 1L || ncol(x) > 20L) {
    abort(
      "limit", "`combine_gated()` takes 1 to 20 usable columns, but its terms give ", ncol(x), "."
    )
  }
  if (is.null(knots)) knots <- min(max(round(nrow(x)^0.25), 3), 12)
  lapply(seq_len(ncol(x)), function(j) {
    values <- x[!is.na(x[, j]), j]
    is_category <- encoded$levels[j] > 0L
    points <- if (is_category) {
      counts <- tabulate(values, encoded$levels[j])
      utils::head(order(-counts), min(50L, sum(counts > 0L)))
    } else {
      stats::quantile(
        values, (1 - cospi(seq(0, 1, length.out = knots))) / 2,
        names = FALSE, type = 1L
      )
    }
    list(points = as.double(sort(unique(points))), is_category = is_category)
  })
}

axis_size <- function(axis) length(axis$points) + 1L

is_sound_axis <- function(axis) {
  is.list(axis) && is.double(axis$points) && all(is.finite(axis$points)) &&
    !is.unsorted(axis$points, strictly = TRUE) && is_finite_doubles(axis$mass, axis_size(axis)) &&
    (isTRUE(axis$is_category) || isFALSE(axis$is_category))
}

#' Each axis alone, and all together if that makes few enough cells
#' @noRd
choose_grids <- function(axes) {
  is_small <- prod(vapply(axes, axis_size, 0L) - 1) <= 150
  c(as.list(seq_along(axes)), if (length(axes) %in% 2:3 && is_small) list(seq_along(axes)))
}

#' @param grid `integer`, which axes.
#' @param x The encoded columns, one for each axis.
#' @return `list` of the `count` of cells, and two matrices with a row for each row of `x`: the
#'   `index` of the cells that it lies between, and its `nearness` to each, which sums to one.
#' @noRd
locate_rows <- function(grid, axes, x) {
  Reduce(cross_cells, lapply(grid, function(j) locate_on_axis(axes[[j]], x[, j])))
}

locate_on_axis <- function(axis, values) {
  points <- axis$points
  count <- axis_size(axis)
  if (axis$is_category || length(points) < 2L) {
    index <- match(values, points, nomatch = count)
    return(list(count = count, index = matrix(index), nearness = matrix(1, length(index), 1L)))
  }
  below <- findInterval(values, points, all.inside = TRUE)
  past <- pmin(pmax((values - points[below]) / diff(points)[below], 0), 1)
  index <- matrix(c(below, below + 1L), ncol = 2L)
  index[is.na(index)] <- count
  past[is.na(past)] <- 0
  list(count = count, index = index, nearness = matrix(c(1 - past, past), ncol = 2L))
}

cross_cells <- function(a, b) {
  of_a <- rep(seq_len(ncol(a$index)), ncol(b$index))
  of_b <- rep(seq_len(ncol(b$index)), each = ncol(a$index))
  list(
    count = a$count * b$count,
    index = a$index[, of_a, drop = FALSE] + a$count * (b$index[, of_b, drop = FALSE] - 1L),
    nearness = a$nearness[, of_a, drop = FALSE] * b$nearness[, of_b, drop = FALSE]
  )
}

cell_rows <- function(cells, rows) {
  list(
    count = cells$count, index = take_rows(cells$index, rows),
    nearness = take_rows(cells$nearness, rows)
  )
}

#' How much of the rows' `shares` falls in each cell
#' @noRd
cell_totals <- function(cells, shares) {
  all <- seq_len(cells$count)
  as.vector(rowsum(c(cells$nearness * shares, numeric(cells$count)), c(cells$index, all)))
}

#' @param table Matrix with a row for each cell.
#' @return Matrix with a row for each located row.
#' @noRd
interpolate_table <- function(table, cells) {
  .Call(C_interpolate_table, table, cells$index, cells$nearness)
}
