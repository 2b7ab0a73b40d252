# Slow, obvious answers for the solvers and combiners.

# The best of all subsets of columns whose own solution is non-negative.
exhaustive_search <- function(a, b, solve_subset = function(a, b) qr.coef(qr(a, tol = 1e-11), b),
                              start = sum(b^2)) {
  best <- list(x = numeric(ncol(a)), loss = start)
  for (code in seq_len(2^ncol(a) - 1)) {
    columns <- which(bitwAnd(code, 2^(seq_len(ncol(a)) - 1)) > 0)
    x <- numeric(ncol(a))
    x[columns] <- solve_subset(a[, columns, drop = FALSE], b)
    loss <- sum((b - a %*% x)^2)
    if (!anyNA(x) && all(x >= 0) && loss < best$loss) best <- list(x = x, loss = loss)
  }
  best
}

exhaustive_simplex <- function(a, b) {
  summing_to_one <- function(a, b) {
    rest <- if (ncol(a) > 1L) {
      qr.coef(qr(a[, -1L, drop = FALSE] - a[, 1L], tol = 1e-11), b - a[, 1L])
    }
    c(1 - sum(rest), rest)
  }
  exhaustive_search(a, b, summing_to_one, Inf)
}

# Forecasts of one response that share part of their error.
forecast_problem <- function(rows, columns, own_error = 0.5) {
  y <- rnorm(rows, 2)
  list(z = y + rnorm(rows, sd = 0.5) + matrix(rnorm(rows * columns, sd = own_error), rows), y = y)
}

as_held <- function(z, y, weights = NULL, family = "gaussian", folds = 5L, offset = NULL) {
  y <- matrix(as.double(y), nrow(z))
  family <- check_family(if (ncol(y) > 1) "multinomial" else family)
  new_held(
    unname(z) + 0, new_target(y, list(family = family), weights, offset),
    paste0("c", seq_len(ncol(z) / ncol(y))), fold = rep_len(seq_len(folds), nrow(z))
  )
}

fitted_weights <- function(combiner, ...) fit_combiner(combiner, as_held(...))$weights

# Noisy probabilities of 2 or more classes, as `held`.
class_problem <- function(rows, candidates, classes = 2L, weights = NULL) {
  truth <- matrix(rnorm(rows * classes, sd = 1.5), rows)
  class <- apply(exp(truth), 1L, function(odds) sample(classes, 1L, prob = odds))
  kept <- if (classes == 2L) 2L else seq_len(classes)
  z <- lapply(seq_len(candidates), function(k) {
    odds <- exp(runif(1L, 0.3, 1.5) * (truth + rnorm(length(truth))))
    (odds / rowSums(odds))[, kept]
  })
  as_held(do.call(cbind, z), diag(classes)[class, kept], weights, family = "binomial")
}

plain_logits <- function(p, outputs, least) {
  if (outputs == 1L) log(pmax(p, least) / pmax(1 - p, least)) else log(pmax(p, least))
}
