# Fits that must rise with x4 and x5: ten folds and the refit.

monotone_job <- function(name, rows, learner, peers) {
  force(rows)
  rising <- c(x4 = 1, x5 = 1)
  job(sprintf("monotone %s, %s x 8", name, format(rows, big.mark = ",")),
    data = function() friedman(rows, 8), peers = peers, loss = stack_loss,
    ours = function(data, threads) {
      stackreg(y ~ ., data, learner, ten_folds(rows), threads = threads, monotone = rising)
    },
    xy = function(data, threads) {
      x <- predictors(data)
      stackreg(x, data$y, learner, ten_folds(rows), threads = threads, monotone = rising)
    }
  )
}

for (rows in c(500, 30000)) {
  local({
    rises <- 1:8 %in% 4:5
    trees <- list(lightgbm = lightgbm_peer(50, 4, monotone_constraints = as.integer(rises)))
    monotone_job("boosting, 50 rounds", rows, full_boost(50, 4), trees)
    # earth takes no constraint, so it does less.
    monotone_job("MARS, 21 terms", rows, learn_mars(2, c(6, 11, 21)), list(earth = earth_peer(21)))
    monotone_job("lasso", rows, learn_lasso(), list(cv.glmnet = function(data) {
      glmnet_stack(dense_columns(data), data$y, 1, lower.limits = ifelse(rises, 0, -Inf))
    }))
  })
}
