# Friedman's first function, with noise columns past the fifth.
friedman_frame <- function(rows, columns = 6, noise = 1) {
  x <- matrix(runif(rows * columns), rows, dimnames = list(NULL, paste0("x", seq_len(columns))))
  y <- 10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5]
  data.frame(x, y = y + rnorm(rows, sd = noise))
}

# Numbers, ties, missing values and all three kinds of category.
mixed_frame <- function(rows) {
  data <- data.frame(
    number = rnorm(rows), tied = sample(4, rows, TRUE), gappy = rnorm(rows),
    few = factor(sample(letters[1:4], rows, TRUE)), many = factor(sample(40, rows, TRUE)),
    ranked = ordered(sample(12, rows, TRUE))
  )
  data$gappy[runif(rows) < 0.2] <- NA
  data$few[runif(rows) < 0.1] <- NA
  data$y <- data$number + (data$few %in% c("a", "c")) + is.na(data$gappy) +
    as.integer(data$ranked) / 6 + sin(as.integer(data$many)) + rnorm(rows, sd = 0.5)
  data
}

# Each candidate's predictions from the refit on `data`.
refit_candidates <- function(learner, data, new = data, weights = NULL) {
  x <- data[names(data) != "y"]
  fit <- stackreg(x, data$y, learner, folds = 2, weights = weights, combiner = combine_best())
  unname(suppressWarnings(predict(fit, new, type = "candidates")))
}

full_rpart <- function(data, weights = NULL, min_split = 10, min_leaf = 1) {
  control <- rpart::rpart.control(min_split, min_leaf, cp = 0, 0, 0, xval = 0)
  rpart::rpart(y ~ ., data, weights, control = control)
}

# rpart estimates when a split is pruned, so its full tree is pruned here by weakest links.
rpart_subtrees <- function(tree, leaves) {
  node <- as.numeric(rownames(tree$frame))
  risk <- tree$frame$dev
  depth <- floor(log2(node))
  below <- outer(seq_along(node), seq_along(node), function(i, j) {
    node[j] %/% 2^pmax(depth[j] - depth[i], 0) == node[i]
  })
  is_split <- tree$frame$var != "<leaf>"
  is_leaf <- !is_split
  fitted <- matrix(NA_real_, length(tree$where), length(leaves))
  repeat {
    holder <- which(is_leaf)[apply(below[is_leaf, , drop = FALSE], 2, which.max)]
    fitted[, is.na(fitted[1, ]) & leaves >= sum(is_leaf)] <- tree$frame$yval[holder[tree$where]]
    if (!any(is_split)) {
      return(fitted)
    }
    cost <- drop((risk - below %*% (risk * is_leaf)) / (below %*% is_leaf - 1))
    weakest <- is_split & cost <= min(cost[is_split]) * (1 + 1e-9)
    gone <- colSums(below[weakest, , drop = FALSE]) > 0
    is_split <- is_split & !gone
    is_leaf <- (is_leaf & !gone) | (weakest & colSums(below[weakest, , drop = FALSE]) == 1)
  }
}

# The means of the two sides of the best single cut, which sends missing values either way.
best_stump <- function(x, y, w = rep(1, length(y)), penalty = 0) {
  best <- list(score = -Inf)
  for (column in x) {
    for (cut in unique(column[!is.na(column)])) {
      for (left in list(column <= cut | is.na(column), column <= cut & !is.na(column))) {
        if (all(left)) next
        sums <- tapply(w * y, left, sum)
        means <- sums / (tapply(w, left, sum) + penalty)
        score <- sum(sums * means)
        if (score > best$score) best <- list(score = score, fitted = as.vector(means)[left + 1])
      }
    }
  }
  best$fitted
}

# Boosted trees by exhaustive search, with the scores after each round.
plain_boost <- function(x, y, rounds, depth, rate, w, penalty, logistic = FALSE) {
  w <- w / mean(w)
  start <- weighted.mean(y, w)
  score <- rep(if (logistic) qlogis(start) else start, length(y))
  grow <- function(rows, target, mass, depth) {
    step <- best_stump(x[rows, , drop = FALSE], target[rows], mass[rows], penalty)
    if (depth > 1) {
      for (side in split(seq_along(rows), step)) {
        step[side] <- grow(rows[side], target, mass, depth - 1)
      }
    }
    step
  }
  vapply(seq_len(rounds), function(round) {
    predicted <- if (logistic) plogis(score) else score
    curvature <- if (logistic) predicted * (1 - predicted) else 1
    score <<- score + rate * grow(seq_along(y), (y - predicted) / curvature, w * curvature, depth)
    score
  }, y)
}
