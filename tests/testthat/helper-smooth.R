# Evenly spread columns, which the kernel and the network standardise without bending.
even_table <- function(rows, columns = 3, seed = 1, noise = 0.2) {
  withr::with_seed(seed, {
    x <- replicate(columns, sample(rows) / rows + runif(rows, 0, 1 / rows))
    colnames(x) <- paste0("x", seq_len(columns))
    data.frame(x, y = sin(4 * x[, 1]) + 2 * x[, 1] * x[, 2] + rnorm(rows, sd = noise))
  })
}

predictors_of <- function(data) as.matrix(data[names(data) != "y"])

smooth_fit <- function(data, learner, weights = NULL, folds = 2) {
  seeded_stack(
    data[names(data) != "y"], data$y,
    learners = learner, weights = weights, folds = turns(data, folds), combiner = combine_best()
  )
}

candidates_on <- function(fit, new) unname(predict(fit, new, type = "candidates"))

least_error <- function(fit, new) min(colMeans((candidates_on(fit, new) - new$y)^2))

# Both sets of rows in the weighted standard deviations of the first.
standardised <- function(x, new, w = rep(1, nrow(x))) {
  moments <- stats::cov.wt(x, w / sum(w), method = "ML")
  lapply(list(x = x, new = new), scale, moments$center, sqrt(diag(moments$cov)))
}

distances_between <- function(a, b) apply(b, 1, function(row) sqrt(colSums((t(a) - row)^2)))

kernel_shapes_in_r <- list(
  matern = function(r) (1 + sqrt(3) * r) * exp(-sqrt(3) * r),
  gaussian = function(r) exp(-r^2 / 2),
  laplace = function(r) exp(-r)
)

plain_kernel_ridge <- function(data, new, shape, bandwidth, lambda, w) {
  z <- standardised(predictors_of(data), predictors_of(new), w)
  reach <- bandwidth * sqrt(2 * ncol(z$x))
  kernel <- function(a) kernel_shapes_in_r[[shape]](distances_between(a, z$x) / reach)
  centre <- stats::weighted.mean(data$y, w)
  drop(centre + kernel(z$new) %*% solve(kernel(z$x) + diag(lambda * mean(w) / w), data$y - centre))
}

# Every row that ties with the kth counts.
plain_neighbours <- function(x, y, new, k, w = rep(1, length(y))) {
  apply(distances_between(x, new), 2, function(distance) {
    near <- distance <= sort(distance)[min(k, length(y))] * (1 + 1e-11)
    stats::weighted.mean(y[near], w[near])
  })
}

# The terms of a fitted spline model of complete numeric columns.
spline_terms <- function(model, x) {
  x <- sweep(x[, model$feature_column + 1, drop = FALSE], 2, model$feature_mean)
  terms <- matrix(1, nrow(x), length(model$parent))
  for (k in seq_along(model$parent)[-1]) {
    hinge <- pmax(0, model$slope[k] * (x[, model$feature[k] + 1] - model$knot[k]))
    terms[, k] <- terms[, model$parent[k] + 1] * hinge
  }
  terms
}

spline_degrees <- function(model) {
  degree <- integer(length(model$parent))
  for (k in seq_along(degree)[-1]) degree[k] <- degree[model$parent[k] + 1] + 1L
  degree
}

with_narrow_kernels <- function(code) {
  use_wide_kernels(FALSE)
  on.exit(use_wide_kernels(TRUE))
  code
}

# Probabilities of `count` classes whose truth is known, and the log loss of candidates against it.
class_table <- function(rows, count, seed = 1) {
  withr::with_seed(seed, {
    data <- data.frame(a = runif(rows, -2, 2), b = runif(rows, -2, 2))
    scores <- cbind(0, 2 * data$a, 2 * abs(data$b) - 2)[, seq_len(count)]
    truth <- proportions(exp(scores), 1)
    data$y <- factor(apply(truth, 1, function(p) sample(count, 1, prob = p)))
    structure(data, truth = truth)
  })
}

# For each candidate, the mean Kullback-Leibler divergence from the true probabilities.
excess_log_loss <- function(fit, new) {
  truth <- attr(new, "truth")
  p <- candidates_on(fit, new)
  if (is.matrix(p)) p <- array(c(1 - p, p), c(dim(p), 2))
  apply(p, 2, function(q) mean(rowSums(truth * log(truth / q))))
}
