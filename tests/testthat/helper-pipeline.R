# Small versions of every native learner, and one outside learner.
every_learner <- function(outside = TRUE) {
  c(list(
    learn_mean(), learn_linear(), learn_ridge(), learn_lasso(), learn_subsets(), learn_tree(1:6),
    learn_knn(c(1, 3)), learn_forest(trees = 8), learn_boost(rounds = 12, patience = 0),
    learn_mars(degree = 2), learn_kernel(), learn_net(8, c(2, 5))
  ), if (outside) list(learn_plain()))
}

quick_learners <- function() list(learn_mean(), learn_ridge(), learn_tree(1:5))

# Weighted ridge on standardised columns, for any response.
learn_plain <- function() {
  learn_custom(
    fit = function(x, y, weights) {
      x <- as.matrix(x)
      shares <- weights / sum(weights)
      centre <- colSums(shares * x)
      x <- sweep(x, 2, centre)
      spread <- sqrt(colSums(shares * x^2))
      spread[apply(x, 2, function(column) all(column == column[1]))] <- Inf
      x <- sweep(x, 2, spread, "/")
      targets <- if (is.factor(y)) {
        outer(as.character(y), stats::setNames(nm = levels(y)), `==`) + 0
      } else {
        cbind(y)
      }
      means <- colSums(shares * targets)
      gram <- crossprod(x, shares * x) + diag(0.01, ncol(x))
      slopes <- solve(gram, crossprod(x, shares * sweep(targets, 2, means)))
      list(centre = centre, slopes = slopes / spread, means = means, classes = is.factor(y))
    },
    predict = function(model, x) {
      values <- sweep(sweep(as.matrix(x), 2, model$centre) %*% model$slopes, 2, model$means, "+")
      if (model$classes) proportions(pmax(values, 0.01), 1) else drop(values)
    }
  )
}

learn_lm <- function() {
  learn_custom(
    function(x, y, weights) lm.wfit(cbind(1, as.matrix(x)), y, weights)$coefficients,
    function(model, x) drop(cbind(1, as.matrix(x)) %*% model)
  )
}

toy_table <- function(rows = 60, seed = 1) {
  withr::with_seed(seed, {
    data <- data.frame(
      a = rnorm(rows), b = runif(rows), g = factor(sample(c("p", "q", "r"), rows, TRUE))
    )
    data$y <- 2 * data$a + 3 * data$b^2 + (data$g == "q") + rnorm(rows, sd = 0.3)
    data
  })
}

# A response of a family, whose link is linear in `a` and has the offset `log(exposure)`.
with_family <- function(data, name, seed = 1) {
  withr::with_seed(seed, {
    rows <- nrow(data)
    data$exposure <- runif(rows, 0.5, 2)
    mean <- data$exposure * exp(0.8 * data$a)
    data$y <- switch(name,
      binomial = as.double(runif(rows) < mean / (1 + mean)),
      poisson = as.double(rpois(rows, mean)),
      gamma = rgamma(rows, 3, scale = mean / 3),
      tweedie = rgamma(rows, 2 * rpois(rows, mean), 2)
    )
  })
  data
}

family_table <- function(name, rows = 120) with_family(toy_table(rows), name)

with_classes <- function(data, count) {
  if (count > 0) data$y <- factor(letters[ceiling(rank(data$y) / nrow(data) * count)])
  data
}

turns <- function(data, count = 4) rep_len(seq_len(count), NROW(data))

seeded_stack <- function(..., seed = 1) withr::with_seed(seed, stackreg(...))

# The level-one values of some rows, for the candidates that two fits share: a path may end early.
expect_same_level_one <- function(first, second, rows) {
  shared <- intersect(names(coef(first)), names(coef(second)))
  expect_setequal(sub("_.*", "", shared), sub("_.*", "", names(coef(first))))
  pick <- function(fit) {
    z <- level_one(fit)
    if (is.matrix(z)) z[rows, shared, drop = FALSE] else z[rows, shared, , drop = FALSE]
  }
  expect_equal(pick(first), pick(second), tolerance = 1e-10)
}

# Runs code in a fresh R that has this package, and returns what it printed.
run_fresh <- function(code, before = NULL) {
  script <- withr::local_tempfile(fileext = ".R")
  writeLines(c(deparse(call(".libPaths", .libPaths())), "library(stackreg)", deparse(code)), script)
  command <- paste(before, shQuote(file.path(R.home("bin"), "Rscript")), shQuote(script), "2>&1")
  suppressWarnings(system(command, intern = TRUE, timeout = 120))
}
