# Linear, subset, ridge and lasso learners.

predictors <- function(data) as.matrix(data[names(data) != "y"])

# The columns that a glmnet user would make: imputed numbers, their indicators, and sparse levels.
sparse_predictors <- function(data) {
  data$y <- NULL
  for (name in names(data)[vapply(data, anyNA, NA)]) {
    missing <- is.na(data[[name]])
    data[[paste0(name, "_missing")]] <- as.double(missing)
    data[[name]][missing] <- mean(data[[name]], na.rm = TRUE)
  }
  Matrix::sparse.model.matrix(~ . - 1, data)
}

gappy_with_levels <- function(rows = 5e4, levels = 1000) {
  data <- friedman(rows, 20)
  data[1:20] <- lapply(data[1:20], function(x) replace(x, runif(rows) < 0.2, NA))
  data$f <- factor(sample(levels, rows, TRUE))
  data$y <- data$y + rnorm(levels)[data$f]
  data
}

in_classes <- function(data, classes) {
  data$y <- cut(rank(data$y), classes, labels = FALSE)
  data$y <- factor(data$y)
  data
}

sparse_counts <- function(rows = 1e4, columns = 2e4) {
  x <- Matrix::rsparsematrix(rows, columns, nnz = 50 * rows, rand.x = function(n) rpois(n, 1) + 1)
  list(x = x, y = as.vector(x[, 1:500] %*% rnorm(500)) + rnorm(rows))
}

stack_of <- function(learner) {
  function(data, threads) {
    stackreg(y ~ ., data, learners = learner, folds = fold_ids(data), threads = threads)
  }
}

xy_stack_of <- function(learner) {
  function(data, threads) {
    x <- data[names(data) != "y"]
    stackreg(x, data$y, learners = learner, folds = fold_ids(data), threads = threads)
  }
}

# Classes are scored by the best penalty's log loss, since NNLS does not apply.
glmnet_stack <- function(x, y, alpha = 1) {
  family <- c("gaussian", "", "binomial", "multinomial")[min(nlevels(y), 3) + 1]
  fold <- rep_len(1:10, length(y))
  cv <- glmnet::cv.glmnet(x, y, family = family, alpha = alpha, foldid = fold, keep = TRUE)
  if (is.factor(y)) min(cv$cvm) / 2 else nnls::nnls(cv$fit.preval, y)$deviance / length(y)
}

leaps_path <- function(x, y, new, most) {
  found <- leaps::regsubsets(x, y, nvmax = most, method = "backward")
  new <- cbind(`(Intercept)` = 1, new)
  vapply(coef(found, seq_len(most)), function(b) drop(new[, names(b)] %*% b), new[, 1])
}

