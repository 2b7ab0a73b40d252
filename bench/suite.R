# The default stack beside SuperLearner on public data sets: test loss and time on one thread.
#
#   OPENBLAS_NUM_THREADS=1 Rscript bench/suite.R [PATTERN] [--no-peers] [--csv=FILE]
#
# The data come from the packages named below, whose help pages credit their authors. Each set is
# cut to 2,400 rows and split into three outer folds. The sets named `fresh_` played no part in
# choosing the default library; once one does, it must lose that name.

library(stackreg)
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "harness.R"))

from_package <- function(package, name, response, transform = identity, drop = NULL) {
  function() {
    data <- as.data.frame(get(utils::data(list = name, package = package, envir = environment())))
    data$y <- transform(data[[response]])
    data[!is.na(data$y), union(setdiff(names(data), c(response, drop)), "y")]
  }
}

suite <- list(
  boston = from_package("mlbench", "BostonHousing", "medv", drop = "b"),
  ozone = from_package("earth", "ozone1", "O3", drop = "doy"),
  concrete = from_package("modeldata", "concrete", "compressive_strength"),
  ames = from_package("modeldata", "ames", "Sale_Price", log),
  meats = from_package("modeldata", "meats", "fat", drop = c("water", "protein")),
  sacramento = from_package("modeldata", "Sacramento", "price", log),
  wages = from_package("AER", "CPS1988", "wage", log),
  diamonds = function() {
    transform(as.data.frame(ggplot2::diamonds), y_mm = y, y = log(price), price = NULL)
  },
  car_prices = from_package("modeldata", "car_prices", "Price"),
  servo = from_package("mlbench", "Servo", "Class", as.double),
  pima = from_package("mlbench", "PimaIndiansDiabetes2", "diabetes"),
  credit = from_package("modeldata", "credit_data", "Status"),
  spam = from_package("kernlab", "spam", "type"),
  sonar = from_package("mlbench", "Sonar", "Class"),
  churn = from_package("modeldata", "mlc_churn", "churn"),
  fresh_biomass = from_package("modeldata", "biomass", "HHV", drop = c("sample", "dataset")),
  fresh_yield = from_package("modeldata", "chem_proc_yield", "yield"),
  fresh_deliveries = from_package("modeldata", "deliveries", "time_to_delivery"),
  fresh_penguins = from_package("modeldata", "penguins", "body_mass_g"),
  fresh_mileage = from_package("ggplot2", "mpg", "hwy", as.double, c("cty", "model")),
  fresh_crime = from_package("MASS", "UScrime", "y", as.double),
  fresh_liver = from_package("survival", "pbc", "bili", log, "id"),
  fresh_alzheimer = from_package("modeldata", "ad_data", "Class"),
  fresh_telecom = from_package("modeldata", "wa_churn", "churn"),
  fresh_remote = from_package("modeldata", "stackoverflow", "Remote"),
  fresh_ionosphere = from_package("mlbench", "Ionosphere", "Class", drop = "V2"),
  fresh_votes = from_package("mlbench", "HouseVotes84", "Class")
)

test_loss <- function(y, predicted) {
  if (!is.factor(y)) {
    return(mean((y - predicted)^2))
  }
  -mean(log(pmin(pmax(ifelse(as.integer(y) == 2, predicted, 1 - predicted), 1e-3), 1 - 1e-3)))
}

score <- function(data, fit_predict) {
  fold <- rep_len(1:3, nrow(data))
  predicted <- numeric(nrow(data))
  seconds <- system.time(for (k in 1:3) {
    set.seed(k)
    predicted[fold == k] <- suppressWarnings(fit_predict(data[fold != k, ], data[fold == k, ]))
  })[["elapsed"]]
  c(test_loss(data$y, predicted), seconds)
}

load_peers()
results <- NULL
for (name in grep(command_line()$pattern, names(suite), value = TRUE)) {
  set.seed(1)
  data <- suite[[name]]()
  data <- data[sample(nrow(data), min(nrow(data), 2400)), ]
  ours <- score(
    data, function(train, test) predict(stackreg(y ~ ., train, threads = 1), test, threads = 1)
  )
  theirs <- if (command_line()$with_peers) {
    score(data, function(train, test) super_learner(train, test)$SL.predict)
  } else {
    c(NA, NA)
  }
  results <- rbind(results, data.frame(
    data = name, loss = ours[1], their_loss = theirs[1], ratio = ours[1] / theirs[1],
    seconds = ours[2], their_seconds = theirs[2]
  ))
  message(sprintf("%s: %.3f of the loss, %.1fx", name, ours[1] / theirs[1], theirs[2] / ours[2]))
  save_results(results)
}
print(results, digits = 3, row.names = FALSE)
cat(sprintf(
  "Loss: geometric mean %.3f of SuperLearner's, median %.3f, worst %.3f.\n",
  exp(mean(log(results$ratio))), median(results$ratio), max(results$ratio)
))
cat(sprintf(
  "Time: %.0f s against %.0f s, %.1fx.\n", sum(results$seconds), sum(results$their_seconds),
  sum(results$their_seconds) / sum(results$seconds)
))
