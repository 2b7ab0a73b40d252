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
