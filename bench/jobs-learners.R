# Each learner alone: on every shape, then on the jobs that have goals of their own.

# Like its peer, this boosting never stops early and has one candidate.
full_boost <- function(rounds, depth, min_leaf = 20) {
  learn_boost(rounds, depth, 0.1, min_leaf, checkpoints = 1)
}

# The peers would need hours for ten folds of the flexible learners on the two large shapes.
shape_jobs <- function(shape) {
  kind <- regmatches(shape, regexpr("^50 x|5,000$|^1,000,000|levels|two|ten|$", shape))
  by_kind <- function(usual, ...) switch(kind, ..., usual)
  add <- function(name, ...) learner_job(paste0(name, ", ", shape), shapes[[shape]], ...)
  every <- by_kind(NULL, `1,000,000` = , levels = 10)

  if (kind != "ten") add("mean", learn_mean(), list(SuperLearner = mean_peer))
  add("linear", learn_linear(), by_kind(
    list(.lm.fit = matrix_peer(least_squares), crossprod = matrix_peer(normal_equations)),
    `5,000` = list(.lm.fit = matrix_peer(leading_columns)),
    levels = list(Matrix = matrix_peer(normal_equations, sparse_columns)),
    two = list(glm.fit = matrix_peer(logistic)), ten = list(multinom = matrix_peer(multinomial))
  ))
  add("subsets", learn_subsets(), every = by_kind(NULL, levels = , ten = 10), by_kind(
    list(leaps = matrix_peer(leaps_path)),
    `5,000` = , levels = list(`plain R` = matrix_peer(forward_path)),
    two = list(`leaps + glm.fit` = matrix_peer(leaps_then(logistic))),
    ten = list(`leaps + multinom` = matrix_peer(leaps_then(multinomial)))
  ))
  by_svd <- by_kind(list(svd = matrix_peer(svd_path)), levels = , two = , ten = NULL)
  add("ridge", learn_ridge(), c(by_svd, cv.glmnet = glmnet_peer(0)))
  add("lasso", learn_lasso(), list(cv.glmnet = glmnet_peer(1)))

  million <- by_kind(NULL, `1,000,000` = 10)
  add("subtrees", learn_tree(), list(rpart = rpart_peer(1e-3)), million)
  trees <- by_kind(50, `1,000,000` = 1, levels = , `5,000` = 10)
  mtry <- by_kind(4, `50 x` = 2, `5,000` = 500)
  add(
    paste("forest of", trees), learn_forest(trees, mtry, 5),
    list(ranger = ranger_peer(trees, mtry, 5)), million,
    patient = TRUE
  )
  rounds <- by_kind(50, `5,000` = 10)
  depth <- by_kind(4, `1,000,000` = 6)
  min_leaf <- by_kind(20, `50 x` = 5)
  add(
    paste0("boosting, ", rounds, " rounds"), full_boost(rounds, depth, min_leaf),
    list(lightgbm = lightgbm_peer(rounds, depth, min_leaf)), million
  )

  terms <- by_kind(41, `5,000` = , `1,000,000` = , levels = 11)
  add(
    if (terms < 41) "MARS, 11 terms" else "MARS", learn_mars(2, if (terms < 41) 2:terms),
    list(earth = earth_peer(terms)), every
  )
  add(
    "kNN", learn_knn(), fnn_peers(algorithms = c("brute", if (is.null(every)) "kd_tree")),
    by_kind(NULL, `1,000,000` = 2000, levels = 200)
  )
  kernel <- if (is.null(every)) kernlab_peer else landmark_peer
  add("kernel ridge", learn_kernel(), list(kernlab = kernel), every)
  # nnet's memory and time grow with the square of its weights.
  net <- by_kind(
    nnet_peer(4), `5,000` = nnet_peer(1, 10), `1,000,000` = , levels = nnet_peer(4, 10)
  )
  add("network", learn_net(), list(nnet = net), by_kind(every, `5,000` = 10))
}

invisible(lapply(names(shapes), shape_jobs))

local({
  lambda <- 0.1 * (1:40)^2
  both <- function(x, y, new) cbind(leaps_path(x, y, new), svd_path(x, y, new, lambda))
  learner_job("40 subsets + 40 ridges, 60 x 40", function() breiman_sample(breiman_design(0.7, 3)),
    list(learn_subsets(1:40), learn_ridge(lambda)), list(`leaps + svd` = matrix_peer(both)),
    goal = 20
  )
})

