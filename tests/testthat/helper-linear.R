# Slow, obvious versions of the linear learners.

# The full set of features, learned from `train` and applied to `new`.
plain_features <- function(train, new, w) {
  blocks <- lapply(names(train), function(name) {
    own <- train[[name]]
    value <- new[[name]]
    if (is.numeric(own)) {
      filled <- replace(value, is.na(value), weighted.mean(own, w, na.rm = TRUE))
      return(cbind(value = filled, indicator = if (anyNA(own)) is.na(value)))
    }
    levels <- sort(unique(as.character(own)), na.last = TRUE)
    value <- levels[match(value, levels)]
    out <- outer(match(value, levels), seq_along(levels), "==") + 0
    shares <- vapply(levels, function(level) weighted.mean(own %in% level, w), 0)
    unknown <- is.na(out[, 1L])
    out[unknown, ] <- rep(shares, each = sum(unknown))
    structure(out, dimnames = list(NULL, rep("indicator", ncol(out))))
  })
  do.call(cbind, blocks)
}

# `fit_predict(x, y, w, new)` takes features and returns a column for each candidate.
plain_level_one <- function(x, y, fold, fit_predict, w = rep(1, length(y))) {
  x <- as.data.frame(x)
  blocks <- lapply(sort(unique(fold)), function(k) {
    train <- fold != k & w > 0
    features <- function(rows) {
      plain_features(x[train, , drop = FALSE], x[rows, , drop = FALSE], w[train])
    }
    as.matrix(fit_predict(features(train), y[train], w[train], features(fold == k)))
  })
  unname(do.call(rbind, blocks)[order(order(fold)), , drop = FALSE])
}

plain_least_squares <- function(x, y, w, new) {
  b <- lm.wfit(cbind(1, x), y, w)$coefficients
  cbind(1, new) %*% replace(b, is.na(b), 0)
}

plain_ridge_scale <- function(x, w) {
  ifelse(colnames(x) == "value", sqrt(diag(cov.wt(x, w, method = "ML")$cov)), 0.5)
}

plain_ridge <- function(lambda, intercept = TRUE, standardize = TRUE) {
  function(x, y, w, new) {
    centre <- intercept * colSums(w * x) / sum(w)
    level <- intercept * weighted.mean(y, w)
    spread <- if (standardize) plain_ridge_scale(x, w) else rep(1, ncol(x))
    parts <- svd(sqrt(w) * scale(x, centre, spread))
    along <- drop(crossprod(parts$u, sqrt(w) * (y - level))) * parts$d
    level + scale(new, centre, spread) %*% parts$v %*% (along / outer(parts$d^2, lambda, "+"))
  }
}

# Numbers with gaps, categories with gaps and a level in one row, and a linear signal.
messy_linear_data <- function(rows) {
  x <- data.frame(
    a = rnorm(rows), b = 50 + 10 * rexp(rows), c = rnorm(rows),
    f = factor(sample(letters[1:6], rows, TRUE, 6:1)), g = factor(sample(c("u", "v"), rows, TRUE))
  )
  y <- x$a + x$b / 10 + as.integer(x$f) / 3 + rnorm(rows)
  x$a[sample(rows, rows %/% 5)] <- NA
  x$c[3L] <- NA
  x$g[sample(rows, rows %/% 10)] <- NA
  x$f <- factor(replace(as.character(x$f), 7L, "rare"))
  list(x = x, y = y, w = rexp(rows), fold = rep_len(1:5, rows))
}

linear_learners <- function() list(learn_linear(), learn_subsets(), learn_ridge(), learn_lasso())

held_out <- function(x, y, learner, folds, ...) {
  unname(level_one(stackreg(x, y, learners = learner, folds = folds, ...)))
}

fitted_candidates <- function(x, y, learner, ...) {
  fit <- stackreg(x, y, learners = learner, folds = rep_len(1:3, length(y)), ...)
  unname(predict(fit, x, type = "candidates"))
}

random_matrix <- function(rows, columns, correlation = 0) {
  own <- matrix(rnorm(rows * columns), rows, dimnames = list(NULL, paste0("x", seq_len(columns))))
  sqrt(1 - correlation) * own + sqrt(correlation) * rnorm(rows)
}

random_classes <- function(x, classes) {
  scores <- x[, 1:3] %*% matrix(rnorm(3 * classes), 3) - log(rexp(nrow(x) * classes))
  factor(max.col(scores), seq_len(classes))
}

# `learner(w)` must be the model that glmnet fits with these arguments, on tall and on wide data.
expect_glmnet_classes <- function(learner, ...) {
  for (shape in list(c(300, 10), c(80, 200))) {
    x <- random_matrix(shape[1L], shape[2L], 0.3)
    w <- runif(shape[1L], 0.5, 2)
    for (classes in 2:4) {
      y <- random_classes(x, classes)
      peer <- converged_glmnet(x, y, if (classes == 2L) "binomial" else "multinomial", w, ...)
      expected <- unname(predict(peer, x, type = "response"))
      if (classes > 2L) expected <- aperm(expected, c(1L, 3L, 2L))
      testthat::expect_equal(
        fitted_candidates(x, y, learner(w), weights = w), expected, tolerance = 1e-3
      )
    }
  }
}

# glmnet warns of small classes, and newer versions of where `thresh` is given.
converged_glmnet <- function(...) suppressWarnings(glmnet::glmnet(..., thresh = 1e-14, maxit = 1e7))
