# The native learners in the families that take an offset.

family_cases <- function() {
  list(
    binomial = list(ours = binomial(), glm = quasibinomial()),
    poisson = list(ours = poisson(), glm = poisson()),
    gamma = list(ours = Gamma("log"), glm = Gamma("log")),
    tweedie = list(ours = family_tweedie(1.4), glm = statmod::tweedie(1.4, 0))
  )
}

family_table <- function(name, rows = 400, seed = 1) {
  withr::with_seed(seed, {
    data <- toy_table(rows, seed)
    data$o <- rnorm(rows, sd = 0.7) + 0.5 * data$b
    data$w <- runif(rows, 0.5, 2)
    data$score <- 0.6 * data$a - data$b + 0.5 * (data$g == "q") - 0.3
    mean <- exp(data$score + data$o)
    data$y <- switch(name,
      binomial = rbinom(rows, 3, mean / (1 + mean)) / 3,
      poisson = rpois(rows, mean),
      gamma = rgamma(rows, 2, 2 / mean),
      tweedie = rgamma(rows, 1.5 * rpois(rows, mean^0.6), 1.5 / mean^0.4)
    )
    data
  })
}

family_stack <- function(data, learners, family, folds = turns(data), ...) {
  seeded_stack(y ~ a + b + g + offset(o), data, learners, folds, weights = w, family = family, ...)
}

candidates_of <- function(fit, data) unname(predict(fit, data, type = "candidates"))

for (name in c("binomial", "poisson", "gamma", "tweedie")) {
  test_that(paste("linear regression equals glm():", name), {
    skip_if_not_installed("statmod")
    family <- family_cases()[[name]]
    data <- family_table(name)
    for (intercept in c(TRUE, FALSE)) {
      formula <- if (intercept) y ~ a + b + g + offset(o) else y ~ 0 + a + b + g + offset(o)
      expected <- glm(formula, family$glm, data, w, control = list(epsilon = 1e-14, maxit = 100))
      learners <- list(learn_linear(intercept), learn_subsets(9, intercept = intercept))
      ours <- candidates_of(family_stack(data, learners, family$ours), data)
      expect_equal(ours, unname(cbind(fitted(expected), fitted(expected))), tolerance = 1e-6)
    }
    z <- numeric(nrow(data))
    for (held in split(seq_along(z), turns(data))) {
      fit <- glm(y ~ a + b + g + offset(o), family$glm, data[-held, ], w)
      z[held] <- predict(fit, data[held, ], type = "response")
    }
    losses <- family$glm$dev.resids(data$y, z, 1)
    if (name == "binomial") losses <- -data$y * log(z) - (1 - data$y) * log(1 - z)
    expect_equal(
      unname(candidate_losses(family_stack(data, learn_linear(), family$ours)$held)),
      weighted.mean(losses, data$w),
      tolerance = 1e-4
    )
  })

  test_that(paste("the lasso agrees with glmnet:", name), {
    skip_if_not_installed("statmod")
    skip_if_not_installed("glmnet")
    family <- family_cases()[[name]]
    data <- family_table(name)
    x <- model.matrix(~ 0 + a + b + g, data)
    lambda <- c(0.1, 0.03, 0.003)
    for (alpha in c(1, 0.5)) {
      # Newer versions prefer another name for `thresh`.
      expected <- suppressWarnings(glmnet::glmnet(
        x, data$y, family$glm, data$w, data$o, alpha,
        lambda = lambda, thresh = 1e-14
      ))
      expect_equal(
        candidates_of(family_stack(data, learn_lasso(alpha, lambda), family$ours), data),
        unname(predict(expected, x, newoffset = data$o, type = "response")),
        tolerance = 2e-3
      )
    }
  })

  test_that(paste("every learner finds the signal beside the offset, and is possible:", name), {
    skip_if_not_installed("statmod")
    family <- family_cases()[[name]]
    data <- family_table(name, 1500)
    learners <- list(
      learn_mean(), learn_ridge(), learn_lasso(), learn_subsets(), learn_tree(c(8, 400)),
      learn_knn(c(1, 60)), learn_forest(30, min_leaf = 20), learn_boost(100, 2), learn_mars()
    )
    fit <- family_stack(data, learners, family$ours)
    z <- candidates_of(fit, transform(data, o = 0))
    expect_true(all(if (name == "binomial") z >= 0 & z <= 1 else z > 1e-6))
    truth <- family$glm$linkinv(data$score)
    error <- tapply(colMeans(abs(z - truth)), fit$candidates$member, min)
    expect_lt(max(error[-1]), 0.75 * error[1])
    constant <- family$glm$linkinv(coef(glm(y ~ offset(o), family$glm, data, w))[[1]])
    expect_equal(z[1, 1], constant, tolerance = if (name == "binomial") 0.05 else 1e-5)
  })
}

test_that("rescaling an amount, or its exposure, rescales the fit", {
  learners <- list(
    learn_mean(), learn_linear(), learn_ridge(), learn_lasso(), learn_subsets(), learn_tree(1:6),
    learn_knn(c(1, 3)), learn_forest(8), learn_boost(12, patience = 0), learn_mars()
  )
  for (power in c(1, 1.4, 2)) {
    data <- family_table(if (power == 2) "gamma" else "tweedie")
    fit <- family_stack(data, learners, family_tweedie(power))
    for (scale in c(2^-30, 2^30)) {
      scaled <- family_stack(transform(data, y = y * scale), learners, family_tweedie(power))
      expect_equal(level_one(scaled) / scale, level_one(fit), tolerance = 1e-3)
      expect_equal(predict(scaled, data) / scale, predict(fit, data), tolerance = 1e-3)
    }
    shifted <- family_stack(transform(data, o = o + 9), learners, family_tweedie(power))
    expect_equal(level_one(shifted), level_one(fit), tolerance = 1e-3)
  }
})

test_that("a fold without events predicts a small positive rate", {
  data <- transform(family_table("poisson", 40), y = c(2, numeric(39)))
  for (folds in list(turns(data), folds_loo())) {
    learners <- head(every_learner(FALSE), -2)
    z <- level_one(suppressWarnings(family_stack(data, learners, poisson(), folds)))
    expect_true(all(z > 0 & is.finite(z)))
    expect_true(all(z[1, ] > 1e-8 & z[1, ] < 0.1))
  }
})

test_that("weights on means meet the conditions for the least deviance", {
  for (power in c(1, 1.4, 2)) {
    data <- family_table(if (power == 2) "gamma" else "tweedie")
    noise <- withr::with_seed(2, matrix(rnorm(400 * 20), 400))
    z <- exp(data$score + noise * rep(1:20 / 8, each = 400))
    held <- list(z = z, y = cbind(data$y), offset = data$o, family = family_tweedie(power))
    solution <- .Call(C_log_loss, held, data$w / sum(data$w), 1e-3, 0, 0, FALSE)
    mean <- drop(z %*% solution$x) * exp(data$o)
    slope <- drop(crossprod(z, data$w * exp(data$o) * (mean - data$y) / mean^power)) / sum(data$w)
    expect_true(all(solution$x >= 0 & slope > -1e-7))
    expect_lt(max(abs(slope[solution$x > 0])), 1e-7)
  }
})
