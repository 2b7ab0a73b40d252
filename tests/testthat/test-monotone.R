test_that("a default stack is monotone in every row and family, whole and slimmed", {
  grid <- seq(-6, 6, length.out = 25)
  for (family in c("gaussian", "binomial", "poisson", "gamma", "tweedie")) {
    data <- if (family == "gaussian") toy_table(150) else family_table(family, 150)
    data$day <- as.Date("2024-01-01") + 1:150
    data$shop <- factor(rep_len(1:30, 150))
    # The direction of `b` is not the true one, so it binds.
    fit <- seeded_stack(y ~ ., data, folds = 4, family = family, monotone = c(a = 1, b = -1))
    rows <- data[rep(1:20, each = 25), ]
    for (stack in list(fit, slim(fit))) {
      steps <- function(rows) diff(matrix(suppressWarnings(predict(stack, rows)), 25))
      expect_gte(min(steps(transform(rows, a = grid))), -1e-12)
      expect_gt(max(steps(transform(rows, a = grid))), 0)
      expect_lte(max(steps(transform(rows, b = grid))), 1e-12)
    }
  }
})

test_that("whatever could break the order is an error", {
  data <- toy_table()
  refused <- function(pattern, formula = y ~ ., learners = learn_linear(), monotone = c(a = 1),
                      ...) {
    expect_error(
      stackreg(formula, data, learners, 2, ..., monotone = monotone), pattern,
      class = "stackreg_error_argument"
    )
  }
  refused("1 or -1", monotone = c(a = 2))
  refused("1 or -1", monotone = 1)
  refused("predictors are", monotone = c(z = 1))
  refused("no order", monotone = c(g = 1))
  refused("two classes", g ~ a)
  refused("reads a constrained", y ~ a + I(a^2))
  refused("reads a constrained", y ~ a * b)
  refused("reads a constrained", learners = with_terms(learn_linear(), ~ poly(a, 2)))
  refused("offset", y ~ a + offset(a))
  refused("`knn` cannot", learners = learn_knn())
  refused("`custom` cannot", learners = learn_lm())
  for (combiner in list(combine_ols(), combine_fixed(-1), combine_gated(~a))) {
    refused("could break", combiner = combiner)
  }
  fit <- stackreg(y ~ ., data, learn_linear(), 2, monotone = c(a = 1))
  expect_error(recombine(fit, combine_ols()), "could break")
  expect_error(add_learners(fit, learn_knn(), data), "cannot")
})

test_that("a term may be constrained, and assess() passes the constraint on", {
  data <- toy_table()
  fit <- stackreg(y ~ log(b), data, learn_linear(), 2, monotone = c("log(b)" = -1))
  expect_equal(sd(predict(fit, data)), 0)
  loss <- function(...) {
    assess(y ~ a, data, learn_linear(), 2, outer = turns(data), ...)$table$loss[1]
  }
  expect_gt(loss(monotone = c(a = -1)), 2 * loss())
})

test_that("a declared level that no row has keeps its place in the order", {
  withr::local_seed(1)
  data <- data.frame(grade = ordered(sample(2:4, 120, TRUE), 1:5), x = rnorm(120))
  data$y <- as.integer(data$grade) + rnorm(120, sd = 0.3)
  fit <- stackreg(y ~ ., data, list(learn_ridge(), learn_boost(40)), 3, monotone = c(grade = 1))
  expect_no_warning(values <- predict(fit, data.frame(grade = ordered(1:5), x = 0)))
  expect_false(is.unsorted(values))
})
