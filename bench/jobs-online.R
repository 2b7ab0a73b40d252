# Online weights, beside the same rule as an R loop over steps that is vectorised over forecasters.

mlpol_loop <- function(data) {
  by_step <- t(data$z)
  y <- data$y
  path <- by_step
  regret <- squares <- numeric(nrow(by_step))
  largest <- 0
  for (step in seq_along(y)) {
    z <- by_step[, step]
    w <- if (max(regret) > 0) (regret > 0) * regret / (squares + largest) else rep(1, length(z))
    path[, step] <- w <- w / sum(w)
    combined <- sum(w * z)
    r <- (combined - y[step]) * (combined - z)
    regret <- regret + r
    squares <- squares + r^2
    largest <- max(largest, r^2)
  }
  t(path)
}

boa_loop <- function(data) {
  by_step <- t(data$z)
  y <- data$y
  path <- by_step
  regret <- squares <- numeric(nrow(by_step))
  rate <- regret + 1
  for (step in seq_along(y)) {
    z <- by_step[, step]
    score <- rate * regret
    w <- rate * exp(score - max(score))
    path[, step] <- w <- w / sum(w)
    combined <- sum(w * z)
    r <- (combined - y[step]) * (combined - z)
    squares <- squares + r^2
    rate <- 1 / sqrt(2.2 * squares)
    regret <- regret + r - rate * r^2
  }
  t(path)
}

online_job <- function(rule, loop) {
  job(paste0("online ", rule, ", 10,000 steps x 20"),
    goal = 20, data = function() forecasts(1e4, 20), peers = list(`plain R` = loop),
    ours = function(data, threads) coef(stack_predictions(data$z, data$y, combine_online(rule))),
    loss = function(path, data) mean((data$y - rowSums(path * data$z))^2)
  )
}

online_job("mlpol", mlpol_loop)
online_job("boa", boa_loop)
