# Errors of the default stack's forecasts, beside those of lm() on a trend and the seasons, and of
# repeating the last cycle. For simulated series the error is from the true mean.
#   Rscript bench/forecasts.R [names joined by commas]

library(stackreg)

monthly <- function(y, ahead = 24) {
  first <- as.Date(sprintf("%d-%02d-01", start(y)[1], (start(y)[2] - 1) * 12 / frequency(y) + 1))
  time <- seq(first, by = paste(12 / frequency(y), "months"), length.out = length(y))
  list(data = data.frame(time, y = c(y)), period = frequency(y), ahead = ahead)
}

numbered <- function(y, time = seq_along(y), ahead = 24) {
  list(data = data.frame(time = c(time), y = c(y)), period = frequency(y), ahead = ahead)
}

simulated <- function(data, mean, y, period, ahead) {
  list(data = cbind(data, y = y), mean = mean, period = period, ahead = ahead)
}

days <- function(count) as.Date("2021-01-04") + seq_len(count) - 1

series <- list(
  air = function() monthly(AirPassengers),
  co2 = function() monthly(co2),
  gas = function() monthly(UKgas, 8),
  earnings = function() monthly(JohnsonJohnson, 8),
  temperature = function() monthly(nottem),
  accidents = function() monthly(USAccDeaths, 12),
  lungs = function() monthly(ldeaths, 12),
  air_by_index = function() numbered(AirPassengers),
  gas_by_year = function() numbered(UKgas, time(UKgas), 8),
  nile = function() numbered(Nile, time(Nile), 15),
  residents = function() numbered(austres, time(austres), 8),
  dax = function() numbered(c(EuStockMarkets[1:1200, 1]), ahead = 20),
  hourly = function() {
    time <- as.POSIXct("2023-02-10", "America/New_York") + 3600 * 0:1499
    local <- as.POSIXlt(time)
    mean <- 50 + 0.01 * 0:1499 + 10 * (local$hour %in% 8:17) * (local$wday %in% 1:5) +
      5 * sinpi(local$hour / 12)
    simulated(data.frame(time), mean, rnorm(1500, mean, 2), 168, 168)
  },
  panel = function() {
    data <- expand.grid(shop = 1:8, time = days(260))
    age <- as.numeric(data$time - data$time[1])
    mean <- 20 * data$shop * (1 + (data$shop - 3) * age / 1000) * ifelse(age %% 7 > 4, 1.3, 1)
    simulated(data, mean, mean * exp(rnorm(2080, sd = 0.08)), 56, 8 * 42)
  },
  gaps = function() {
    kept <- sort(sample(setdiff(1:1200, 500:620), 700))
    mean <- 30 + 0.05 * kept + 8 * sinpi(kept / 182.6) + 5 * (kept %% 7 == 0)
    simulated(data.frame(time = days(1200)[kept]), mean, rnorm(700, mean, 3), 1, 80)
  },
  counts = function() {
    mean <- exp(0.002 * 1:700 + 0.6 * (1:700 %% 7 < 2))
    simulated(data.frame(time = days(700)), mean, rpois(700, mean), 7, 90)
  },
  classes = function() {
    mean <- plogis(-3 + 0.004 * 1:1200 + 1.5 * (1:1200 %% 7 < 2))
    simulated(data.frame(time = days(1200)), mean, rbinom(1200, 1, mean), 7, 300)
  },
  flat = function() {
    x <- rnorm(500)
    simulated(data.frame(time = days(500), x), 10 + x^2, rnorm(500, 10 + x^2), 1, 100)
  },
  bend = function() {
    mean <- 100 + 0.3 * pmin(1:600, 350) - 0.2 * pmax(1:600 - 350, 0)
    simulated(data.frame(time = days(600)), mean, rnorm(600, mean, 4), 1, 50)
  },
  driver = function() {
    x <- cumsum(rnorm(500, 0.5, 2))
    simulated(data.frame(time = days(500), x), 3 * x, rnorm(500, 3 * x, 2), 1, 120)
  },
  wave = function() {
    mean <- 0.02 * 1:500 + 4 * sin(1:500 / 5)
    simulated(data.frame(time = 1:500), mean, rnorm(500, mean), 1, 80)
  }
)

run_series <- function(make) {
  set.seed(1)
  case <- make()
  data <- case$data
  past <- seq_len(nrow(data) - case$ahead)
  truth <- (if (is.null(case$mean)) data$y else case$mean)[-past]
  took <- system.time(fit <- stackreg(y ~ ., data[past, ], folds = folds_time(~time), threads = 1))
  seasonal <- data
  if (case$period > 1) seasonal$slot <- factor(seq_len(nrow(data)) %% case$period)
  forecasts <- cbind(
    stack = predict(fit, data[-past, ]),
    lm = suppressWarnings(predict(lm(y ~ ., seasonal[past, ]), seasonal[-past, ])),
    last_cycle = rep_len(tail(data$y[past], case$period), case$ahead)
  )
  structure(c(sqrt(colMeans((forecasts - truth)^2)), seconds = sum(took[1:2])), fit = fit)
}

if (sys.nframe() == 0L) {
  chosen <- if (length(commandArgs(TRUE))) strsplit(commandArgs(TRUE), ",")[[1]] else names(series)
  results <- t(sapply(series[chosen], run_series))
  print(as.data.frame(signif(results, 3)))
  ratios <- results[, "stack"] / pmin(results[, "lm"], results[, "last_cycle"])
  cat("Error over the better of the two, in geometric mean:", exp(mean(log(ratios))), "\n")
}
