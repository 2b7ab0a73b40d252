# Peers of the subtrees, the forest and boosting.

# `pick` chooses rows of the table of subtrees from their numbers of leaves.
rpart_peer <- function(cp, pick = function(leaves) leaves <= 50, surrogates = 0) {
  control <- rpart::rpart.control(10, 1, cp, maxcompete = 0, maxsurrogate = surrogates, xval = 0)
  one_fit <- function(data, every) {
    peer_stack(data$y, every = every, function(train, test) {
      tree <- rpart::rpart(y ~ ., data[train, ], control = control)
      largest <- min(tree$cptable[pick(tree$cptable[, "nsplit"] + 1), "CP"])
      predict(rpart::prune(tree, largest), data[test, ])
    })
  }
  function(data, every = NULL) {
    if (!is.null(every)) {
      return(one_fit(data, every))
    }
    tree <- rpart::rpart(y ~ ., data, control = control, x = TRUE)
    # Given fewer `cp` values than the table has, xpred.rpart() corrupts memory.
    z <- rpart::xpred.rpart(tree, ten_folds(nrow(data)), return.all = is.factor(data$y))
    if (is.factor(data$y)) {
      counts <- aperm(z[, , 1 + seq_len(nlevels(data$y)), drop = FALSE], c(1, 3, 2))
      z <- matrix(scored_classes(prop.table(counts, c(1, 3))), ncol = ncol(z))
    }
    blend_loss(z[, pick(tree$cptable[, "nsplit"] + 1)], targets(data$y))
  }
}

# Of two classes' probabilities, in the second dimension, only the second's are scored.
scored_classes <- function(p) if (NCOL(p) == 2) p[slice.index(p, 2) == 2] else p

ranger_peer <- function(trees, mtry, min_leaf, ...) {
  columns <- function(data) {
    x <- predictors(data)
    # ranger is far slower with missing values, so it is given a value below all others for them.
    x[is.na(x)] <- -1
    if (is_plain(x)) as.matrix(x) else x
  }
  matrix_peer(columns = columns, response = identity, function(x, y, new) {
    forest <- ranger::ranger(
      x = x, y = y, num.trees = trees, mtry = mtry, min.bucket = min_leaf,
      probability = is.factor(y), respect.unordered.factors = "order", oob.error = FALSE,
      num.threads = 1, verbose = FALSE, ...
    )
    scored_classes(predict(forest, new, num.threads = 1, verbose = FALSE)$predictions)
  })
}

lightgbm_fit <- function(x, y, rounds, depth, min_leaf = 20, ...) {
  settings <- list(
    objective = c("regression", "", "binary", "multiclass")[min(nlevels(y), 3) + 1],
    num_class = if (nlevels(y) > 2) nlevels(y) else 1, max_depth = depth, num_leaves = 2^depth,
    learning_rate = 0.1, min_data_in_leaf = min_leaf, num_threads = 1, verbose = -1, ...
  )
  rows <- lightgbm::lgb.Dataset(
    x,
    label = as.double(y) - is.factor(y),
    categorical_feature = if ("level" %in% colnames(x)) match("level", colnames(x))
  )
  lightgbm::lgb.train(settings, rows, rounds)
}

lightgbm_peer <- function(...) {
  columns <- function(data) data.matrix(predictors(data))
  matrix_peer(columns = columns, response = identity, function(x, y, new) {
    predict(lightgbm_fit(x, y, ...), new, params = list(num_threads = 1))
  })
}
