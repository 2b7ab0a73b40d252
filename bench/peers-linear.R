# Peers of the mean and of the linear, subset, ridge and lasso learners.

mean_peer <- function(data) {
  fit <- super_learner(data, library = "SL.mean")
  mean((fit$Z - targets(data$y))^2)
}

glmnet_stack <- function(x, y, alpha, ...) {
  family <- c("gaussian", "", "binomial", "multinomial")[min(nlevels(y), 3) + 1]
  fold <- ten_folds(length(y))
  cv <- glmnet::cv.glmnet(x, y, family = family, alpha = alpha, foldid = fold, keep = TRUE, ...)
  z <- cv$fit.preval
  if (family == "binomial") z <- plogis(z)
  if (family == "multinomial") z <- apply(exp(z), 3, function(odds) odds / rowSums(odds))
  blend_loss(z, targets(y))
}

glmnet_peer <- function(alpha) function(data) glmnet_stack(sparse_columns(data), data$y, alpha)

least_squares <- function(x, y, new) cbind(1, new) %*% .lm.fit(cbind(1, x), y)$coefficients

# Quicker than a QR factor when the rows are many or sparse.
normal_equations <- function(x, y, new) {
  x <- cbind(1, x)
  as.vector(cbind(1, new) %*% Matrix::solve(Matrix::crossprod(x), Matrix::crossprod(x, y)))
}

# With more columns than rows, the first that fit the rows exactly, as lm() would take.
leading_columns <- function(x, y, new) {
  used <- seq_len(nrow(x) - 1)
  least_squares(x[, used], y, new[, used])
}

logistic <- function(x, y, new) {
  plogis(cbind(1, new) %*% glm.fit(cbind(1, x), y, family = binomial())$coefficients)
}

multinomial <- function(x, y, new) {
  predict(nnet::multinom(y ~ x, trace = FALSE), data.frame(x = I(new)), "probs")
}

leaps_path <- function(x, y, new, most = min(ncol(x), 40)) {
  found <- leaps::regsubsets(x, y, nvmax = most, method = "backward")
  new <- cbind(`(Intercept)` = 1, new)
  vapply(coef(found, seq_len(most)), function(b) drop(new[, names(b)] %*% b), new[, 1])
}

# For classes, leaps chooses the subsets and `model` fits each.
leaps_then <- function(model) {
  function(x, y, new) {
    order <- if (is.matrix(y)) y %*% seq_len(ncol(y)) else y
    subsets <- summary(leaps::regsubsets(x, order, nvmax = ncol(x), method = "backward"))$which
    apply(subsets[, -1], 1, function(used) {
      model(x[, used, drop = FALSE], y, new[, used, drop = FALSE])
    })
  }
}

# For a thousand columns or more, where leaps takes minutes.
forward_path <- function(x, y, new, most = 40) {
  new <- sweep(new, 2, colMeans(x))
  x <- sweep(x, 2, colMeans(x))
  own <- colSums(x^2)
  toward <- drop(crossprod(x, y))
  basis <- matrix(0, nrow(x), 0)
  chosen <- integer()
  for (k in seq_len(most)) {
    chosen[k] <- which.max(replace(toward^2 / own, chosen, 0))
    step <- drop(x[, chosen[k]] - basis %*% crossprod(basis, x[, chosen[k]])) / sqrt(own[chosen[k]])
    along <- drop(crossprod(x, step))
    own <- own - along^2
    toward <- toward - along * sum(step * y)
    basis <- cbind(basis, step)
  }
  triangle <- crossprod(basis, x[, chosen])
  projections <- drop(crossprod(basis, y)) * upper.tri(triangle, diag = TRUE)
  mean(y) + new[, chosen] %*% backsolve(triangle, projections)
}

svd_path <- function(x, y, new, lambda = length(x) * 10^seq(0.5, -9, length.out = 20)) {
  scaled <- standardised(x, new)
  parts <- svd(scaled$x)
  along <- drop(crossprod(parts$u, y - mean(y))) * parts$d
  mean(y) + scaled$new %*% parts$v %*% (along / outer(parts$d^2, lambda, "+"))
}
