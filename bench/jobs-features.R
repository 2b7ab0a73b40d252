# Each kind of feature with the lasso, beside what a user would make for cv.glmnet in plain R.

# `add(data)` adds the columns that the kind suits, and their effect. `columns(data)` makes the
# peer's matrix, once for all folds.
feature_kinds <- list(
  calendar = list(
    add = function(data) {
      data$when <- as.POSIXct("2020-01-01", "UTC") + runif(nrow(data), 0, 1e8)
      parts <- as.POSIXlt(data$when)
      data$y <- data$y + 4 * (parts$wday > 4) + 3 * sin(parts$hour * pi / 12)
      data
    },
    columns = function(data) {
      parts <- lapply(unclass(as.POSIXlt(data$when))[c("hour", "wday", "mday", "mon")], factor)
      Matrix::sparse.model.matrix(~., cbind(predictors(data), parts))
    }
  ),
  words = list(
    add = function(data) {
      words <- matrix(sample(2000, 12 * nrow(data), TRUE, 1 / 1:2000), nrow(data))
      spelled <- do.call(paste0, expand.grid(letters, letters, letters))
      data$text <- do.call(paste, as.data.frame(array(spelled[words], dim(words))))
      data$y <- data$y + rowSums(sin(words^2))
      data
    },
    columns = function(data) {
      words <- strsplit(tolower(data$text), "[^[:alnum:]]+")
      all <- unlist(words)
      rows <- rep(seq_along(words), lengths(words))
      counts <- Matrix::sparseMatrix(rows, match(all, unique(all)), x = 1)
      cbind(as.matrix(data[paste0("x", 1:8)]), counts)
    }
  ),
  levels = list(
    add = function(data) {
      codes <- matrix(sample(nrow(data) / 20, 2 * nrow(data), TRUE), ncol = 2)
      data[c("shop", "item")] <- lapply(as.data.frame(codes), factor)
      data$y <- data$y + 3 * rowSums(sin(codes^2))
      data
    },
    columns = function(data) Matrix::sparse.model.matrix(~., predictors(data))
  ),
  numbers = list(
    add = function(data) replace(data, "y", data$y + 5 * data$x4 / (data$x5 + 0.2)),
    columns = function(data) {
      x <- as.matrix(predictors(data))
      pairs <- utils::combn(ncol(x), 2)
      cbind(x, x[, pairs[1, ]] / x[, pairs[2, ]])
    }
  )
)

feature_job <- function(kind, rows) {
  force(rows)
  own <- feature_kinds[[kind]]
  learner_job(
    sprintf("features, %s, %s rows", kind, format(rows, big.mark = ",")),
    function() own$add(friedman(rows, 8)), with_features(learn_lasso(), kind),
    list(cv.glmnet = function(data) glmnet_stack(own$columns(data), data$y, 1))
  )
}

for (kind in names(feature_kinds)) for (rows in c(500, 30000)) feature_job(kind, rows)
