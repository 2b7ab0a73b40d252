# SuperLearner with six learners at their defaults, on one thread.

six_learners <- c("SL.mean", "SL.glm", "SL.glmnet", "SL.earth", "SL.ranger", "SL.xgboost")

super_learner <- function(train, test = NULL, library = six_learners, ...) {
  binary <- is.factor(train$y)
  SuperLearner::SuperLearner(
    if (binary) as.integer(train$y) - 1 else train$y, numeric_frame(train),
    if (!is.null(test)) numeric_frame(test, train), if (binary) binomial() else gaussian(),
    library,
    env = asNamespace("SuperLearner"), ...
  )
}

cv_super_learner <- function(data, library) {
  SuperLearner::CV.SuperLearner(
    data$y, predictors(data),
    SL.library = library, cvControl = list(V = 3), env = asNamespace("SuperLearner")
  )
}

numeric_frame <- function(data, train = data) as.data.frame(unname(imputed_columns(data, train)))
