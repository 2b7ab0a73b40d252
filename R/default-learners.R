#' The default library
#'
#' The learners that [stackreg()] uses unless it is given others. They are chosen from the numbers
#' of rows, columns and classes, never from the values, and differ in kind, since a stack gains from
#' variety.
#'
#' | Learner | When | Why |
#' |---|---|---|
#' | [learn_mean()] | always | a fallback when the predictors say nothing |
#' | [learn_lasso()] | always | linear signal, and many columns of which few matter |
#' | [learn_ridge()] | up to 3,000 rows | many correlated columns |
#' | [learn_mars()] | from 30 rows | sharp bends and products of a few columns |
#' | [learn_boost()] | always | steps and interactions; the trees deepen with the rows |
#' | [learn_forest()], random splits | up to 100,000 rows | steady on noisy data and rare classes |
#' | [learn_kernel()] | up to 3,000 rows; fewer with many classes | smooth functions |
#' | [learn_net()] | in place of the kernel on more rows | smooth functions, at a linear cost |
#' | [learn_knn()] | with the network, for classes, up to 15,000 rows | local clusters |
#'
#' With more than 300 columns, all but the linear learners see the 300 that [with_screen()] picks in
#' each fold. Sparse predictors get the mean and the lasso, which do not make them dense.
#'
#' @return A `list` of learners for [stackreg()], which is settled once the data's shape is known.
#'   Add to it with [c()].
#' @family learners
#' @examples
#' stackreg(mpg ~ ., mtcars, learners = c(default_learners(), list(learn_tree())))
#' @export
default_learners <- function() list(new_learner("default"))

#' @param shape As for `plan_learner()`.
#' @return A `list` of learners.
#' @noRd
default_library <- function(shape) {
  if (shape$sparse) {
    return(list(learn_mean(), learn_lasso()))
  }
  rows <- shape$rows
  small <- kernel_is_cheap(shape)
  flexible <- list(
    if (rows >= 30) default_mars(rows),
    default_boost(shape),
    if (rows <= 1e5) default_forest(shape),
    if (small) learn_kernel() else default_net(rows),
    if (!small && traits(shape$family)$is_probability && rows <= 15000) learn_knn(c(1, 4, 16))
  )
  flexible <- flexible[lengths(flexible) > 0L]
  c(
    list(learn_mean(), learn_lasso(steps = if (shape$columns > rows / 4) 16 else 8)),
    if (rows <= 3000) list(learn_ridge()),
    if (shape$columns > default_screen) with_screen(flexible, default_screen) else flexible
  )
}

default_screen <- 300

# A large model differs from fold to fold, so a few modest sizes stack better than a whole path.
default_mars <- function(rows) learn_mars(2, ceiling(min(48, sqrt(rows)) / c(4, 2, 1)))

default_net <- function(rows) learn_net(epochs = signif(5000 / sqrt(rows) / 3^(3:0), 2L))

# More rows support deeper trees, and pay for them with fewer, longer steps.
default_boost <- function(shape) {
  rows <- shape$rows
  rounds <- if (rows <= 3000) 800 else ceiling(500 * min(1, 1e5 / rows)^0.2)
  learn_boost(
    rounds = rounds, rate = min(0.2, 40 / rounds),
    depth = min(8, max(4, round(log2(rows) / 1.5 - 2.5))),
    min_leaf = if (rows <= 3000) 3 else 5,
    sample_rows = 0.6, sample_columns = if (shape$columns > 5) 0.4 else 0.7, max_rows = 1e5,
    penalty = 3, checkpoints = if (rows <= 1e5) 10 else 6
  )
}

default_forest <- function(shape) {
  learn_forest(
    trees = if (shape$rows <= 500) 100 else 50, splits = "random",
    mtry = ceiling(min(shape$columns, default_screen) / 2.5), max_rows = 2e4, shrinkage = c(0, 10)
  )
}
