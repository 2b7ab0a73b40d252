linear_values <- function(formula, data, new = data, ...) {
  c(predict(stackreg(formula, data, learn_linear(), turns(data), ...), new, type = "candidates"))
}

test_that("text matches whatever its declared encoding and the locale", {
  words <- c("Z\u00fcrich", "\u00e9vian", "Zug")
  data <- data.frame(a = cos(1:60), y = c(5, -5, 0) + sin(1:60))
  expected <- linear_values(y ~ ., cbind(data, g = c("p", "q", "r")))
  readable <- spellings()[1:3]
  for (locale in c("C", Sys.getlocale("LC_CTYPE"))) {
    withr::local_locale(c(LC_CTYPE = locale))
    for (first in readable) {
      for (second in readable) {
        mixed <- cbind(data, g = c(first(words), second(words)))
        expect_equal(linear_values(y ~ ., mixed, cbind(data, g = second(words))), expected)
        expect_length(fold_splits(~g, mixed)$test, 3)
        expect_identical(fold_splits(folds_loo(~g), mixed)$group, rep(1:3, 20))
      }
    }
    for (spell in spellings()) {
      classes <- rep(spell(words), 20)
      fit <- stackreg(data, classes, learn_tree(3))
      expect_identical(as.character(predict(fit, data, type = "class")), classes)
      expect_identical(colnames(predict(fit, data)), spell(words)[c(3, 1, 2)])
    }
  }
})

test_that("the classes of a text response are in the C locale's order", {
  y <- rep(c("no", "Yes", "Yes"), 20)
  expect_equal(predict(stackreg(1:60, y, learn_mean()), 1), 1 / 3, tolerance = 1e-3)
})

test_that("ISO text is a date or a time", {
  at <- as.POSIXct("2024-03-01", "UTC") + 5400 * (1:60)^1.5 %/% 1
  data <- data.frame(at, day = as.Date(at), y = cos(1:60) + 1:60)
  data$day[3] <- NA
  for (text in list(
    format(at), format(at, "%Y-%m-%dT%H:%MZ"), format(at, "%Y-%m-%d %H:%M:%S%z", "Asia/Kolkata"),
    format(at - 3600, "%Y-%m-%dT%H:%M:%S.000-01:00"), sub(" 00:00:00", "", format(at))
  )) {
    read <- data.frame(at = text, day = replace(format(data$day), 3, ""), y = data$y)
    for (formula in c(y ~ ., y ~ as.numeric(day) + factor(format(at, "%H")))) {
      expected <- linear_values(formula, data)
      expect_equal(linear_values(formula, read), expected)
      expect_equal(linear_values(formula, data, read), expected)
      expect_equal(linear_values(formula, read, data), expected)
    }
    expect_identical(
      fold_splits(folds_time(~at, cutoff = "2024-03-20 12:00"), read)$test,
      fold_splits(folds_time(~at, cutoff = as.POSIXct("2024-03-20 12:00", "UTC")), data)$test
    )
  }
  expect_equal(
    linear_values(y ~ factor(substr(at, 12, 13)), transform(data, at = format(at))),
    linear_values(y ~ factor(format(at, "%H")), data)
  )
  expect_error(linear_values(y ~ day, transform(data, day = "2024-02-30")), "\"2024-02-30\"")
})

test_that("a time falls on its own date, and a date on its midnight", {
  data <- data.frame(day = as.Date("2024-01-01") + 0:59, y = 1:60 + cos(1:60))
  for (formula in c(y ~ day, y ~ as.numeric(day))) {
    for (zone in c("UTC", "Pacific/Auckland", "America/Denver")) {
      at <- function(clock) transform(data, day = as.POSIXct(paste(day, clock), zone))
      expect_equal(linear_values(formula, data, at("21:00")), linear_values(formula, data))
      expect_equal(linear_values(formula, at("00:00"), data), linear_values(formula, at("00:00")))
    }
  }
})

