# A row's level-one values may depend on its own predictors and its fold's training rows alone.

leak_table <- function(classes, seed) {
  data <- with_classes(toy_table(80, seed), classes)
  withr::with_seed(seed, {
    data$b[sample(80, 8)] <- NA
    data$g[sample(80, 4)] <- NA
    data$c <- rexp(80)
    data$o <- ordered(sample(c(1, 2, 4), 80, TRUE), 1:4)
    data$w <- runif(80, 0.5, 2)
  })
  data
}

leak_learners <- function() {
  c(every_learner(), list(
    screened = with_screen(learn_ridge(), 2), stopping = learn_boost(rounds = 60),
    termed = with_terms(learn_linear(), ~ poly(a, 2) + I(c - mean(c)) + scale(b))
  ))
}

# New responses, and predictors with another scale, new missing values and a new level.
rewrite <- function(data, responses, predictors = NULL) {
  data$y[responses] <- if (is.factor(data$y)) rev(data$y[responses]) else 100 * cos(
    seq_along(responses)
  )
  levels(data$g) <- c(levels(data$g), "new")
  data$g <- factor(data$g, c("new", "p", "q", "r"))
  data$a[predictors] <- 50 + 9 * data$a[predictors]
  data$b[predictors] <- -data$b[predictors]
  data$c[utils::head(predictors, 3)] <- NA
  data$g[utils::tail(predictors, 5)] <- "new"
  data$o[utils::head(predictors, 2)] <- 3
  data$w[responses] <- 7
  data
}

for (classes in c(0, 2, 3)) {
  test_that(paste("a fold's rows ignore its responses and each other; classes:", classes), {
    data <- leak_table(classes, classes + 1)
    fold <- turns(data)
    stack_on <- function(data) seeded_stack(y ~ ., data, leak_learners(), fold, weights = w)
    fit <- stack_on(data)
    held <- which(fold == classes + 1)
    expect_same_level_one(fit, stack_on(rewrite(data, held)), held)
    expect_same_level_one(fit, stack_on(rewrite(data, held, held[-(1:6)])), held[1:6])
  })

  test_that(paste("nothing unknown at a time changes the values up to it; classes:", classes), {
    data <- leak_table(classes, classes + 11)
    data$time <- withr::with_seed(1, sample(rep(1:40, 2)))
    data$end <- data$time + rep_len(c(0, 1, 6), 80)
    for (window in c(Inf, 15)) {
      scheme <- folds_time(~time, ~end, initial = 19, blocks = 3, window = window)
      stack_on <- function(data) seeded_stack(y ~ ., data, leak_learners(), scheme, weights = w)
      changed <- rewrite(data, which(data$end >= 27), which(data$time > 29))
      expect_same_level_one(stack_on(data), stack_on(changed), which(data$time %in% 20:29))
    }
  })
}

for (name in c("binomial", "poisson", "gamma", "tweedie")) {
  test_that(paste("a fold's rows ignore its responses and offsets in the family", name), {
    data <- with_family(leak_table(0, 7), name)
    fold <- turns(data)
    stack_on <- function(data) {
      seeded_stack(
        y ~ . - exposure + offset(log(exposure)), data, leak_learners(), fold, weights = w,
        family = name
      )
    }
    held <- which(fold == 2)
    changed <- rewrite(data, held, held[-(1:6)])
    changed$y[held] <- if (name == "binomial") 1 - data$y[held] else 3 + 9 * data$y[held]
    changed$exposure[held[-(1:6)]] <- 40
    expect_same_level_one(stack_on(data), stack_on(changed), held[1:6])
  })
}

test_that("leave-one-out and a holdout do not leak either", {
  data <- leak_table(0, 5)[1:24, ]
  stack_on <- function(data, folds) seeded_stack(y ~ ., data, every_learner(), folds, weights = w)
  expect_same_level_one(stack_on(data, folds_loo()), stack_on(rewrite(data, 7), folds_loo()), 7)
  late <- folds_holdout(0.25, time = 1:24, refit = FALSE)
  changed <- stack_on(rewrite(data, 19:24, 22:24), late)
  expect_same_level_one(stack_on(data, late), changed, 19:21)
})

test_that("rows after the cut-off change nothing", {
  data <- leak_table(0, 6)
  data$time <- 1:80
  data$end <- data$time + 5
  scheme <- folds_time(~time, ~end, blocks = 3, cutoff = 65)
  stack_on <- function(data) seeded_stack(y ~ ., data, leak_learners(), scheme, weights = w)
  changed <- stack_on(rewrite(data, 61:80, 61:80))
  expect_equal(
    predict(changed, data[1:10, ]), predict(stack_on(data), data[1:10, ]), tolerance = 1e-8
  )
})
