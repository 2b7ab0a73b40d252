# The glue that a user would write round a peer: numeric columns, the folds, a refit and NNLS.

predictors <- function(data) data[names(data) != "y"]

# Only the shape with levels has gaps. The check must cost the peers nothing on small data.
is_plain <- function(data) !"level" %in% names(data)

dense_columns <- function(data) {
  if (is_plain(data)) as.matrix(predictors(data)) else imputed_columns(data)
}

# Medians for missing numbers, and indicators for levels, learned from `train`.
imputed_columns <- function(data, train = data) {
  x <- predictors(train)
  do.call(cbind, lapply(names(x), function(name) {
    if (is.numeric(x[[name]])) {
      return(replace(data[[name]], is.na(data[[name]]), median(x[[name]], na.rm = TRUE)))
    }
    levels <- levels(factor(x[[name]]))[-1]
    1 * outer(match(data[[name]], levels, 0), seq_along(levels), "==")
  }))
}

# For peers that take sparse matrices: means, indicators of missing values, and sparse levels.
sparse_columns <- function(data) {
  x <- predictors(data)
  if (is_plain(x)) {
    return(as.matrix(x))
  }
  for (name in names(x)[vapply(x, anyNA, NA)]) {
    missing <- is.na(x[[name]])
    x[[paste0(name, "_missing")]] <- as.double(missing)
    x[[name]][missing] <- mean(x[[name]], na.rm = TRUE)
  }
  Matrix::sparse.model.matrix(~., x)[, -1]
}

# A number as it is, two classes as one indicator, and more as a column for each.
targets <- function(y) {
  if (!is.factor(y)) y else if (nlevels(y) == 2) as.integer(y) - 1 else diag(nlevels(y))[y, ]
}

ten_folds <- function(rows) rep_len(1:10, rows)

# The squared error of NNLS on level-one predictions `z`, with a row for each target.
blend_loss <- function(z, observed) {
  nnls::nnls(matrix(z, length(observed)), c(observed))$deviance / length(observed)
}

# `fit_predict(train, test)` takes row numbers. It returns a column of predictions for each
# candidate, the classes one below the other. With `every`, there is one fit, which holds out every
# such row; otherwise there are ten folds and a refit.
peer_stack <- function(y, fit_predict, every = NULL) {
  fold <- if (is.null(every)) ten_folds(length(y)) else 1 * (seq_along(y) %% every == 0)
  tests <- lapply(seq_len(max(fold)), function(k) which(fold == k))
  blocks <- lapply(tests, function(test) fit_predict(seq_along(y)[-test], test))
  if (is.null(every)) fit_predict(seq_along(y), 1:2)
  if (is.factor(y)) {
    observed <- lapply(tests, function(test) targets(y[test]))
    blend_loss(do.call(rbind, Map(matrix, blocks, lengths(observed))), unlist(observed))
  } else {
    blend_loss(do.call(rbind, lapply(blocks, as.matrix)), y[unlist(tests)])
  }
}

# A peer from `model(x, y, new)`, where `y` is the response or, by default, its `targets()`.
matrix_peer <- function(model, columns = dense_columns, response = targets) {
  force(model)
  function(data, every = NULL) {
    x <- columns(data)
    y <- response(data$y)
    peer_stack(data$y, every = every, function(train, test) {
      own <- if (is.matrix(y)) y[train, ] else y[train]
      model(x[train, , drop = FALSE], own, x[test, , drop = FALSE])
    })
  }
}

# Centres and scales `x`, and `new` in the same way. A constant column becomes zero.
standardised <- function(x, new) {
  centre <- colMeans(x)
  x <- x - rep(centre, each = nrow(x))
  unit <- sqrt(colSums(x^2) / (nrow(x) - 1))
  unit[unit == 0] <- Inf
  list(x = x / rep(unit, each = nrow(x)), new = t((t(new) - centre) / unit))
}

# The loss of a job whose peers return theirs: the stack's level-one squared error, which for
# classes is the Brier score. Like theirs, it has the weights that were fitted to those rows.
stack_loss <- function(result, data) {
  if (is.numeric(result)) {
    return(result)
  }
  mean((asNamespace("stackreg")$blend_values(result$blend, result$held) - result$held$y)^2)
}