test_that("codes that read.csv() retyped are the codes that were fitted", {
  data <- data.frame(sex = c("F", "M"), code = c("01", "100000", "A", "B", "C"), y = cos(1:60))
  read <- utils::read.csv(text = "sex,code\nF,01\nF,100000")
  for (train in list(data, transform(data, sex = factor(sex), code = factor(code)))) {
    for (formula in c(y ~ ., y ~ sex * code, y ~ I(sex == "F") + factor(code))) {
      expect_equal(
        linear_values(formula, train, read), linear_values(formula, train, data[c(1, 7), ])
      )
    }
  }
  data$code[3] <- "1"
  expect_error(linear_values(y ~ ., data, read), "could be any of \"01\", \"1\"")
})

test_that("lubridate's spans are durations", {
  skip_if_not_installed("lubridate")
  data <- data.frame(day = as.Date("2024-01-01") + 0:99, y = cos(1:100))
  train_with <- function(...) fold_splits(folds_time(~day, ...), data)$train
  for (span in list(lubridate::weeks(2), lubridate::ddays(14), lubridate::hours(336))) {
    expect_identical(train_with(window = span, gap = span), train_with(window = 14, gap = 14))
  }
  expect_error(train_with(window = months(1)), "months or years")
  expect_error(train_with(initial = lubridate::days(9)), "`initial`")
  minutes <- transform(data, wait = as.difftime(1:100, units = "mins"))
  data$wait <- lubridate::minutes(1:100)
  expect_equal(linear_values(y ~ wait, data, minutes), linear_values(y ~ wait, minutes))
})

test_that("series are paired only if their times agree", {
  skip_if_not_installed("xts")
  data <- toy_table()
  z <- as.matrix(data[1:2])
  for (series in list(
    function(x, start) ts(x, 2000 + start / 12, frequency = 12),
    function(x, start) xts::xts(x, as.Date("2024-01-01") + start + 1:60)
  )) {
    x <- series(z, 0)
    late <- series(data$y, 1)
    expect_error(stackreg(x, late), "other times")
    expect_error(assess(x, late), "other times")
    expect_error(stackreg(late ~ x), "other times")
    expect_error(stackreg(x, data$y, weights = late^2), "other times")
    expect_error(stack_predictions(x, late), "other times")
    fit <- stack_predictions(x, series(data$y, 0))
    expect_equal(predict(fit, x), predict(stack_predictions(z, data$y), z))
  }
  expect_error(stackreg(y ~ stats::lag(a, -1), data), "moves no values")
  expect_error(stackreg(stats::lag(y) ~ a, data), "moves no values")
})

test_that("64-bit ids stay apart", {
  skip_if_not_installed("bit64")
  for (start in c("9007199254740992", "-9007199254740999")) {
    data <- data.frame(id = bit64::as.integer64(start) + rep(1:6, 10), half = rep(1:2, each = 30))
    expect_identical(fold_splits(folds_loo(~id), data)$group, rep(1:6, 10))
    expect_length(fold_splits(folds_loo(~ id + half), data)$test, 12)
    expect_identical(fold_splits(data$id, data)$test, unname(split(1:60, rep(1:6, 10))))
  }
})

test_that("limits come before the memory is taken, and the option moves them", {
  y <- factor(rep(1:200, 500))
  withr::local_options(stackreg.max_bytes = 1e8)
  before <- sum(gc(reset = TRUE)[, 2])
  for (run in c(stackreg, assess)) expect_error(run(cos(1:1e5), y, learn_tree(1:3)), "level-one")
  expect_lt(sum(gc()[, 6]) - before, 150)
  expect_error(check_tree_bytes(2e8, "forest", "trees"), "limit is 0.1 GB")
  withr::local_options(stackreg.max_bytes = 1e11)
  expect_no_error(check_tree_bytes(2e10, "forest", "trees"))
})
