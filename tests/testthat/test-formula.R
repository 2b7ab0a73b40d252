# The one candidate of a linear stack is lm() refitted, so lm() is the answer for every formula.
expect_like_lm <- function(formula, data, new = data[c(3, 9, 20), ]) {
  fold <- turns(data)
  fit <- stackreg(formula, data, learn_linear(), fold)
  by_lm <- function(train, test) unname(suppressWarnings(predict(lm(formula, train), test)))
  expect_equal(
    unname(level_one(fit)[fold == 2, 1]), by_lm(data[fold != 2, ], data[fold == 2, ]),
    tolerance = 1e-6
  )
  expect_equal(
    unname(predict(fit, new, type = "candidates")[, 1]), by_lm(data, new), tolerance = 1e-6
  )
  expect_equal(predict(fit, new[1, ]), predict(fit, new)[1])
}

test_that("terms mean what they mean in lm()", {
  data <- toy_table(80)
  data$h <- rep(c("u", "u", "v"), length.out = 80)
  cube <- function(x) x^power
  power <- 3
  formulas <- list(
    y ~ . - b, y ~ a * b, y ~ g * a + b, y ~ g * h, y ~ (a + b + g)^2 - a:b, y ~ g / a, y ~ .^2,
    exp(y / 5) ~ log(b) + I(a^2), y ~ a + offset(2 * b), y ~ cube(a) + I(b^power), y ~ 1,
    y ~ factor(b > 0.5) + a, y ~ cut(b, c(0, 0.3, 1)), y ~ relevel(g, "q") + as.numeric(g):a
  )
  for (formula in formulas) expect_like_lm(formula, data)
})

test_that("poly(), ns() and scale() are learned on each fold's training rows", {
  expect_like_lm(y ~ splines::ns(a, 4) + scale(b), toy_table(80))
  expect_like_lm(y ~ poly(a, 3) + splines::ns(b, df = 2):g, toy_table(200))
})

test_that("summaries inside a term are frozen, which lm() does not do", {
  data <- toy_table()
  fold <- turns(data)
  fit <- stackreg(y ~ abs(a - mean(a)) + I(scale(b)^2), data, learn_linear(), fold)
  by_hand <- function(train, test) {
    centres <- c(mean(train$a), mean(train$b))
    unname(predict(lm(y ~ abs(a - centres[1]) + I((b - centres[2])^2), train), test))
  }
  expect_equal(level_one(fit)[fold == 1, 1], by_hand(data[fold != 1, ], data[fold == 1, ]))
  expect_equal(predict(fit, data[7, ], type = "candidates")[1], by_hand(data, data[7, ]))
})

test_that("terms that hide a dependence on other rows are refused", {
  centre <- function(x) x - mean(x)
  for (formula in list(y ~ rank(a), y ~ cumsum(a), y ~ centre(a), y ~ cut(a, 3), y ~ ave(a, g))) {
    expect_error(
      stackreg(formula, toy_table(), learn_mean()), "other rows", class = "stackreg_error_formula"
    )
  }
})

test_that("removing a column that does not exist is an error", {
  expect_error(stackreg(y ~ . - bb, toy_table()), "`bb`", class = "stackreg_error_data")
})

test_that("learned terms pass missing values on", {
  data <- toy_table()
  data$a[1:5] <- NA
  fit <- seeded_stack(y ~ poly(a, 2) + splines::ns(a, 2) + I(a - mean(a)), data, learn_ridge())
  expect_identical(nobs(fit), 60L)
  expect_gt(cor(fitted(fit), data$y), 0.7)
  expect_equal(predict(fit, data.frame(a = NA)), predict(fit, data)[1])
})

test_that("variables may come from the workspace, as in lm()", {
  data <- toy_table()
  outcome <- data$y
  extra <- data$a
  fit <- seeded_stack(outcome ~ extra, learners = learn_linear())
  expect_equal(coef(fit), coef(seeded_stack(y ~ a, data, learn_linear())))
  expect_error(predict(fit, data), "`extra`")
})

test_that("subset picks rows as in lm()", {
  data <- toy_table()
  expected <- predict(seeded_stack(y ~ ., data[data$b > 0.3, ], quick_learners()), data)
  set.seed(1)
  expect_identical(
    predict(stackreg(y ~ ., data, quick_learners(), subset = b > 0.3), data), expected
  )
  expect_identical(
    predict(seeded_stack(y ~ ., data, quick_learners(), subset = -which(data$b <= 0.3)), data),
    expected
  )
})

