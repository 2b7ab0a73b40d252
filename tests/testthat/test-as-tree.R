one_tree_stack <- function(data, learners = learn_tree(1:12), ...) {
  stackreg(y ~ ., data, learners, folds = 3, ...)
}

test_that("stacked subtrees are one tree, shaped like the largest with weight", {
  for (seed in 1:10) {
    set.seed(seed)
    data <- mixed_frame(150)
    new <- rbind(data, mixed_frame(100))
    learners <- list(learn_tree(1:12), learn_mean())
    weights <- rexp(13) * c(runif(12) < 0.4, seed %% 2)
    combiner <- if (seed > 3) combine_fixed(weights) else combine_nnls()
    fit <- one_tree_stack(data, learners, combiner = combiner)
    tree <- as_tree(fit)
    candidates <- suppressWarnings(predict(fit, new, type = "candidates"))
    expect_equal(
      suppressWarnings(predict(tree, new)), drop(candidates %*% coef(fit)),
      tolerance = 1e-10
    )
    largest <- candidates[1:150, max(which(coef(fit)[1:12] != 0), 1)]
    leaves <- predict(tree, data, type = "node")
    expect_identical(match(leaves, leaves), match(largest, largest))
    expect_equal(c(table(leaves)), setNames(tree$nodes$rows[tree$nodes$leaf], names(coef(tree))))
  }
})

test_that("class stacks and stacks with an intercept are one tree too", {
  for (classes in 2:3) {
    set.seed(classes)
    data <- transform(mixed_frame(200), y = cut(y, classes, letters[1:classes]))
    for (combiner in list(NULL, combine_logistic())) {
      fit <- one_tree_stack(data, combiner = combiner)
      expect_equal(predict(as_tree(fit), data), predict(fit, data), tolerance = 1e-10)
      expect_identical(predict(as_tree(fit), data, "class"), predict(fit, data, "class"))
    }
  }
})

test_that("a tree reads the columns that its learner was given", {
  set.seed(1)
  data <- friedman_frame(200)
  for (learner in list(with_screen(learn_tree(1:6), 2), with_terms(learn_tree(1:6), ~ log(x4)))) {
    fit <- one_tree_stack(data, learner)
    expect_equal(predict(as_tree(fit), data), predict(fit, data), tolerance = 1e-10)
    expect_match(as_tree(fit)$nodes$column[1], "x4")
  }
})

test_that("a stack that is not one tree is refused, with the reason", {
  set.seed(1)
  data <- friedman_frame(60)
  refusal <- function(learners, pattern, combiner = combine_mean(top = 99)) {
    fit <- one_tree_stack(data, learners, combiner = combiner)
    expect_error(as_tree(fit), pattern, class = "stackreg_error_argument")
  }
  refusal(list(learn_tree(3), learn_forest(2)), "weight to `forest`")
  refusal(list(a = learn_tree(3), b = learn_tree(4)), "several trees, `a`, `b`")
  refusal(learn_mean(), "none of its learners")
  refusal(learn_tree(2:3), "depend on `x1`", combine_gated(~x1))
  expect_error(as_tree(stackreg(y ~ x1 + offset(x2), data, learn_tree(2))), "offset")
})

# Exactly one column explains the response, so the tree is known.
stump <- function(x, y = rep(c(1, 3), each = 20)) {
  as_tree(one_tree_stack(data.frame(x, y), learn_tree(2), combiner = combine_fixed(1)))
}

test_that("conditions are printed in the column's own terms", {
  conditions <- function(x) sub("^. [|] (.*): .*", "\\1", capture.output(stump(x))[3:4])
  expect_identical(capture.output(stump(1:40)), c(
    "One tree for y, with 2 leaves", "1 all (40 rows)", "2 | x < 20.5: 1 (20 rows)",
    "3 | x >= 20.5: 3 (20 rows)"
  ))
  expect_identical(conditions(2000 + 1:40), c("x < 2020.5", "x >= 2020.5"))
  expect_identical(conditions(c(NA, 2:40)), c("x < 20.5 or NA", "x >= 20.5"))
  expect_setequal(conditions(c(1:20, rep(NA, 20))), c("x is not NA", "x is NA"))
  expect_identical(conditions(1:40 > 20), c("x is FALSE", "x is TRUE"))
  expect_identical(conditions(as.Date("2020-01-01") + 0:39), c("x < 2020-01-21", "x >= 2020-01-21"))
  four <- rep(c("a", "c", "b", "d"), each = 10)
  expect_identical(conditions(four), c("x in a, c", "x in b, d"))
  expect_identical(conditions(ordered(four, unique(four))), c("x <= c", "x > c"))
  expect_match(capture.output(stump(1:40, rep(c("no", "yes"), each = 20)))[4], "yes 100%")
})

test_that("trees of any size plot, and leave the device as they found it", {
  set.seed(1)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  margins <- graphics::par("mar")
  data <- mixed_frame(200)
  for (leaves in c(1, 30)) {
    for (y in list(data$y, cut(data$y, 3))) {
      tree <- as_tree(one_tree_stack(replace(data, "y", list(y)), learn_tree(leaves)))
      expect_identical(expect_invisible(plot(tree)), tree)
    }
  }
  expect_identical(graphics::par("mar"), margins)
})

test_that("partykit predicts what the tree does", {
  skip_if_not_installed("partykit")
  set.seed(1)
  data <- mixed_frame(300)
  data$`odd name` <- runif(300) < 0.5
  data$y <- data$y + data$`odd name`
  tree <- as_tree(one_tree_stack(data, learn_tree(1:30), combiner = combine_mean(top = 30)))
  party <- partykit::as.party(tree)
  expect_equal(unname(predict(party, data)), predict(tree, data))
  expect_equal(unname(predict(party, data, type = "node")), predict(tree, data, type = "node"))
  expect_output(print(party), "number <")

  data$y <- cut(data$y, 3)
  tree <- as_tree(one_tree_stack(data))
  probabilities <- predict(partykit::as.party(tree), data, type = "prob")
  expect_equal(unname(probabilities), unname(predict(tree, data)))

  for (x in list(c(1:20, rep(NA, 20)), factor(c(rep(c("a", "b"), 10), rep(NA, 20))), rep(1, 40))) {
    new <- data.frame(x)
    expect_equal(unname(predict(partykit::as.party(stump(x)), new)), unname(predict(stump(x), new)))
  }
})

test_that("a tree that slim() removed is not called damage", {
  learners <- list(learn_mean(), learn_tree(1:3))
  fit <- stackreg(y ~ ., toy_table(), learners, combiner = combine_fixed(c(mean = 1)))
  expect_error(as_tree(slim(fit)), "no weight", class = "stackreg_error_argument")
})

test_that("a party predicts from transformed and crossed terms", {
  skip_if_not_installed("partykit")
  data <- toy_table(200)
  for (formula in c(y ~ exp(a) + log(b) + g, y ~ poly(a, 2) + cut(b, 0:4 / 4) + a:g)) {
    tree <- as_tree(seeded_stack(formula, data, learn_tree(12)))
    expect_equal(predict(partykit::as.party(tree), data), predict(tree, data), ignore_attr = TRUE)
  }
})
