# Subtrees beside rpart, forests beside ranger and boosting beside LightGBM.

# `pick` chooses rows of the table of subtrees from their numbers of leaves.
rpart_stack <- function(cp, pick, surrogates = 0) {
  function(data) {
    control <- rpart::rpart.control(10, 1, cp, maxcompete = 0, maxsurrogate = surrogates, xval = 0)
    tree <- rpart::rpart(y ~ ., data, control = control, x = TRUE)
    picked <- pick(tree$cptable[, "nsplit"] + 1)
    # Given fewer `cp` values than the table has, xpred.rpart() corrupts memory.
    z <- rpart::xpred.rpart(tree, fold_ids(data), return.all = is.factor(data$y))
    if (is.factor(data$y)) {
      counts <- aperm(z[, , 1 + seq_len(nlevels(data$y)), drop = FALSE], c(1, 3, 2))
      z <- matrix(prop.table(counts, c(1, 3)), ncol = ncol(z))
    }
    z <- z[, picked, drop = FALSE]
    nnls::nnls(z, class_indicators(data$y))$deviance / nrow(z)
  }
}

ranger_stack <- function(trees, mtry, min_leaf, ...) {
  force(trees)
  force(mtry)
  function(data) {
    x <- data[names(data) != "y"]
    # ranger is far slower with missing values, so it is given a value below all others for them.
    x[is.na(x)] <- -1
    if (!any(vapply(x, is.factor, NA))) x <- as.matrix(x)
    any_peer_stack(data$y, function(train, test) {
      forest <- ranger::ranger(
        x = x[train, ], y = data$y[train], num.trees = trees, mtry = mtry, min.bucket = min_leaf,
        probability = is.factor(data$y), respect.unordered.factors = "order", oob.error = FALSE,
        num.threads = 1, verbose = FALSE, ...
      )
      predict(forest, x[test, ], num.threads = 1, verbose = FALSE)$predictions
    })
  }
}

lightgbm_stack <- function(rounds, depth) {
  force(rounds)
  function(data) {
    x <- data.matrix(data[names(data) != "y"])
    categories <- which(vapply(data[names(data) != "y"], is.factor, NA, USE.NAMES = FALSE))
    label <- as.double(data$y) - is.factor(data$y)
    settings <- list(
      objective = if (is.factor(data$y)) "multiclass" else "regression",
      num_class = max(nlevels(data$y), 1), max_depth = depth, num_leaves = 2^depth,
      learning_rate = 0.1, min_data_in_leaf = min(20, nrow(x) %/% 10), num_threads = 1, verbose = -1
    )
    any_peer_stack(data$y, function(train, test) {
      rows <- lightgbm::lgb.Dataset(
        x[train, ],
        label = label[train], categorical_feature = if (length(categories)) categories
      )
      model <- lightgbm::lgb.train(settings, rows, rounds)
      predict(model, x[test, ], params = list(num_threads = 1))
    })
  }
}

tree_job <- function(name, data, learner, peers, ...) {
  force(learner)
  job(name,
    data = data, peers = peers, error = stack_error, ...,
    ours = function(data, threads) {
      stackreg(y ~ ., data, learner, folds = fold_ids(data), threads = threads)
    },
    xy = function(data, threads) {
      stackreg(data[names(data) != "y"], data$y, learner, folds = fold_ids(data), threads = threads)
    }
  )
}

# Like the peer, this boosting never stops early and has one candidate.
full_boost <- function(rounds, depth, min_leaf = 20) {
  learn_boost(rounds, depth, 0.1, min_leaf, checkpoints = 1)
}

boston_frame <- function() data.frame(MASS::Boston[c(1:11, 13)], y = MASS::Boston$medv)

tree_job("subtrees, Boston",
  reach = 5, boston_frame,
  learn_tree(), list(rpart = rpart_stack(0, function(leaves) leaves <= 50))
)

tree_job("subtrees, Boston, rpart with its usual surrogates",
  reach = 5, boston_frame, learn_tree(),
  list(rpart = rpart_stack(0, function(leaves) leaves <= 50, surrogates = 5))
)

# rpart's tree has 414 leaves on these rows at cp = 1e-4.
spread_leaves <- round(seq(1, 414, length.out = 50))
tree_job("subtrees, 100,000 x 20, 50 sizes up to 414 leaves",
  reach = 10, function() friedman(1e5, 20), learn_tree(spread_leaves),
  list(rpart = rpart_stack(1e-4, function(leaves) unique(findInterval(spread_leaves, leaves))))
)

tree_job("subtrees, 100,000 x 20, every size up to 414 leaves",
  reach = 10, function() friedman(1e5, 20), learn_tree(1:414),
  list(rpart = rpart_stack(1e-4, function(leaves) leaves <= 414))
)

tree_job("forest, 10,000 x 20",
  reach = 8, function() friedman(1e4, 20), learn_forest(100, 6, 5),
  list(ranger = ranger_stack(100, 6, 5))
)

tree_job("boosting, 10,000 x 20", function() friedman(1e4, 20), full_boost(200, 6),
  peers = list(lightgbm = lightgbm_stack(200, 6))
)

tree_job("boosting, 100,000 x 20", function() friedman(1e5, 20), full_boost(200, 6),
  peers = list(lightgbm = lightgbm_stack(200, 6))
)

tree_job("10 randomised trees, 10,000 x 20",
  set = "shapes", function() friedman(1e4, 20), learn_forest(10, 8, 2, "random"),
  list(ranger = ranger_stack(10, 8, 2, splitrule = "extratrees", replace = FALSE,
    sample.fraction = 1
  ))
)

tree_shapes <- list(
  "50 x 5" = function() friedman(50, 5),
  "1,000 x 10" = function() friedman(1000, 10),
  "200 x 5,000" = function() friedman(200, 5000),
  "50,000 x 11, missing and 1,000 levels" = function() {
    data <- friedman(5e4, 10)
    data[1:10][matrix(runif(5e5) < 0.2, 5e4)] <- NA
    data$level <- factor(paste0("l", sample(1000, 5e4, TRUE)))
    transform(data, y = y + rnorm(1000, sd = 2)[level])
  },
  "20,000 x 20, heavy ties" = function() {
    data <- friedman(2e4, 20)
    data[1:20] <- round(3 * data[1:20])
    data
  },
  "5,000 x 20, ten classes" = function() {
    transform(friedman(5000, 20), y = cut(rank(y), 10, letters[1:10]))
  }
)

# The peers are slow on the larger shapes, which therefore get fewer trees.
for (shape in names(tree_shapes)) {
  is_small <- shape %in% c("50 x 5", "1,000 x 10")
  mtry <- switch(shape, "50 x 5" = 2, "200 x 5,000" = 500, 4)
  trees <- if (is_small) 50 else 5
  rounds <- if (is_small) 50 else 10
  tree_job(paste("subtrees,", shape),
    set = "shapes", tree_shapes[[shape]], learn_tree(),
    list(rpart = rpart_stack(1e-3, function(leaves) leaves <= 50))
  )
  tree_job(paste0("forest of ", trees, ", ", shape),
    set = "shapes", tree_shapes[[shape]], learn_forest(trees, mtry, 5),
    list(ranger = ranger_stack(trees, mtry, 5))
  )
  tree_job(paste0("boosting, ", rounds, " rounds, ", shape),
    set = "shapes", tree_shapes[[shape]], full_boost(rounds, 4, if (shape == "50 x 5") 5 else 20),
    list(lightgbm = lightgbm_stack(rounds, 4))
  )
}
