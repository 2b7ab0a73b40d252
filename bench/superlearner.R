# SuperLearner with six learners at their defaults, on one thread. It needs complete numeric
# columns.

six_learners <- c("SL.mean", "SL.glm", "SL.glmnet", "SL.earth", "SL.ranger", "SL.xgboost")

# Medians for missing numbers, and indicators for levels, learned from `train`.
numeric_columns <- function(data, train = data) {
  columns <- lapply(setdiff(names(train), "y"), function(name) {
    seen <- train[[name]]
    if (is.numeric(seen)) {
      return(replace(data[[name]], is.na(data[[name]]), median(seen, na.rm = TRUE)))
    }
    vapply(
      levels(factor(seen))[-1], function(level) as.double(data[[name]] %in% level),
      numeric(nrow(data))
    )
  })
  as.data.frame(unname(do.call(cbind, columns)))
}

super_learner <- function(train, test = NULL, library = six_learners) {
  binary <- is.factor(train$y)
  SuperLearner::SuperLearner(
    if (binary) as.integer(train$y) - 1 else train$y, numeric_columns(train),
    if (!is.null(test)) numeric_columns(test, train), if (binary) binomial() else gaussian(),
    library,
    env = asNamespace("SuperLearner")
  )
}
