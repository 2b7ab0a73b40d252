# Each kind of awkward input, with every learner, through each interface.

stack_of <- function(data, case_weights = NULL, folds = turns(data, 3)) {
  seeded_stack(y ~ ., data, every_learner(), folds, weights = case_weights)
}

# The formula's fit, once the x/y interface agrees with it and assess() keeps every learner.
expect_stacks <- function(data, case_weights = NULL, folds = turns(data, 3)) {
  fit <- expect_no_warning(stack_of(data, case_weights, folds))
  x <- as.data.frame(data)[names(data) != "y"]
  by_xy <- seeded_stack(x, data$y, every_learner(), folds, weights = case_weights)
  expect_identical(unname(level_one(by_xy)), unname(level_one(fit)))
  expect_length(fit$members, length(every_learner()))
  expect_true(all(is.finite(predict(fit, data, type = "candidates"))))
  honest <- withr::with_seed(
    1, assess(y ~ ., data, every_learner(), 2, weights = case_weights, outer = 2)
  )
  expect_length(honest$table$loss[is.finite(honest$table$loss)], 3 + length(every_learner()))
  invisible(fit)
}

expect_refused <- function(data, pattern, ..., check = expect_error) {
  check(stackreg(y ~ ., data, learn_mean(), ...), pattern)
  check(stackreg(data[names(data) != "y"], data$y, learn_mean(), ...), pattern)
  check(assess(y ~ ., data, learn_mean(), ...), pattern)
}

best_losses <- function(fit) with(summary(fit)$learners, stats::setNames(loss, learner))

test_that("missing predictors keep their rows, and missingness can predict", {
  data <- toy_table(150)
  missing <- seq_len(150) %% 4 == 0
  data$y <- 10 * missing + data$b
  data$a[missing] <- c(NA, NaN, NA)[seq_len(sum(missing)) %% 3 + 1]
  data$g[5:9] <- NA
  fit <- expect_stacks(data)
  expect_identical(nobs(fit), 150L)
  expect_lt(max(best_losses(fit)[-1]), 0.7 * var(data$y))
})

test_that("rows without a response are dropped and counted", {
  clean <- toy_table()
  data <- rbind(clean, NA, transform(clean[1, ], y = NaN))
  fit <- expect_stacks(data)
  expect_identical(predict(fit, clean), predict(stack_of(clean), clean))
  expect_output(print(fit), "2 rows dropped")
  data$a[1] <- NA
  with_action <- function(action) stackreg(y ~ ., data, learn_mean(), na.action = action)
  expect_identical(nobs(with_action(na.omit)), 59L)
  expect_equal(which(is.na(residuals(with_action("na.exclude")))), c(1, 61, 62), ignore_attr = TRUE)
  expect_error(with_action(na.fail), "`a`", class = "stackreg_error_data")
})

test_that("an infinite value is an error that names its column and row", {
  expect_refused(
    transform(toy_table(), b = replace(b, 17, -Inf), y = replace(y, 1, NA)), "`b` is -Inf in row 17"
  )
  expect_refused(transform(toy_table(), y = replace(y, 5, Inf)), "`y` is Inf in row 5")
  expect_refused(transform(toy_table(), a = a * 1e200), "`a`.*units")
  expect_refused(transform(toy_table(), a = a * 1e-200), "`a`.*units")
})

test_that("columns of other types are used for what they mean", {
  plain <- toy_table()
  plain[c("flag", "day", "when", "wait", "m1", "m2")] <- list(
    as.double(plain$b > 0.5), 19000 + 1:60, 1.7e9 + 3600 * (60:1), 60 * (1:60 %% 7), cos(1:60),
    sin(1:60)
  )
  typed <- transform(
    plain[1:8],
    g = as.character(g), flag = flag == 1, day = as.Date(day, "1970-01-01"),
    when = as.POSIXct(when, "UTC", origin = "1970-01-01"),
    wait = as.difftime(wait / 60, units = "mins")
  )
  typed$m <- cbind(plain$m1, plain$m2)
  fit <- expect_stacks(typed)
  expect_identical(predict(fit, typed), predict(stack_of(plain), plain))
  spelt <- transform(typed, flag = ifelse(flag, c("true", "True "), "false"))
  expect_identical(predict(stack_of(spelt), typed), predict(fit, spelt))
  other_units <- typed
  units(other_units$wait) <- "secs"
  other_units$day <- as.POSIXct(format(typed$day), "UTC")
  other_units$when <- as.POSIXlt(typed$when)
  expect_identical(predict(fit, other_units), predict(fit, typed))
})

