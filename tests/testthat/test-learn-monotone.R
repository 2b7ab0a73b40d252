# The learners that obey `monotone`.

monotone_learners <- function() {
  list(
    learn_mean(), learn_linear(clip = TRUE), learn_ridge(), learn_lasso(), learn_subsets(),
    learn_boost(60, 5, 0.3, 2, patience = 0), learn_mars(2, c(5, 15, 31), clip = TRUE),
    random = learn_boost(30, 5, 0.3, 2, splits = "random"), cubic = learn_mars(3, 25)
  )
}

wavy_table <- function(rows) {
  data <- data.frame(
    up = rnorm(rows), down = rexp(rows), free = rnorm(rows), gappy = rnorm(rows),
    rank = ordered(c(4, sample(c(1:3, 5:6), rows - 1, TRUE))), g = factor(sample(3, rows, TRUE))
  )
  data$free <- data$free + 2 * data$up
  data$y <- sin(2 * data$up) * data$down + 0.3 * data$down * data$free - data$free / 2 +
    cos(as.integer(data$rank)) + rnorm(rows, sd = 0.3)
  data$gappy[1:20] <- data$up[15:30] <- NA
  data
}

for (family in c("gaussian", "binomial", "poisson", "gamma")) {
  test_that(paste("every candidate is monotone on random rows:", family), {
    withr::local_seed(nchar(family))
    data <- wavy_table(300)
    data$y <- switch(family,
      gaussian = data$y,
      binomial = data$y > 0,
      poisson = rpois(300, exp(tanh(data$y))),
      gamma = exp(tanh(data$y))
    )
    directions <- c(up = 1, down = -1, rank = 1)
    fit <- stackreg(y ~ ., data, monotone_learners(), 3, family = family, monotone = directions)
    new <- transform(wavy_table(2000), up = rnorm(2000, sd = 2))
    new$free[1:300] <- NA
    candidates <- function(new) suppressWarnings(predict(fit, new, type = "candidates"))
    before <- candidates(new)
    for (name in names(directions)) {
      moved <- new
      moved[[name]] <- if (name == "rank") {
        ordered(pmin(as.integer(new$rank) + 1, 6), 1:6)
      } else {
        new[[name]] + rexp(2000)^2
      }
      change <- directions[[name]] * (candidates(moved) - before)
      expect_gte(min(change), 0)
      expect_gt(max(change), 0)
    }
  })
}

test_that("a monotone linear model is the best of those with the right signs", {
  for (seed in 1:6) {
    withr::local_seed(seed)
    x <- matrix(rnorm(150 * 5), 150, dimnames = list(NULL, letters[1:5])) + rnorm(150)
    score <- drop(x %*% rnorm(5, sd = 0.3))
    family <- if (seed %% 2) gaussian() else poisson()
    y <- if (seed %% 2) score + rnorm(150) else rpois(150, exp(score))
    signs <- c(a = 1, b = 1, c = -1, d = -1)
    fits <- apply(expand.grid(rep(list(c(FALSE, TRUE)), 4)), 1, function(used) {
      fit <- glm.fit(cbind(1, x[, c(used, TRUE), drop = FALSE]), y, family = family)
      if (any(fit$coefficients[names(signs)] * signs < 0, na.rm = TRUE)) fit$deviance <- Inf
      fit
    })
    best <- fits[[which.min(vapply(fits, `[[`, 0, "deviance"))]]$fitted.values
    learners <- list(learn_linear(), learn_ridge(1e-6), learn_lasso(lambda = 1e-8))
    fit <- stackreg(x, y, learners, 2, family = family, monotone = signs)
    expect_equal(
      unname(predict(fit, x, type = "candidates")), matrix(best, 150, 3), tolerance = 1e-3
    )
  }
})

test_that("true directions cost the flexible learners little", {
  withr::local_seed(1)
  data <- data.frame(a = runif(6000), b = runif(6000), c = runif(6000))
  data$y <- 3 * plogis(12 * data$a - 6) * (2 - data$c) - data$b^2 + sin(5 * data$c) + rnorm(6000)
  train <- 1:1500
  for (learner in list(learn_boost(), learn_mars())) {
    error <- function(...) {
      fit <- seeded_stack(y ~ ., data[train, ], learner, 5, ...)
      mean((predict(fit, data[-train, ]) - data$y[-train])^2)
    }
    expect_lt(error(monotone = c(a = 1, b = -1)), 1.01 * error())
  }
})
