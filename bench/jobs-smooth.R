# Splines beside earth, neighbours beside FNN, kernel ridge beside kernlab and the network beside
# nnet. Each peer fits one setting, on imputed columns and indicators; we fit our default path.

# `fit_predict(x, y, new)` gets matrices, and for classes a column of `y` for each.
smooth_peer <- function(fit_predict) {
  function(data) {
    plain <- !anyNA(data) && !any(vapply(data[names(data) != "y"], is.factor, NA))
    x <- as.matrix(if (plain) data[names(data) != "y"] else numeric_columns(data))
    y <- matrix(class_indicators(data$y), nrow(x))
    any_peer_stack(data$y, function(train, test) {
      fit_predict(x[train, , drop = FALSE], y[train, , drop = FALSE], x[test, , drop = FALSE])
    })
  }
}

earth_peer <- function(terms = 41) {
  smooth_peer(function(x, y, new) {
    predict(earth::earth(x, y, degree = 2, nk = min(terms, nrow(x) %/% 3)), new)
  })
}

fnn_peer <- function(algorithm, k) {
  smooth_peer(function(x, y, new) {
    x <- scale(x)
    spread <- pmax(attr(x, "scaled:scale"), 1e-300)
    x[is.na(x)] <- 0
    new <- scale(new, attr(x, "scaled:center"), replace(spread, spread == 1e-300, Inf))
    nearest <- FNN::get.knnx(x, new, max(k), algorithm)$nn.index
    means <- outer(seq_len(max(k)), k, function(rank, k) (rank <= k) / k)
    do.call(rbind, lapply(seq_len(ncol(y)), function(j) matrix(y[nearest, j], nrow(new)) %*% means))
  })
}

fnn_peers <- function(k, algorithms = c("brute", "kd_tree")) {
  stats::setNames(lapply(algorithms, fnn_peer, k), paste("FNN", algorithms))
}

# A kernel matrix and a Cholesky solve are quicker than kernlab's own gausspr().
kernlab_peer <- smooth_peer(function(x, y, new) {
  spread <- apply(x, 2, sd)
  spread[spread == 0] <- Inf
  x <- scale(x, FALSE, spread)
  kernel <- kernlab::rbfdot(0.25 / ncol(x))
  root <- chol(kernlab::kernelMatrix(kernel, x) + diag(0.1, nrow(x)))
  alpha <- backsolve(root, backsolve(root, scale(y, TRUE, FALSE), transpose = TRUE))
  values <- kernlab::kernelMatrix(kernel, scale(new, FALSE, spread), x) %*% alpha
  sweep(values, 2, colMeans(y), "+")
})

nnet_peer <- function(size, maxit = 100) {
  smooth_peer(function(x, y, new) {
    spread <- apply(x, 2, sd)
    spread[spread == 0] <- Inf
    classes <- ncol(y) > 1
    centre <- if (classes) 0 else mean(y)
    unit <- if (classes) 1 else sd(y)
    model <- nnet::nnet(
      scale(x, TRUE, spread), (y - centre) / unit,
      size = size, decay = 0.1, maxit = maxit, linout = !classes, softmax = classes, trace = FALSE,
      MaxNWts = 1e5
    )
    centre + unit * predict(model, scale(new, colMeans(x), spread))
  })
}

smooth_job <- function(name, data, learner, peers, ...) {
  force(data)
  force(learner)
  force(peers)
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

smooth_job("MARS, degree 2, 10,000 x 20",
  reach = 5, function() friedman(1e4, 20), learn_mars(2), list(earth = earth_peer())
)
smooth_job("kNN, k up to 32, 10,000 x 20",
  reach = 4, function() friedman(1e4, 20), learn_knn(1:32), fnn_peers(1:32)
)
smooth_job("kernel ridge, 2,000 x 20",
  function() friedman(2000, 20), learn_kernel(), list(kernlab = kernlab_peer)
)
smooth_job("network, 5,000 x 20",
  function() friedman(5000, 20), learn_net(), list(nnet = nnet_peer(10))
)

# Sizes at which the peers still finish in seconds.
smooth_shapes <- list(
  "50 x 5" = function() friedman(50, 5),
  "1,000 x 10" = function() friedman(1000, 10),
  "200 x 5,000" = function() friedman(200, 5000),
  "1,000 x 11, missing and 100 levels" = function() {
    data <- friedman(1000, 10)
    data[1:10][matrix(runif(1e4) < 0.2, 1000)] <- NA
    data$level <- factor(paste0("l", sample(100, 1000, TRUE, 1 / 1:100)))
    transform(data, y = y + rnorm(100, sd = 2)[level])
  },
  "2,000 x 20, heavy ties" = function() {
    data <- friedman(2000, 20)
    data[1:20] <- round(3 * data[1:20])
    data
  },
  "2,000 x 20, ten classes" = function() {
    transform(friedman(2000, 20), y = cut(rank(y), 10, letters[1:10]))
  }
)

for (shape in names(smooth_shapes)) {
  data <- smooth_shapes[[shape]]
  if (shape == "200 x 5,000") {
    smooth_job(paste("MARS, 11 terms,", shape),
      set = "shapes", data, learn_mars(2, 2:11), list(earth = earth_peer(11))
    )
  } else {
    smooth_job(paste("MARS,", shape),
      set = "shapes", data, learn_mars(2), list(earth = earth_peer())
    )
  }
  smooth_job(paste("kNN,", shape), set = "shapes", data, learn_knn(), fnn_peers(2^(0:5)))
  smooth_job(paste("kernel ridge,", shape),
    set = "shapes", data, learn_kernel(), list(kernlab = kernlab_peer)
  )
  # nnet's memory and time grow with the square of its weights.
  smooth_job(paste("network,", shape),
    set = "shapes", data, learn_net(),
    list(nnet = if (shape == "200 x 5,000") nnet_peer(1, 10) else nnet_peer(4))
  )
}
smooth_job("kNN, 100,000 x 3",
  set = "shapes", function() friedman(1e5, 5)[c(1:3, 6)], learn_knn(), fnn_peers(2^(0:5), "kd_tree")
)