test_that("an ordered factor is split in its order", {
  data <- data.frame(size = ordered(rep(c("low", "mid", "high"), 20), c("low", "mid", "high")))
  data$y <- 5 * (data$size == "mid") + cos(1:60) / 10
  expect_stacks(data, folds = turns(data, 4))
  losses <- summary(stackreg(y ~ ., data, learn_tree(2:3), turns(data)))$candidates$loss
  expect_true(losses[1] > 1 && losses[2] < 0.1)
})

test_that("labelled, 64-bit, tibble and data.table input equals plain input", {
  for (package in c("haven", "bit64", "tibble", "data.table")) skip_if_not_installed(package)
  plain <- transform(toy_table(), big = 2^40 + 1:60, age = c(NA, 21:79))
  fancy <- tibble::as_tibble(plain)
  fancy$g <- haven::labelled(as.integer(plain$g), c(p = 1L, q = 2L, r = 3L))
  fancy$big <- bit64::as.integer64(plain$big)
  fancy$age <- haven::labelled_spss(c(999, 21:79), c(refused = 999), na_values = 999)
  file <- withr::local_tempfile(fileext = ".sav")
  haven::write_sav(fancy[c("g", "age")], file)
  fancy[c("g", "age")] <- haven::read_sav(file, user_na = TRUE)
  expected <- predict(stack_of(plain), plain)
  fit <- expect_stacks(fancy)
  expect_identical(predict(fit, fancy), expected)
  expect_identical(predict(fit, plain), expected)
  table <- data.table::as.data.table(plain)
  before <- serialize(table, NULL)
  expect_identical(predict(stack_of(table), table), expected)
  expect_identical(serialize(table, NULL), before)
  fancy$age <- haven::labelled(c(999, 21:79), c(refused = 999))
  expect_refused(fancy, "`age`.*999.*refused", check = expect_warning)
})

test_that("numbers and dates read as text are errors that show a value", {
  days <- as.Date("2024-01-31") + 1:60
  spellings <- list(
    paste0(1:60, ",5"), paste0("$", 1:60, ",200"), replace(1:60, 9, "n/a"), paste0(1:60, "%"),
    paste(1:60, "000 \u20ac"), paste0("(", 1:60, ".00)"), rep(c("1", "2"), 30),
    c(rep("-", 40), 1:20),
    format(days, "%d/%m/%Y"), replace(format(days), 9, "n/a"), paste(1:30, "Jan 2024"),
    paste0("March ", 1:30, ", 2024"),
    format(days, "%d.%m.%y"), format(days, "%Y%m%dT000000"), format(days, "%Y%m%d_1030"),
    format(days, "%Y-%m-%dT103000Z"), paste0(1:30, "JAN2024:10:00:00"),
    paste("Mon Jan", 1:30, "10:00:00 UTC 2024")
  )
  for (text in spellings) {
    expect_refused(transform(toy_table(), b = text), "`b` seems to hold.*factor[(][)]")
    expect_refused(transform(toy_table(), y = text), "`y` seems to hold")
  }
  expect_refused(transform(toy_table(), b = spellings[[3]]), "\"n/a\"")
  expect_refused(
    transform(toy_table(), b = factor(paste0(1:30, ",5"))), "`b`", check = expect_warning
  )
  expect_no_warning(stackreg(y ~ ., transform(toy_table(), b = factor(10001:10030)), learn_mean()))
})

test_that("levels that differ in case or outer spaces draw one warning", {
  data <- transform(toy_table(), g = c("north", "North", "north ", "south"))
  expect_length(capture_warnings(assess(y ~ ., data, learn_mean())), 1)
  expect_refused(data, "\"North\", \"north\", \"north \"", check = expect_warning)
})

test_that("rare and unused levels and classes lose no learner", {
  data <- toy_table()
  data$g <- factor(replace(as.character(data$g), 1, "once"), c("never", "once", "p", "q", "r"))
  expect_stacks(data)
  expect_stacks(
    transform(
      data,
      y = factor(c("lone", ifelse(y[-1] > 1, "high", "low")), c("lone", "none", "low", "high"))
    )
  )
  expect_stacks(transform(data, y = seq_len(60) == 7))
})

test_that("a factor with 5,000 levels works in little memory", {
  data <- toy_table(10000)
  data$g <- factor(paste0("level", seq_len(10000) %% 5000))
  gc(reset = TRUE)
  before <- sum(gc()[, 2])
  fit <- seeded_stack(y ~ ., data, every_learner(), folds_holdout())
  expect_lt(sum(gc()[, 6]) - before, 8 * 10000 * 5000 / 2^20 / 2)
  expect_lt(summary(fit)$stack_loss, 0.2 * var(data$y))
})

test_that("text that differs in every row is left out", {
  clean <- toy_table()
  data <- transform(clean, name = paste0("case_", 1:60))
  expect_refused(data, "`name`.*left out", check = expect_warning)
  expect_identical(
    predict(suppressWarnings(stack_of(data)), clean), predict(stack_of(clean), clean)
  )
})