test_that("thousands of named columns need no terms object", {
  data <- as.data.frame(withr::with_seed(1, matrix(rnorm(20 * 3000), 20)))
  fit <- stackreg(reformulate(names(data)[-1], "V1"), data, learn_mean())
  expect_identical(fit$blueprints[[1]]$inputs, names(data)[-1])
  expect_lt(length(serialize(fit, NULL)), 1e6)
})

test_that("with_terms() and with_screen() equal plain-R refits", {
  data <- toy_table()
  data$noise <- cos(1:60)
  fold <- turns(data)
  learners <- list(with_terms(learn_linear(), ~ a + I(b^2)), with_screen(learn_linear(), 2))
  fit <- stackreg(y ~ a + noise + b, data, learners, fold)
  train <- data[fold != 3, ]
  best <- names(sort(-abs(cor(train[c("a", "noise", "b")], train$y)[, 1])))[1:2]
  expected <- sapply(list(y ~ a + I(b^2), reformulate(best, "y")), function(formula) {
    predict(lm(formula, train), data[fold == 3, ])
  })
  expect_equal(level_one(fit)[fold == 3, ], expected, ignore_attr = TRUE)
})

test_that("screening thousands of noise columns finds no signal", {
  withr::local_seed(1)
  y <- rnorm(50)
  fit <- stackreg(matrix(rnorm(50 * 2000), 50), y, with_screen(learn_linear(), 10))
  expect_gt(summary(fit)$candidates$loss, var(y))
})

test_that("a response taken from the data by $ or [ is not among the predictors", {
  data <- toy_table()
  values <- function(formula) level_one(stackreg(formula, data, learn_linear(), turns(data)))
  for (formula in c(data$y ~ ., data[["y"]] ~ ., data[, 4] ~ ., data["y"] ~ .)) {
    expect_identical(values(formula), values(y ~ .))
  }
  expect_identical(values(exp(data[, "y"]) ~ .), values(exp(y) ~ .))
  x <- replace(as.matrix(data[c("y", "a")]), 1, NA)
  rownames(x) <- paste0("row", 1:60)
  for (given in list(x, as.data.frame(x))) {
    expect_identical(stackreg(x[, "y"] ~ ., given, learn_mean())$blueprints[[1]]$inputs, "a")
  }
  later <- transform(data, y = y + b)
  expect_identical(stackreg(later$y ~ ., data, learn_mean())$blueprints[[1]]$inputs, names(data))
  expect_error(values(data$y ~ a + y), "response `y` is among")
  expect_error(values(data$y ~ data$a), "Both sides", class = "stackreg_error_formula")
  expect_error(stackreg(data$y ~ data$a), "Both sides", class = "stackreg_error_formula")
})

test_that("the response is neither an offset nor a gate", {
  data <- toy_table()
  expect_error(stackreg(y ~ a + offset(y), data, learn_linear()), "response `y` is among")
  gate <- combine_gated(~ a + y)
  expect_error(stackreg(y ~ a, data, learn_linear(), combiner = gate), "from the combiner")
  expect_error(assess(y ~ a, data, learn_linear(), combiner = gate), "from the combiner")
  expect_error(recombine(stackreg(y ~ a, data, learn_linear()), gate, data), "from the combiner")
})

test_that("an offset may be anything on rows that are left out", {
  data <- transform(toy_table(), exposure = c(0, 0, runif(58) + 1), fold = rep(1:4, 15))
  data$y[2] <- NA
  fit <- function(data, ...) {
    stackreg(y ~ a + offset(log(exposure)), data, learn_linear(), ~fold, ...)
  }
  expect_equal(unname(fitted(fit(data, subset = -1))), unname(fitted(fit(data[-(1:2), ]))))
  expect_error(fit(data), "-Inf in row 1")
})

test_that("scale() keeps its arguments", {
  data <- toy_table()
  for (term in expression(scale(a, scale = FALSE), scale(a, center = FALSE), scale(a, 1, FALSE))) {
    formula <- eval(call("~", quote(y), term))
    fit <- stackreg(formula, data, learn_linear(intercept = FALSE))
    expected <- predict(lm(update(formula, ~ . - 1), data))[1:3]
    expect_equal(c(predict(fit, data[1:3, ], type = "candidates")), unname(expected))
  }
})

