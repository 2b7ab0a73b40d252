# Peers of the splines, the neighbours, kernel ridge and the network. Each fits one setting, while
# stackreg fits its default path.

earth_peer <- function(terms = 41) {
  matrix_peer(function(x, y, new) {
    predict(earth::earth(x, y, degree = 2, nk = min(terms, nrow(x) %/% 3)), new)
  })
}

fnn_peers <- function(k = 2^(0:5), algorithms = c("brute", "kd_tree")) {
  means <- outer(seq_len(max(k)), k, function(rank, k) (rank <= k) / k)
  peers <- lapply(algorithms, function(algorithm) {
    matrix_peer(function(x, y, new) {
      scaled <- standardised(x, new)
      nearest <- FNN::get.knnx(scaled$x, scaled$new, max(k), algorithm)$nn.index
      y <- as.matrix(y)
      do.call(rbind, lapply(seq_len(ncol(y)), function(j) {
        matrix(y[nearest, j], nrow(new)) %*% means
      }))
    })
  })
  stats::setNames(peers, paste("FNN", algorithms))
}

# `solve_for(kernel, x, y)` gives the centres and their coefficients.
kernel_peer <- function(solve_for) {
  matrix_peer(function(x, y, new) {
    scaled <- standardised(x, new)
    rbf <- kernlab::rbfdot(0.25 / ncol(x))
    kernel <- function(a, b = NULL) kernlab::kernelMatrix(rbf, a, b)
    y <- scale(y, TRUE, FALSE)
    model <- solve_for(kernel, scaled$x, y)
    sweep(kernel(scaled$new, model$centres) %*% model$alpha, 2, attr(y, "scaled:center"), "+")
  })
}

cholesky_solve <- function(a, b) {
  root <- chol(a)
  backsolve(root, backsolve(root, b, transpose = TRUE))
}

# A kernel matrix and a Cholesky solve are quicker than kernlab's own gausspr().
kernlab_peer <- kernel_peer(function(kernel, x, y) {
  list(centres = x, alpha = cholesky_solve(kernel(x) + diag(0.1, nrow(x)), y))
})

# Where the whole kernel matrix cannot be held: Nystroem's method with as many landmarks as ours.
landmark_peer <- kernel_peer(function(kernel, x, y) {
  centres <- x[sample(nrow(x), 400), ]
  gram <- 0.1 * kernel(centres) + diag(1e-6, 400)
  toward <- 0
  for (rows in split(seq_len(nrow(x)), seq_len(nrow(x)) %/% 5000)) {
    values <- kernel(x[rows, , drop = FALSE], centres)
    gram <- gram + crossprod(values)
    toward <- toward + crossprod(values, y[rows, ])
  }
  list(centres = centres, alpha = cholesky_solve(gram, toward))
})

nnet_peer <- function(size, maxit = 100) {
  matrix_peer(function(x, y, new) {
    scaled <- standardised(x, new)
    classes <- all(y == 0 | y == 1)
    centre <- if (classes) 0 else mean(y)
    unit <- if (classes) 1 else sd(y)
    model <- nnet::nnet(
      scaled$x, (y - centre) / unit,
      size = size, decay = 0.1, maxit = maxit, linout = !classes, softmax = is.matrix(y),
      entropy = classes && !is.matrix(y), trace = FALSE, MaxNWts = 1e5
    )
    centre + unit * predict(model, scaled$new)
  })
}
