# Flexible learners on 1,000,000 x 20. The peers would need hours for ten folds, so each side makes
# one fit on nine tenths of the rows and predicts the rest. kernlab cannot hold this size at all.

million_job <- function(name, learner, peer, fit_predict) {
  held_out <- function(data) seq(1, nrow(data), 10)
  one_fit <- function(data) {
    folds_holdout(0.1, time = 1 * (seq_len(nrow(data)) %% 10 == 1), refit = FALSE)
  }
  run_peer <- function(data) {
    test <- held_out(data)
    x <- as.matrix(data[1:20])
    z <- fit_predict(x[-test, ], data$y[-test], x[test, ])
    nnls::nnls(as.matrix(z), data$y[test])$deviance / length(test)
  }
  job(paste0(name, ", one fit on 1,000,000 x 20"),
    set = "large", data = function() friedman(1e6, 20), error = level_one_error,
    ours = function(data, threads) stackreg(y ~ ., data, learner, one_fit(data), threads = threads),
    peers = stats::setNames(list(run_peer), peer)
  )
}

million_job("subtrees", learn_tree(), "rpart", function(x, y, new) {
  control <- rpart::rpart.control(10, 1, 1e-3, maxcompete = 0, maxsurrogate = 0, xval = 0)
  tree <- rpart::rpart(y ~ ., data.frame(x, y), control = control)
  cp <- min(tree$cptable[tree$cptable[, "nsplit"] < 50, "CP"])
  predict(rpart::prune(tree, cp), data.frame(new))
})

million_job("forest of 1", learn_forest(1, 6, 5), "ranger", function(x, y, new) {
  forest <- ranger::ranger(
    x = x, y = y, num.trees = 1, mtry = 6, min.bucket = 5, oob.error = FALSE, num.threads = 1,
    verbose = FALSE
  )
  predict(forest, new, num.threads = 1, verbose = FALSE)$predictions
})

million_job(
  "boosting, 50 rounds", learn_boost(50, 6, 0.1, 20, checkpoints = 1), "lightgbm",
  function(x, y, new) {
    settings <- list(max_depth = 6, num_leaves = 64, num_threads = 1, verbose = -1)
    model <- lightgbm::lgb.train(settings, lightgbm::lgb.Dataset(x, label = y), 50)
    predict(model, new, params = list(num_threads = 1))
  }
)

million_job("MARS, 11 terms", learn_mars(2, 11), "earth", function(x, y, new) {
  predict(earth::earth(x, y, degree = 2, nk = 11), new)
})

million_job("network", learn_net(), "nnet", function(x, y, new) {
  model <- nnet::nnet(x - 0.5, (y - 14) / 5, size = 4, maxit = 20, linout = TRUE, trace = FALSE)
  14 + 5 * predict(model, new - 0.5)
})