test_that("a response is read from other data on the scale that it was fitted on", {
  skip_if_not_installed("generics")
  data <- toy_table()
  fit <- stackreg(scale(y) ~ a, data, learn_linear())
  expected <- scale(data$y)[1:3] - predict(fit, data[1:3, ])
  expect_equal(generics::augment(fit, newdata = data[1:3, ])$.resid, unname(expected))
  expect_s3_class(add_learners(fit, learn_mean(), data), "stackreg")
  lead <- generics::augment(stackreg(c(y[-1], NA) ~ a, data, learn_linear()), newdata = data[7:9, ])
  expect_equal(lead$.fitted + lead$.resid, c(data$y[8:9], NA))
  fit <- stackreg(I(y - b) ~ a, data, learn_linear())
  expect_named(generics::augment(fit, newdata = data["a"]), c("a", ".fitted"))
})

test_that("a class that the fit never had is named", {
  data <- with_classes(toy_table(), 2)
  fit <- stackreg(y ~ ., data, learn_linear())
  expect_error(permutation_importance(fit, transform(data, y = toupper(y))), "has \"A\", \"B\"")
})

test_that("screening reads sparse columns as it does dense ones, far from zero too", {
  skip_if_not_installed("Matrix")
  set.seed(1)
  y <- rnorm(100)
  x <- cbind(1.7e9 + y, 3, matrix(rnorm(9800) * rbinom(9800, 1, 0.1), 100))
  fit <- function(x) stackreg(x, y, with_screen(learn_ridge(1), 0.07), turns(y))
  sparse <- fit(Matrix::Matrix(x, sparse = TRUE))
  expect_equal(level_one(sparse), level_one(fit(x)), tolerance = 1e-6)
  expect_length(sparse$members[[1]]$fits[[1]]$columns, 7)
})

test_that("a logical in an interaction has a slope for each value", {
  data <- transform(toy_table(120), flag = cos(1:120) > 0)
  formulas <- c(y ~ flag / a, y ~ a:flag, y ~ flag:g, y ~ flag:I(b > 0.5), y ~ I(b > 0.5):a)
  for (formula in formulas) expect_like_lm(formula, data)
})

test_that("an na.action drops and fills in what it does in lm()", {
  data <- transform(toy_table(), a = replace(a, 3:5, NA), w = 1 + b, b = replace(b, 9, -1))
  names(data)[1] <- "(outcome)"
  complete <- function(frame) frame[complete.cases(frame), ]
  for (action in list(na.omit, na.exclude, complete, "complete")) {
    suppressWarnings({
      formula <- y ~ `(outcome)` + log(b)
      fit <- stackreg(formula, data, learn_linear(), weights = w, na.action = action)
      given <- if (is.character(action)) complete else action
      expected <- lm(formula, data, weights = w, na.action = given)
    })
    expect_equal(weights(fit), weights(expected), ignore_attr = TRUE)
    expect_identical(nobs(fit), 56L)
  }
  data <- transform(toy_table(), a = replace(a, 3:5, NA))
  zeros <- function(frame) replace(frame, is.na(frame), 0)
  fit <- stackreg(data[1:2], data$y, learn_linear(), na.action = zeros)
  expected <- lm(y ~ a + b, data, na.action = zeros)
  expect_equal(c(predict(fit, zeros(data), type = "candidates")), unname(fitted(expected)))
  renumbering <- function(frame) `rownames<-`(complete(frame), NULL)
  expect_error(stackreg(y ~ a, data, na.action = renumbering), "row names")
})

test_that("update() reads the constants and functions that the formula did", {
  data <- toy_table()
  make <- function(power, shift = 20) {
    bend <- function(x) abs(x)^power
    hidden <- data$b
    list(
      stackreg(log(y + shift) ~ bend(a) + offset(power * b), data, learn_linear()),
      stackreg(y ~ hidden, data, learn_linear())
    )
  }
  fits <- make(3)
  power <- shift <- 50
  bend <- identity
  hidden <- data$a
  values <- function(fit) c(predict(fit, data, type = "candidates"))
  expected <- lm(log(y + 20) ~ I(abs(a)^3) + g + offset(3 * b), data)
  expect_equal(values(update(fits[[1]], . ~ . + g)), unname(fitted(expected)))
  expect_equal(values(update(fits[[1]], folds = 3)), values(fits[[1]]))
  expect_identical(environment(formula(fits[[1]]))$power, 3)
  expect_error(update(fits[[2]], . ~ . + g), "`hidden` is not the variable")
  expect_no_error(update(stackreg(y ~ hidden, data, learn_linear()), . ~ . + g))
})