# For thousands of columns, where leaps takes minutes.
forward_path <- function(x, y, new, most) {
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

svd_path <- function(x, y, new, lambda) {
  x <- scale(x)
  parts <- svd(x)
  along <- drop(crossprod(parts$u, y - mean(y))) * parts$d
  new <- scale(new, attr(x, "scaled:center"), attr(x, "scaled:scale"))
  mean(y) + new %*% parts$v %*% (along / outer(parts$d^2, lambda, "+"))
}

# `path(x, y, new)` returns the candidates' predictions.
path_peer <- function(path) {
  function(data) {
    x <- predictors(data)
    peer_stack(data$y, function(train, test) path(x[train, ], data$y[train], x[test, ]))
  }
}

glm_peer <- function(data) {
  x <- cbind(1, predictors(data))
  y <- as.integer(data$y) - 1
  fold <- fold_ids(data)
  p <- numeric(length(y))
  for (k in 0:10) {
    b <- glm.fit(x[fold != k, ], y[fold != k], family = binomial())$coefficients
    p[fold == k] <- plogis(x[fold == k, ] %*% b)
  }
  -mean(log(ifelse(y == 1, p, 1 - p)))
}

linear_job <- function(name, data, learner, peers, set = "shapes", reach = 2) {
  job(name, data, stack_of(learner), peers, set, reach, level_one_error, xy_stack_of(learner))
}

local({
  lambda <- 0.1 * (1:40)^2
  both <- function(x, y, new) {
    cbind(leaps_path(x, y, new, 40), svd_path(x, y, new, lambda))
  }
  linear_job(
    "40 subsets + 40 ridges, 60 x 40", function() breiman_sample(breiman_design(0.7, 3)),
    list(learn_subsets(1:40), learn_ridge(lambda)), list(`leaps + svd` = path_peer(both)), "main",
    20
  )
})

glmnet_peer <- function(alpha, columns = predictors) {
  list(cv.glmnet = function(data) glmnet_stack(columns(data), data$y, alpha))
}

linear_job(
  "lasso, 100,000 x 100", function() friedman(1e5, 100), learn_lasso(), glmnet_peer(1), "main", 15
)

regression_jobs <- function(shape, rows, columns) {
  data <- function() friedman(rows, columns)
  most <- min(columns, 40)
  ridge <- function(x, y, new) svd_path(x, y, new, length(x) * 10^seq(0.5, -9, length.out = 20))
  subsets <- if (columns > rows) {
    list(`plain R` = path_peer(function(x, y, new) forward_path(x, y, new, most)))
  } else {
    list(leaps = path_peer(function(x, y, new) leaps_path(x, y, new, most)))
  }
  least_squares <- function(x, y, new) cbind(1, new) %*% .lm.fit(cbind(1, x), y)$coefficients
  linear_job(paste("lasso,", shape), data, learn_lasso(), glmnet_peer(1))
  by_svd <- if (rows < 1e5) list(svd = path_peer(ridge))
  linear_job(paste("ridge,", shape), data, learn_ridge(), c(glmnet_peer(0), by_svd))
  linear_job(paste("subsets,", shape), data, learn_subsets(), subsets)
  if (rows > columns) {
    linear_job(
      paste("linear,", shape), data, learn_linear(), list(.lm.fit = path_peer(least_squares))
    )
  }
}

regression_jobs("50 x 5", 50, 5)
regression_jobs("1,000 x 10", 1000, 10)
regression_jobs("200 x 5,000", 200, 5000)
regression_jobs("1,000,000 x 20", 1e6, 20)

penalised_jobs <- function(shape, data, columns = predictors) {
  linear_job(paste("lasso,", shape), data, learn_lasso(), glmnet_peer(1, columns))
  linear_job(paste("ridge,", shape), data, learn_ridge(), glmnet_peer(0, columns))
}

penalised_jobs("50,000 with gaps and 1,000 levels", gappy_with_levels, sparse_predictors)
penalised_jobs("two classes, 1,000 x 10", function() in_classes(friedman(1000, 10), 2))
penalised_jobs("two classes, 200 x 5,000", function() in_classes(friedman(200, 5000), 2))
penalised_jobs("ten classes, 2,000 x 20", function() in_classes(friedman(2000, 20), 10))
penalised_jobs(
  "two classes, 10,000 with gaps and 1,000 levels",
  function() in_classes(gappy_with_levels(1e4), 2),
  sparse_predictors
)

linear_job(
  "logistic, 1,000 x 10", function() in_classes(friedman(1000, 10), 2), learn_linear(),
  list(glm.fit = glm_peer)
)
linear_job(
  "logistic, 50,000 x 20", function() in_classes(friedman(5e4, 20), 2), learn_linear(),
  list(glm.fit = glm_peer)
)

job("lasso, sparse 10,000 x 20,000",
  set = "shapes", data = sparse_counts, error = level_one_error,
  ours = function(data, threads) {
    stackreg(data$x, data$y, learners = learn_lasso(), folds = fold_ids(data$x), threads = threads)
  },
  peers = list(cv.glmnet = function(data) glmnet_stack(data$x, data$y))
)

job("linear, leave-one-out, 10,000 x 20",
  set = "shapes", data = function() friedman(1e4, 20), error = level_one_error,
  ours = function(data, threads) {
    stackreg(y ~ ., data, learners = learn_linear(), folds = folds_loo(), threads = threads)
  },
  xy = function(data, threads) {
    x <- data[names(data) != "y"]
    stackreg(x, data$y, learners = learn_linear(), folds = folds_loo(), threads = threads)
  },
  peers = list(`lm + hatvalues` = function(data) {
    model <- lm(y ~ ., data)
    held_out <- data$y - residuals(model) / (1 - hatvalues(model))
    nnls::nnls(cbind(held_out), data$y)$deviance / nrow(data)
  })
)

linear_job("lasso, correlated 200 x 5,000", function() {
  data <- friedman(200, 5000)
  shared <- matrix(runif(200 * 10), 200)
  data[1:5000] <- 0.25 * data[1:5000] + shared[, rep_len(1:10, 5000)]
  data
}, learn_lasso(), glmnet_peer(1))

job("ridge, leave-one-out, 1,000 x 10",
  set = "shapes", data = function() friedman(1000, 10), error = level_one_error,
  ours = function(data, threads) {
    stackreg(y ~ ., data, learners = learn_ridge(), folds = folds_loo(), threads = threads)
  },
  xy = function(data, threads) {
    x <- data[names(data) != "y"]
    stackreg(x, data$y, learners = learn_ridge(), folds = folds_loo(), threads = threads)
  },
  peers = list(svd = function(data) {
    x <- predictors(data)
    lambda <- length(x) * 10^seq(0.5, -9, length.out = 20)
    refit <- function(i) svd_path(x[-i, ], data$y[-i], x[i, , drop = FALSE], lambda)
    nnls::nnls(t(vapply(seq_len(nrow(x)), refit, lambda)), data$y)$deviance / nrow(x)
  })
)