lasso_job <- function(shape, data, ...) {
  learner_job(paste("lasso,", shape), data, learn_lasso(), list(cv.glmnet = glmnet_peer(1)), ...)
}

lasso_job("100,000 x 100", function() friedman(1e5, 100), goal = 15)
lasso_job("200 x 5,000, two classes", function() in_classes(friedman(200, 5000), 2))
lasso_job("200 x 5,000, correlated", function() {
  data <- friedman(200, 5000)
  shared <- matrix(runif(200 * 10), 200)
  data[1:5000] <- 0.25 * data[1:5000] + shared[, rep_len(1:10, 5000)]
  data
})
lasso_job("10,000 with gaps and levels, two classes", function() {
  in_classes(with_gaps_and_levels(friedman(1e4, 20)), 2)
})

job("lasso, sparse 10,000 x 20,000",
  data = function() {
    x <- Matrix::rsparsematrix(1e4, 2e4, nnz = 5e5, rand.x = function(n) rpois(n, 1) + 1)
    list(x = x, y = as.vector(x[, 1:500] %*% rnorm(500)) + rnorm(1e4))
  },
  ours = function(data, threads) {
    stackreg(data$x, data$y, learn_lasso(), ten_folds(1e4), threads = threads)
  },
  peers = list(cv.glmnet = function(data) glmnet_stack(data$x, data$y, 1)), loss = stack_loss
)

learner_job("subtrees, Boston", boston, learn_tree(), list(rpart = rpart_peer(0)), goal = 5)

# rpart's tree has 414 leaves on these rows at cp = 1e-4.
spread_leaves <- round(seq(1, 414, length.out = 50))
learner_job("subtrees, 100,000 x 20, 50 sizes up to 414 leaves", function() friedman(1e5, 20),
  learn_tree(spread_leaves),
  list(rpart = rpart_peer(1e-4, function(leaves) unique(findInterval(spread_leaves, leaves)))),
  goal = 10
)
learner_job("subtrees, 100,000 x 20, every size up to 414 leaves", function() friedman(1e5, 20),
  learn_tree(1:414), list(rpart = rpart_peer(1e-4, function(leaves) leaves <= 414)),
  goal = 10
)

learner_job("forest of 100, 10,000 x 20", function() friedman(1e4, 20), learn_forest(100, 6, 5),
  list(ranger = ranger_peer(100, 6, 5)),
  goal = 8
)
learner_job(
  "10 randomised trees, 10,000 x 20", function() friedman(1e4, 20),
  learn_forest(10, 8, 2, "random"),
  list(
    ranger = ranger_peer(10, 8, 2, splitrule = "extratrees", replace = FALSE, sample.fraction = 1)
  )
)
learner_job(
  "boosting, 200 rounds, 10,000 x 20", function() friedman(1e4, 20), full_boost(200, 6),
  list(lightgbm = lightgbm_peer(200, 6))
)
learner_job("boosting, 200 rounds, 100,000 x 20", function() friedman(1e5, 20), full_boost(200, 6),
  list(lightgbm = lightgbm_peer(200, 6)),
  patient = TRUE
)

learner_job("MARS, 10,000 x 20", function() friedman(1e4, 20), learn_mars(2),
  list(earth = earth_peer()),
  goal = 5
)
learner_job("kNN, k up to 32, 10,000 x 20", function() friedman(1e4, 20), learn_knn(1:32),
  fnn_peers(1:32),
  goal = 4
)
learner_job(
  "kNN, 100,000 x 3", function() friedman(1e5, 5)[c(1:3, 6)], learn_knn(),
  fnn_peers(algorithms = "kd_tree")
)
learner_job(
  "kernel ridge, 2,000 x 20", function() friedman(2000, 20), learn_kernel(),
  list(kernlab = kernlab_peer)
)
learner_job(
  "kernel ridge, 1,000 with gaps and 100 levels",
  function() with_gaps_and_levels(friedman(1000, 10), 100), learn_kernel(),
  list(kernlab = kernlab_peer)
)
learner_job(
  "network, 5,000 x 20", function() friedman(5000, 20), learn_net(), list(nnet = nnet_peer(10))
)
