# The default stack, assess(), and what is done with a fit.

# Each peer takes the training rows and returns a function that predicts. The loss is on new rows.
default_job <- function(shape, peers, effort = "standard", draw = shapes[[shape]], ...) {
  force(effort)
  job(paste0("default stack, ", shape, if (effort != "standard") paste(", effort", effort)),
    data = function() {
      train <- draw()
      test <- replicate(ceiling(2000 / nrow(train)), draw(), simplify = FALSE)
      list(train = train, test = utils::head(do.call(rbind, test), 1e5))
    },
    ours = function(data, threads) stackreg(y ~ ., data$train, threads = threads, effort = effort),
    xy = function(data, threads) {
      stackreg(predictors(data$train), data$train$y, threads = threads, effort = effort)
    },
    peers = lapply(peers, function(peer) function(data) peer(data$train)), ...,
    loss = function(result, data) {
      predicted <- if (is.function(result)) result(data$test) else predict(result, data$test)
      mean((predicted - targets(data$test$y))^2)
    }
  )
}

by_super_learner <- list(SuperLearner = function(train) {
  fit <- super_learner(train)
  function(test) predict(fit, numeric_frame(test, train), onlySL = TRUE)$pred
})

# One learner on the same folds, for shapes that SuperLearner cannot take. The goal is to beat it.
by_lightgbm <- list(`lightgbm alone` = function(train) {
  columns <- function(data) data.matrix(predictors(data))
  predictor <- NULL
  peer <- matrix_peer(columns = columns, response = identity, function(x, y, new) {
    model <- lightgbm_fit(x, y, 200, 6)
    predict_with <- function(x) predict(model, x, params = list(num_threads = 1))
    if (nrow(x) == nrow(train)) predictor <<- predict_with
    predict_with(new)
  })
  peer(train)
  function(test) predictor(columns(test))
})

invisible(lapply(names(shapes), function(shape) {
  if (grepl("1,000,000|ten classes", shape)) {
    default_job(shape, by_lightgbm, goal = 1)
  } else {
    default_job(shape, by_super_learner)
  }
}))

for (effort in c("quick", "best")) {
  default_job("50 x 5", by_super_learner, effort)
  default_job("1,000 x 10", by_super_learner, effort)
  default_job("10,000 x 10", by_super_learner, effort, function() friedman(1e4, 10))
}

# Each side keeps the stack of every outer fold. The loss is that of the rows held out.
cross_fit_job <- function(name, data, learners, library) {
  job(paste("cross_fit(),", name), data,
    ours = function(data, threads) cross_fit(y ~ ., data, learners, outer = 3, threads = threads),
    xy = function(data, threads) {
      cross_fit(predictors(data), data$y, learners, outer = 3, threads = threads)
    },
    peers = list(CV.SuperLearner = function(data) cv_super_learner(data, library)),
    loss = outer_loss
  )
}

outer_loss <- function(result, data) {
  if (is.null(result$table)) mean((result$SL.predict - data$y)^2) else result$table$loss[1]
}

cross_fit_job("200 x 8", function() friedman(200, 8), default_learners(), six_learners)
cross_fit_job(
  "mean and lasso, 20,000 x 12", function() friedman(2e4, 12), list(learn_mean(), learn_lasso()),
  c("SL.mean", "SL.glmnet")
)

job("assess(), Boston",
  goal = 10, data = boston,
  ours = function(data, threads) assess(y ~ ., data, outer = 3, threads = threads),
  xy = function(data, threads) assess(predictors(data), data$y, outer = 3, threads = threads),
  peers = list(CV.SuperLearner = function(data) cv_super_learner(data, six_learners)),
  loss = outer_loss
)

# Both stacks are fitted on 2,000 x 20, once for all the jobs that use them.
fitted_pair <- function(rows, classes = FALSE) {
  file <- file.path(tempdir(), paste0("pair-", classes))
  draw <- function(rows) if (classes) in_classes(friedman(rows, 20), 2) else friedman(rows, 20)
  function() {
    if (!file.exists(file)) {
      train <- draw(2000)
      pair <- list(train = train, ours = stackreg(y ~ ., train), theirs = super_learner(train))
      saveRDS(pair, file, compress = FALSE)
    }
    set.seed(2)
    new <- draw(max(rows, 2))[seq_len(rows), ]
    numeric <- stats::setNames(predictors(new), paste0("V", 1:20))
    c(readRDS(file), list(new = new, x = as.matrix(predictors(new)), numeric = numeric))
  }
}

# Like ours, from the members with weight alone.
their_predictions <- function(data, new = data$numeric) {
  predict(data$theirs, new, onlySL = TRUE)$pred
}

predict_job <- function(name, rows, goal = 2, classes = FALSE, ...) {
  job(name, fitted_pair(rows, classes),
    goal = goal, peers = list(SuperLearner = their_predictions),
    ours = function(data, threads) predict(data$ours, data$new, threads = threads, ...),
    xy = function(data, threads) predict(data$ours, data$x, threads = threads, ...),
    loss = function(result, data) {
      if (rows > 1) mean((as.matrix(result)[, 1] - targets(data$new$y))^2) else NA
    }
  )
}

predict_job("predict(), 1 row", 1, goal = 20)
predict_job("predict(), 100,000 rows", 1e5)
predict_job("predict(), two classes, 10,000 rows", 1e4, classes = TRUE)
predict_job("predict() with intervals, 1,000 rows", 1000, interval = "prediction")

job("permutation_importance(), 500 rows", fitted_pair(500),
  ours = function(data, threads) permutation_importance(data$ours, data$new, threads = threads),
  peers = list(SuperLearner = function(data) {
    shuffled <- lapply(rep(1:20, 5), function(j) {
      replace(data$numeric, j, sample(data$numeric[[j]]))
    })
    colMeans(matrix((their_predictions(data, do.call(rbind, shuffled)) - data$new$y)^2, 500))
  })
)

job("recombine(), 2,000 rows", fitted_pair(1),
  ours = function(data, threads) recombine(data$ours, combine_simplex()),
  peers = list(recombineSL = function(data) {
    SuperLearner::recombineSL(data$theirs, data$train$y, SuperLearner::method.CC_LS)
  })
)
