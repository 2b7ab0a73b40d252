# Each message is shown with its class.
show_condition <- function(code) {
  condition <- tryCatch(code, condition = identity)
  stopifnot(inherits(condition, c("stackreg_error", "stackreg_warning")))
  writeLines(c(class(condition)[1], strwrap(conditionMessage(condition), 90, 2, 2)))
}

expect_messages <- function(...) {
  env <- parent.frame()
  calls <- as.list(substitute(list(...)))[-1]
  expect_snapshot_output(for (call in calls) {
    writeLines(paste(">", deparse1(call)))
    show_condition(eval(call, env))
  })
}

data <- data.frame(a = c(1:11, 30), g = c("p", "q", "r"), y = c(2, 5, 1, 7))
fit <- stackreg(y ~ ., data, learn_linear())
mean_of <- function(data, ...) stackreg(y ~ ., data, learn_mean(), ...)

test_that("bad arguments are named", {
  expect_messages(
    stackreg(data), stackreg(y ~ ., 3), stackreg(y ~ ., data, learn_tree),
    stackreg(y ~ ., data, list()),
    stackreg(data[1:2], 1:3), mean_of(data, fold_count = 3), mean_of(data, folds = 1),
    mean_of(data, folds = "ten"),
    mean_of(data, combiner = "nnls"), mean_of(data, threads = 0), mean_of(data, weights = -a),
    mean_of(data, weights = 1:3), mean_of(data, subset = 99), mean_of(data, na.action = 1),
    learn_tree(leaves = 0), learn_ridge(lambda = NA), learn_forest(splits = "worst"),
    learn_knn(1.5),
    learn_custom(mean), with_screen(learn_mean(), 0), with_terms(learn_mean(), y ~ a),
    folds_cv(group = "g"),
    folds_holdout(1), solve_nnls(diag(2), c(1, NA)), predict(fit, data, type = "class"),
    predict(fit, data, interval = "prediction", level = 95), predict(fit, new_data = data),
    level_one(slim(fit)),
    level_one(data)
  )
})

test_that("data problems name the column and the remedy", {
  expect_messages(
    mean_of(data[1:2, ]), mean_of(transform(data, a = 1 / (a - 3))),
    mean_of(transform(data, a = a * 1e120)),
    mean_of(transform(data, a = paste0(a, ",5"))),
    mean_of(transform(data, a = paste0(a, "/01/2024"))),
    mean_of(transform(data, a = I(as.list(a)))), mean_of(transform(data, a = letters[1:12])),
    mean_of(transform(data, g = c("p", "P"))), mean_of(data[1:2]),
    mean_of(data.frame("a;y" = "1;2")),
    predict(fit, data["g"]), predict(fit, transform(data, a = "1")),
    predict(fit, transform(data, g = "z")),
    add_learners(fit, learn_mean(), data[12:1, ]), stackreg(~a, data), stackreg(y ~ rank(a), data),
    stackreg(y ~ log(y), data), stackreg(y ~ (1 | g), data), stackreg(g ~ offset(a), data)
  )
})

test_that("impossible folds say why", {
  expect_messages(
    mean_of(data, folds_cv(4, group = ~g)), mean_of(data, rep(1, 12)), mean_of(data, c(NA, 2:12)),
    folds_manual(1:3, 3:4), mean_of(data, folds_manual(1:3, 40)),
    mean_of(data, folds_time(~ replace(a, 2, NA))),
    mean_of(data, folds_time(~g)), mean_of(data, folds_time(~a, ~ a - 1)),
    mean_of(data, folds_time(~a, ~ a + 20)),
    mean_of(data, folds_time(~a, blocks = 20)),
    mean_of(data, folds_time(~a, cutoff = as.Date("2024-01-01"))),
    assess(y ~ ., data, learn_mean(), folds_time(~a), outer = folds_loo())
  )
})

test_that("failures, limits and damage are explained", {
  broken <- learn_custom(function(x, y, weights) stop("singular fit"), function(model, x) 0)
  expect_messages(
    stackreg(y ~ ., data, list(mine = broken, learn_mean())), stackreg(y ~ ., data, broken),
    withr::with_options(list(stackreg.max_bytes = 50), mean_of(data)),
    stackreg(1:300, factor(paste0("c", 1:300))), predict(replace(fit, "format", 99L), data),
    predict(replace(fit, "members", 1), data), check_installed("absent.package", "This"),
    lost_worker("Gone.")
  )
})

test_that("reports and explanations say what they need", {
  classes <- stackreg(y > 3 ~ a, data, learn_linear())
  expect_messages(
    stack_metrics(data), stack_metrics(fit, data["a"]), choose_threshold(fit, 2),
    choose_threshold(classes, c(yes = 2, no = 1)), choose_threshold(classes, 0),
    partial_effect(fit, columns = "a"), partial_effect(fit, data, "b"), plot(fit, "roc")
  )
})

test_that("messages quote at most a few short values of the user's text", {
  notes <- paste(1:40, strrep("a private remark ", 30))
  wordy <- data.frame(a = 1:120, g = notes, y = sin(1:120))
  leaky <- learn_custom(function(x, y, weights) stop(toString(notes)), function(model, x) 0)
  calls <- alist(
    predict(fit, wordy), predict(fit, transform(wordy, a = g)), stackreg(y ~ a, wordy, leaky),
    mean_of(transform(wordy, g = c(notes, toupper(notes), notes))),
    mean_of(transform(wordy, y = notes[1])), mean_of(transform(wordy, y = g), family = "poisson"),
    mean_of(wordy, weights = g), mean_of(wordy, folds = notes[1]),
    mean_of(wordy, family = notes[1:5]), partial_effect(fit, data, notes[1:3]),
    stack_metrics(stackreg(g ~ a, data, learn_mean()), wordy),
    predict(fit, stats::setNames(data, notes[1:3]))
  )
  for (call in calls) {
    condition <- tryCatch(eval(call), error = identity, warning = identity)
    expect_s3_class(condition, c("stackreg_error", "stackreg_warning"))
    expect_lt(nchar(conditionMessage(condition)), 500, label = deparse1(call))
  }
})
