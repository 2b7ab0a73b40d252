# Saves fits in the installed package's format, for every later release to open:
#   Rscript tools/save-fixture.R
# Run it once, when the format number rises.

library(stackreg)
file <- sprintf("tests/testthat/fixtures/format-%d.rds", asNamespace("stackreg")$fit_format)
if (file.exists(file)) stop(file, " exists; a released fixture is never replaced.")

set.seed(1)
data <- data.frame(
  a = replace(rnorm(40), 1:4, NA), b = runif(40), g = sample(c("p", "q", "r"), 40, TRUE),
  size = ordered(sample(3, 40, TRUE)), flag = runif(40) > 0.5, day = as.Date("2024-01-01") + 1:40
)
data$y <- 3 * data$b + (data$g == "q") + rnorm(40, sd = 0.3)
data$two <- data$y > 2
data$three <- cut(data$y, 3, c("low", "mid", "high"))
bend <- function(x) x^2

learners <- list(
  learn_mean(), learn_linear(), learn_ridge(c(0.1, 10)), learn_lasso(lambda = c(0.1, 0.01)),
  learn_subsets(1:2), learn_tree(c(2, 4)), learn_knn(c(1, 3)), learn_forest(trees = 3),
  learn_boost(rounds = 4, min_leaf = 3), learn_mars(degree = 2), learn_kernel(), learn_net(),
  with_screen(learn_linear(), 2), with_terms(learn_linear(), ~ poly(b, 2) * g + bend(a))
)
own <- learn_custom(function(x, y, weights) median(y), function(model, x) model + x$b)
few <- learners[1:3]

fits <- list(
  stackreg(y ~ . - two - three + offset(b), data, c(learners, list(own)), 3),
  stackreg(two ~ . - y - three, data, learners, 3, weights = rep(1:2, 20)),
  stackreg(three ~ . - y - two, data, learners, 3),
  stackreg(two ~ a + b, data, few, 3, combine_logistic()),
  stackreg(three ~ a + b, data, few, 3, combine_simplex()),
  stackreg(y ~ a + b, data, few, 3, combine_gated(~b)),
  stackreg(y ~ a + b, data, few, 3, combine_learner(learn_tree(2:3))),
  stackreg(data[1:3], data$y, few, folds_time(data$day, blocks = 3))
)

cases <- lapply(c(fits, list(slim(fits[[1]]))), function(fit) {
  whole <- !is.null(fit$held)
  list(
    fit = fit, weights = coef(fit), predictions = predict(fit, data),
    candidates = if (whole) predict(fit, data[1:5, ], type = "candidates"),
    level_one = if (whole) level_one(fit),
    interval = if (is.null(fit$response$levels)) predict(
      fit, data, interval = "prediction", level = 0.8
    )
  )
})
dir.create(dirname(file), showWarnings = FALSE)
saveRDS(list(data = data, cases = cases), file, compress = "xz")