test_that("constant, empty, duplicate and collinear columns work, and more columns than rows", {
  data <- transform(
    toy_table(), one = 1, same = "s", none = NA, gone = NA_real_, again = a, sum = a + b
  )
  fit <- expect_stacks(data)
  expect_equal(level_one(fit)[, "linear"], level_one(stack_of(toy_table()))[, "linear"])
  expect_stacks(cbind(toy_table(15), withr::with_seed(1, matrix(rnorm(15 * 40), 15))))
  expect_stacks(data[c("one", "none", "y")])
})

test_that("names are text, never code", {
  clean <- transform(toy_table(), c = cos(1:60), d = sin(1:60), e = 1:60 %% 5, f = 1:60 %% 7)
  data <- clean
  names(data) <- c(
    "stop('run')", "Y", "\u0432\u0435\u0441 kg", "y", "weights", "object", "a`b", "..."
  )
  fit <- expect_stacks(data)
  expect_identical(predict(fit, data), predict(stack_of(clean), clean))
  x <- stats::setNames(clean[-4], c("y", "x", "a", "a", "", "data", "log(y)"))
  expect_identical(
    predict(seeded_stack(x, clean$y, every_learner(), turns(x, 3)), x), predict(fit, data)
  )
})

test_that("columns that supply weights, groups or folds stay out of the dot, and times stay in", {
  data <- transform(toy_table(), w = 1 + 1:60 / 60, id = rep(1:12, 5), t = 1:60, end = 1:60 + 2)
  inputs <- function(fit) setdiff(fit$blueprints[[1]]$inputs, c("a", "b", "g"))
  by_time <- folds_time(~t, ~end)
  expect_identical(inputs(stackreg(y ~ ., data, learn_mean(), by_time, weights = w)), c("id", "t"))
  expect_identical(
    inputs(stackreg(y ~ . + t, data, learn_mean(), by_time, weights = data$w)), c("id", "t")
  )
  expect_identical(inputs(stackreg(y ~ ., data, learn_mean(), data$id)), c("w", "t", "end"))
  x <- data[names(data) != "y"]
  expect_identical(
    inputs(stackreg(x, data$y, learn_mean(), folds_cv(group = ~id), weights = x$w)), c("t", "end")
  )
  x <- as.matrix(x[-3])
  expect_identical(inputs(stackreg(x, data$y, learn_mean(), by_time, weights = ~w)), c("id", "t"))
})

test_that("copied rows share a fold, unless they could be chance", {
  withr::local_seed(2)
  noise <- transform(toy_table(), y = rnorm(60))
  data <- noise[rep(1:60, 3), ]
  fit <- expect_stacks(data, folds = 5)
  expect_gt(min(best_losses(fit)), 0.8 * var(data$y))
  expect_gt(assess(y ~ ., data, learn_knn(1))$table$loss[1], 0.8 * var(data$y))
  expect_gt(best_losses(stackreg(y ~ ., data, learn_knn(1), folds_loo())), var(data$y))
  grouped <- stackreg(y ~ ., data, learn_knn(1), folds_cv(3, group = rep(1:90, each = 2)))
  expect_gt(best_losses(grouped), var(data$y))
  discrete <- data.frame(
    a = sample(3, 200, TRUE), g = sample(c("u", "v"), 200, TRUE), y = runif(200) > 0.5
  )
  expect_null(fold_splits(stackreg(y ~ ., discrete, learn_mean()))$group)
  ages <- data.frame(age = sample(20:60, 1000, TRUE), y = runif(1000) > 0.5)
  expect_null(fold_splits(stackreg(y ~ ., ages, learn_mean()))$group)
})

test_that("a row with weight zero has no influence", {
  for (classes in c(0, 2)) {
    data <- with_classes(toy_table(), classes)
    weights <- rep(c(1, 0, 2, 0.5), 15)
    data$a[weights == 0] <- 1e6
    fit <- suppressWarnings(
      expect_stacks(data, weights, folds = 3), classes = "stackreg_warning_data"
    )
    without <- stack_of(data[weights > 0, ], weights[weights > 0], folds = 3)
    expect_equal(
      predict(fit, data[weights > 0, ]), predict(without, data[weights > 0, ]), tolerance = 1e-8
    )
    expect_identical(nobs(fit), 45L)
    expect_false(anyNA(fitted(fit)))
  }
  expect_refused(toy_table(), "`weights` is -1 in row 3", weights = replace(rep(1, 60), 3, -1))
  expect_refused(toy_table(), "`weights` is NA in row 4", weights = replace(rep(1, 60), 4, NA))
})

