# Test deviance of the default stack on claims, beside glm() and LightGBM with the same objective:
#   Rscript bench/claims.R [PATTERN]
# Each loss is the mean over three random halves. LightGBM stops early on a fifth of its rows.

insurance <- function(name) get(utils::data(list = name, package = "insuranceData"))

simulated_policies <- function(rows = 20000) {
  x <- data.frame(
    age = stats::runif(rows, 18, 85), power = stats::rlnorm(rows, 4.5, 0.3),
    region = factor(sample(12, rows, TRUE)), noise = stats::rnorm(rows),
    exposure = stats::runif(rows, 0.05, 1)
  )
  risk <- exp(-1.6 + 1.2 * exp(-(x$age - 18) / 8) * (x$power > 95) + sin(as.integer(x$region)) / 3)
  x$claims <- stats::rpois(rows, x$exposure * risk)
  x$cost <- stats::rgamma(rows, 2 * x$claims, scale = 8 * x$power)
  x
}

# Each has the predictors, `y`, and `exposure`.
claim_tables <- function() {
  set.seed(1)
  car <- insurance("dataCar")
  cycle <- subset(insurance("dataOhlsson"), duration > 0)
  singapore <- insurance("SingaporeAuto")
  auto <- insurance("AutoClaims")
  made <- simulated_policies()
  table <- function(family, x, y, exposure = 1, rows = TRUE) {
    list(family = family, data = cbind(x, y = y, exposure = exposure)[rows, ])
  }
  of_car <- c("veh_value", "veh_body", "veh_age", "gender", "area", "agecat")
  of_singapore <- c("Female", "VehicleType", "PC", "NCD", "AgeCat", "VAgeCat")
  list(
    car_counts = table("poisson", car[of_car], car$numclaims, car$exposure),
    car_amounts = table("gamma", car[of_car], car$claimcst0, rows = car$claimcst0 > 0),
    car_costs = table("tweedie", car[of_car], car$claimcst0, car$exposure),
    cycle_counts = table("poisson", cycle[1:6], cycle$antskad, cycle$duration),
    cycle_costs = table("tweedie", cycle[1:6], cycle$skadkost, cycle$duration),
    singapore_counts = table(
      "poisson", singapore[of_singapore], singapore$Clm_Count, singapore$Exp_weights
    ),
    auto_amounts = table("gamma", auto[1:4], auto$PAID),
    simulated_counts = table("poisson", made[1:4], made$claims, made$exposure),
    simulated_amounts = table("gamma", made[1:4], made$cost, made$claims, made$claims > 0),
    simulated_costs = table("tweedie", made[1:4], made$cost, made$exposure)
  )
}

claim_formula <- y ~ . - exposure + offset(log(exposure))

glm_family <- function(name) {
  switch(name,
    poisson = stats::poisson(), gamma = stats::Gamma("log"), tweedie = statmod::tweedie(1.5, 0)
  )
}

claim_models <- list(
  stackreg = function(train, test, family) {
    stats::predict(stackreg::stackreg(claim_formula, train, family = family, threads = 1), test)
  },
  glm = function(train, test, family) {
    design <- function(data) stats::model.matrix(~ . - y - exposure, data)
    start <- c(log(sum(train$y) / sum(train$exposure)), numeric(ncol(design(train)) - 1))
    slopes <- stats::glm.fit(
      design(train), train$y, start = start, offset = log(train$exposure),
      family = glm_family(family), control = list(maxit = 100)
    )$coefficients
    test$exposure * exp(drop(design(test) %*% replace(slopes, is.na(slopes), 0)))
  },
  lightgbm = function(train, test, family) {
    columns <- setdiff(names(train), c("y", "exposure"))
    rate <- sum(train$y) / sum(train$exposure)
    as_set <- function(data) {
      lightgbm::lgb.Dataset(
        data.matrix(data[columns]), label = data$y, init_score = log(rate * data$exposure),
        categorical_feature = Filter(function(name) is.factor(data[[name]]), columns)
      )
    }
    stops <- seq_len(nrow(train)) %% 5 == 0
    model <- lightgbm::lgb.train(
      list(objective = family, learning_rate = 0.05, num_threads = 1), as_set(train[!stops, ]),
      1000, list(stop = as_set(train[stops, ])), early_stopping_rounds = 30, verbose = -1
    )
    rate * test$exposure * stats::predict(model, data.matrix(test[columns]))
  }
)

tables <- claim_tables()
for (name in grep(c(commandArgs(TRUE), "")[1], names(tables), value = TRUE)) {
  data <- tables[[name]]$data
  family <- tables[[name]]$family
  deviance <- rowMeans(vapply(1:3, function(seed) {
    set.seed(seed)
    rows <- sample(nrow(data), nrow(data) %/% 2)
    vapply(claim_models, function(model) {
      means <- suppressWarnings(model(data[rows, ], data[-rows, ], family))
      mean(glm_family(family)$dev.resids(data$y[-rows], means, 1))
    }, 0)
  }, numeric(3)))
  cat(sprintf(
    "| %s | %d | %.5g | %.5g | %.5g | %.4f |\n", name, nrow(data), deviance[1], deviance[2],
    deviance[3], deviance[1] / min(deviance[-1])
  ))
}
