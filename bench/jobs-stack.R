# The default stack, its predictions, assess() and outside learners.

boston <- function() {
  transform(stats::setNames(MASS::Boston, sub("medv", "y", names(MASS::Boston))), black = NULL)
}

job("assess(), Boston", reach = 10,
  data = boston,
  ours = function(data, threads) assess(y ~ ., data, outer = 3, threads = threads),
  peers = list(CV.SuperLearner = function(data) {
    SuperLearner::CV.SuperLearner(
      data$y, data[names(data) != "y"],
      SL.library = six_learners, cvControl = list(V = 3), env = asNamespace("SuperLearner")
    )
  }),
  error = function(result, data) {
    if (is.null(result$table)) mean((result$SL.predict - data$y)^2) else result$table$loss[1]
  }
)

# Both stacks are fitted once, and predict from their members with weight.
fitted_pair <- local({
  pair <- NULL
  function(rows) {
    function() {
      if (is.null(pair)) {
        train <- friedman(2000, 20)
        pair <<- list(ours = stackreg(y ~ ., train), theirs = super_learner(train))
      }
      new <- friedman(max(rows, 2), 20)[seq_len(rows), ]
      c(
        pair,
        list(
          new = new, x = as.matrix(new[1:20]),
          numeric = stats::setNames(new[1:20], paste0("V", 1:20))
        )
      )
    }
  }
})

predict_job <- function(name, rows, reach, set = "main", ...) {
  job(name, set = set, reach = reach,
    data = fitted_pair(rows),
    ours = function(data, threads) predict(data$ours, data$new, threads = threads, ...),
    xy = function(data, threads) predict(data$ours, data$x, threads = threads, ...),
    peers = list(
      SuperLearner = function(data) predict(data$theirs, data$numeric, onlySL = TRUE)$pred
    ),
    error = if (rows > 1) function(result, data) mean((as.matrix(result)[, 1] - data$new$y)^2)
  )
}
predict_job("predict(), 1 row", 1, 20)
predict_job("predict(), 100,000 rows", 1e5, 2)
predict_job("predict() with intervals, 1,000 rows", 1000, 2, "shapes", interval = "prediction")

for (shape in list(c(50, 5), c(1000, 10))) {
  local({
    rows <- shape[1]
    columns <- shape[2]
    job(sprintf("default stack, %s x %d", format(rows, big.mark = ","), columns), set = "shapes",
      data = function() list(train = friedman(rows, columns), test = friedman(2000, columns)),
      ours = function(data, threads) stackreg(y ~ ., data$train, threads = threads),
      xy = function(data, threads) stackreg(data$train[1:columns], data$train$y, threads = threads),
      peers = list(SuperLearner = function(data) super_learner(data$train)),
      error = function(result, data) {
        ours <- inherits(result, "stackreg")
        predicted <- if (ours) {
          predict(result, data$test)
        } else {
          predict(result, numeric_columns(data$test))$pred
        }
        mean((predicted - data$test$y)^2)
      }
    )
  })
}

job("default stack, 1,000,000 x 20", set = "large", reach = 1,
  data = function() list(train = friedman(1e6, 20), test = friedman(1e5, 20)),
  ours = function(data, threads) stackreg(
    y ~ ., data$train, folds = fold_ids(data$train), threads = threads
  ),
  peers = list(LightGBM = function(data) {
    x <- as.matrix(data$train[1:20])
    fold <- fold_ids(data$train)
    for (k in c(1:10, 0)) {
      model <- lightgbm::lgb.train(
        list(
          objective = "regression", max_depth = 6, num_leaves = 64, num_threads = 1, verbose = -1
        ),
        lightgbm::lgb.Dataset(x[fold != k, ], label = data$train$y[fold != k]), 200
      )
      if (k > 0) predict(model, x[fold == k, ], params = list(num_threads = 1))
    }
    model
  }),
  error = function(result, data) mean((predict(result, as.matrix(data$test[1:20])) - data$test$y)^2)
)

job("ridge through time, 50,000 x 20", set = "shapes",
  data = function() friedman(5e4, 20),
  ours = function(data, threads) stackreg(
    y ~ ., data, learn_ridge(), folds_time(), threads = threads
  ),
  xy = function(data, threads) stackreg(
    data[1:20], data$y, learn_ridge(), folds_time(), threads = threads
  ),
  peers = list(glmnet = function(data) {
    x <- as.matrix(data[1:20])
    ridge <- function(rows) glmnet::glmnet(x[rows, ], data$y[rows], alpha = 0, lambda = 2^(10:-19))
    z <- lapply(15000 + 3500 * 0:9, function(end) predict(ridge(1:end), x[end + 1:3500, ]))
    ridge(1:5e4)
    nnls::nnls(do.call(rbind, z), data$y[-(1:15000)])$deviance / 35000
  }),
  error = level_one_error
)