test_that("case weights reach every learner", {
  data <- transform(toy_table(120), y = rep(c(0, 10), 60) + b / 10)
  z <- level_one(stack_of(data, rep(c(1, 1000), 60)))
  last_of_each <- !duplicated(sub("_.*", "", colnames(z)), fromLast = TRUE)
  expect_true(all(colMeans(z[, last_of_each]) > 7))
})

test_that("a constant response is predicted, unless it has just one level", {
  for (value in c(0, 3.7, -1e9)) {
    fit <- expect_stacks(transform(toy_table(), y = value))
    expect_equal(predict(fit, toy_table(5, 2)), rep(value, 5))
  }
  for (class in list("only", factor("only"), factor("only", c("a", "only", "z")))) {
    expect_refused(transform(toy_table(), y = class), "only the class \"only\"")
  }
  expect_lt(max(predict(expect_stacks(transform(toy_table(), y = FALSE)), toy_table())), 0.01)
})

test_that("on pure noise the default stack is no worse than the mean", {
  ratios <- vapply(1:4, function(seed) {
    withr::local_seed(seed)
    data <- data.frame(matrix(rnorm(2300 * 5), 2300), y = rnorm(2300, seed %% 2 * 10))
    test <- data[-(1:300), ]
    mean(
      (test$y - predict(stackreg(y ~ ., data[1:300, ]), test))^2
    ) / mean((test$y - mean(data$y[1:300]))^2)
  }, 0)
  expect_lt(mean(ratios), 1.04)
})

test_that("other units give the same fit, and a shift loses nothing", {
  data <- toy_table(120)
  fit <- stack_of(data)
  for (factor in c(1e-9, 1e9)) {
    expect_equal(
      predict(expect_stacks(transform(data, y = y * factor)), data) / factor, predict(fit, data),
      tolerance = 1e-3
    )
    scaled <- transform(data, a = a * factor, b = b / factor)
    expect_equal(predict(stack_of(scaled), scaled), predict(fit, data), tolerance = 1e-3)
  }
  for (shifted in list(transform(data, y = y + 1e9), transform(data, a = a + 1e9))) {
    moved <- expect_stacks(shifted)
    expect_equal(best_losses(moved), best_losses(fit), tolerance = 0.02)
    expect_lt(
      mean((predict(moved, shifted) - shifted$y)^2), 1.2 * mean((predict(fit, data) - data$y)^2)
    )
  }
})

test_that("fewer rows than folds is leave-one-out, and under three is an error", {
  expect_identical(fold_splits(expect_stacks(toy_table(7), folds = 10))$test, as.list(1:7))
  expect_true(all(is.finite(predict(stack_of(toy_table(3), folds = 10), toy_table(3)))))
  expect_refused(toy_table(2), "at least 3 rows")
  expect_refused(toy_table(5)[0, ], "at least 3 rows")
})

test_that("a job past a limit is refused with its size and the way out", {
  data <- data.frame(x = seq_len(1e5), y = sin(seq_len(1e5)))
  expect_error(
    stackreg(y ~ x, data, learn_ridge(lambda = 1:50000)), "40 GB.*fewer candidates",
    class = "stackreg_error_limit"
  )
})

test_that("sparse predictors equal dense ones", {
  skip_if_not_installed("Matrix")
  withr::local_seed(1)
  sparse <- Matrix::rsparsematrix(80, 12, 0.3)
  y <- as.vector(sparse[, 1:2] %*% c(2, -1)) + rnorm(80, sd = 0.1)
  learners <- c(every_learner(), list(with_screen(learn_linear(), 2)))
  fit <- seeded_stack(sparse, y, learners, turns(y))
  dense <- seeded_stack(as.matrix(sparse), y, learners, turns(y))
  expect_equal(level_one(fit), level_one(dense), tolerance = 1e-3)
  expect_equal(predict(fit, as.matrix(sparse)), predict(fit, sparse))
  withr::local_options(stackreg.max_bytes = 8e5)
  wide <- cbind(sparse, Matrix::rsparsematrix(80, 400, 0.01))
  expect_gt(cor(predict(stackreg(wide, y, learn_lasso()), wide), y), 0.9)
  expect_error(stackreg(wide, y, learn_tree()), "dense", class = "stackreg_error_limit")
})

test_that("a row with weight zero has no say in the family", {
  data <- transform(toy_table(), event = as.double(y > 0), count = round(abs(y)), w = c(0, 1, 1))
  for (formula in c(event ~ a, count ~ a + offset(log(b)))) {
    other <- data
    other[data$w == 0, c("event", "count")] <- -7.5
    fits <- lapply(list(data, other), function(rows) {
      withr::with_seed(1, stackreg(formula, rows, quick_learners(), 3, weights = w))
    })
    expect_identical(fits[[2]]$response, fits[[1]]$response)
    expect_equal(predict(fits[[2]], data), predict(fits[[1]], data))
  }
})
