# Leave-one-out, groups and time.

# `folds(data)` makes our scheme.
folds_job <- function(name, data, learner, folds, peers) {
  job(name, data,
    peers = peers, loss = stack_loss,
    ours = function(data, threads) stackreg(y ~ ., data, learner, folds(data), threads = threads),
    xy = function(data, threads) {
      stackreg(predictors(data), data$y, learner, folds(data), threads = threads)
    }
  )
}

# A peer that fits `model(x, y, new)` for each of the `splits(rows)`, and once more on all rows.
split_peer <- function(model, splits) {
  function(data) {
    x <- dense_columns(data)
    y <- targets(data$y)
    parts <- splits(nrow(x))
    z <- lapply(parts, function(part) {
      predicted <- model(x[part$train, ], y[part$train], x[part$test, , drop = FALSE])
      matrix(predicted, length(part$test))
    })
    model(x, y, x[1:2, ])
    blend_loss(do.call(rbind, z), y[unlist(lapply(parts, `[[`, "test"))])
  }
}

glmnet_path <- function(alpha, lambda, family = "gaussian") {
  function(x, y, new) {
    fit <- glmnet::glmnet(x, y, family, alpha = alpha, lambda = lambda)
    predict(fit, new, s = lambda, type = "response")
  }
}

each_row <- function(rows) lapply(seq_len(rows), function(i) list(train = -i, test = i))

loo_job <- function(name, data, learner, peers) {
  folds_job(paste("leave-one-out,", name), data, learner, function(data) folds_loo(), peers)
}

loo_job("linear, 10,000 x 20", function() friedman(1e4, 20), learn_linear(), list(
  `lm + hatvalues` = function(data) {
    model <- lm(y ~ ., data)
    blend_loss(data$y - residuals(model) / (1 - hatvalues(model)), data$y)
  }
))

local({
  numbers <- shapes[["1,000 x 10"]]
  classes <- function() in_classes(numbers(), 2)
  refits <- function(...) lapply(list(...), split_peer, each_row)
  loo_job("ridge, 1,000 x 10", numbers, learn_ridge(), refits(svd = svd_path))
  loo_job("subsets, 1,000 x 10", numbers, learn_subsets(), refits(leaps = leaps_path))
  loo_job("lasso, 1,000 x 10", numbers, learn_lasso(), refits(glmnet = glmnet_path(1, 2^(1:-12))))
  loo_job("linear, 1,000 x 10, two classes", classes, learn_linear(), refits(glm.fit = logistic))
  loo_job(
    "lasso, 1,000 x 10, two classes", classes, learn_lasso(),
    refits(glmnet = glmnet_path(1, 2^(-2:-15), "binomial"))
  )
})

# As folds_time() by default: the first 30% of the rows, then ten blocks.
expanding <- function(rows) {
  block <- 0.07 * rows
  ends <- round(0.3 * rows + block * 0:9)
  lapply(ends, function(end) list(train = seq_len(end), test = end + seq_len(round(block))))
}

boost_model <- function(x, y, new) {
  predict(lightgbm_fit(x, y, 50, 4), new, params = list(num_threads = 1))
}

folds_job(
  "time folds, ridge, 50,000 x 20", function() friedman(5e4, 20), learn_ridge(),
  function(data) folds_time(), list(glmnet = split_peer(glmnet_path(0, 2^(10:-19)), expanding))
)
folds_job(
  "time folds, boosting, 50 rounds, 20,000 x 20", function() friedman(2e4, 20), full_boost(50, 4),
  function(data) folds_time(), list(lightgbm = split_peer(boost_model, expanding))
)
folds_job(
  "folds of whole groups, lasso, 50,000 x 20", function() friedman(5e4, 20), learn_lasso(),
  function(data) folds_cv(group = seq_len(nrow(data)) %% 1000), list(cv.glmnet = glmnet_peer(1))
)
