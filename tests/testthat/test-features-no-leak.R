# Features learn from a fold's training rows alone, and a training row never meets its own response.

feature_table <- function(classes = 0, rows = 160, seed = 1) {
  words <- as.vector(outer(c("ba", "ko"), letters, paste0))
  data <- withr::with_seed(seed, data.frame(
    a = rnorm(rows), b = runif(rows), c = rexp(rows),
    g = as.character(sample(words[1:20], rows, TRUE)),
    h = sample(words[21:45], rows, TRUE), day = as.Date("2020-01-01") + sample(900, rows),
    note = replicate(rows, paste(sample(words, 4), collapse = " ")), w = runif(rows, 0.5, 2),
    y = rnorm(rows)
  ))
  data$y <- data$y + data$a - data$b + grepl("baa", data$note)
  with_classes(data, classes)
}

featured_learners <- function() {
  each <- lapply(stats::setNames(nm = feature_kinds), with_features, learners = learn_ridge(1))
  c(each, with_features(list(learn_tree(6), learn_plain(), with_screen(learn_linear(), 4))))
}

# New responses and weights; and new levels, words, dates and scales.
rewrite_features <- function(data, responses, predictors = NULL) {
  data$y[responses] <- if (is.factor(data$y)) rev(data$y[responses]) else 50 * cos(responses)
  data$w[responses] <- 7
  data$a[predictors] <- 50 + 9 * data$a[predictors]
  data$b[predictors] <- -data$b[predictors]
  data$g[predictors] <- "aaa"
  data$h[predictors] <- rev(data$h[predictors])
  data$day[predictors] <- data$day[predictors] + 2000
  data$note[predictors] <- paste("novel baa", rev(data$note[predictors]))
  data
}

for (classes in c(0, 2, 3)) {
  test_that(paste("a fold's features ignore its responses and other rows; classes:", classes), {
    data <- feature_table(classes)
    fold <- turns(data)
    stack_on <- function(data) seeded_stack(y ~ ., data, featured_learners(), fold, weights = w)
    held <- which(fold == 1)
    changed <- stack_on(rewrite_features(data, held, held[1:30]))
    expect_same_level_one(stack_on(data), changed, held[-(1:30)])
  })
}

test_that("features of terms that learn do not leak either", {
  data <- feature_table()
  stack_on <- function(data) {
    seeded_stack(y ~ scale(a) + b + g + tolower(note), data, featured_learners(), turns(data))
  }
  held <- which(turns(data) == 2)
  changed <- stack_on(rewrite_features(data, held, held[1:30]))
  expect_same_level_one(stack_on(data), changed, held[-(1:30)])
})

test_that("nothing unknown at a time changes the features up to it", {
  data <- feature_table()
  data$day <- sort(data$day)
  time <- 1:160
  end <- time + rep_len(c(0, 1, 9), 160)
  scheme <- folds_time(time, end, initial = 100, blocks = 3)
  stack_on <- function(data) seeded_stack(y ~ ., data, featured_learners(), scheme, weights = w)
  changed <- rewrite_features(data, which(end > 101), which(time > 120))
  expect_same_level_one(stack_on(data), stack_on(changed), 101:120)
})

test_that("a training row's effects ignore its own response, its group's, and later labels", {
  data <- feature_table()
  group <- rep(1:40, 4)
  # The refit's first effect of each kind. A change this small leaves the penalty as it was.
  effects <- function(nudged, folds) {
    seen <- NULL
    spy <- learn_custom(
      function(x, y, weights) if (nrow(x) == 160) seen <<- x, function(model, x) numeric(nrow(x))
    )
    data$y[nudged] <- data$y[nudged] + 1e-3
    seeded_stack(y ~ g + h + note, data, with_features(spy), folds)
    as.matrix(seen[sort(grep("effect", names(seen), value = TRUE))])
  }
  expect_unmoved <- function(rows, nudged, folds) {
    before <- effects(NULL, folds)
    after <- effects(nudged, folds)
    expect_identical(ncol(before), 4L)
    expect_identical(after[rows, ], before[rows, ])
    expect_true(all(colSums(after != before) > 0))
  }
  expect_unmoved(7, 7, 2)
  expect_unmoved(group == 5, group == 5, folds_cv(2, group = group))
  expect_unmoved(1:100, 80:160, folds_time(1:160, 1:160 + 20, blocks = 2, initial = 100))
})

test_that("features of pure noise do not look like signal", {
  data <- feature_table(rows = 400)
  data$y <- withr::with_seed(2, rnorm(400))
  fit <- seeded_stack(y ~ ., data, with_features(list(learn_linear(), learn_tree(20))), 5)
  expect_gt(min(colMeans((level_one(fit) - data$y)^2)), 0.97 * var(data$y))
})
