# Saves objects in the installed package's format, for every later release to open:
#   Rscript tools/save-fixture.R
# Run it on the commit that releases a format. It uses only what format 1 had, so that it also runs
# on that release.

library(stackreg)
format <- asNamespace("stackreg")$fit_format
file <- sprintf("tests/testthat/fixtures/format-%d-%s.rds", format, packageVersion("stackreg"))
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
  learn_boost(rounds = 4, min_leaf = 3), learn_mars(degree = 2), learn_kernel(), learn_net(4),
  with_screen(learn_linear(), 2), with_terms(learn_linear(), ~ poly(b, 2) * g + bend(a))
)
own <- learn_custom(function(x, y, weights) median(y), function(model, x) model + x$b)
few <- learners[1:3]
numbers <- stackreg(y ~ a + b, data, few, 3)
classes <- stackreg(two ~ a + b, data, few, 3)
combiners <- list(
  combine_simplex(), combine_ols(), combine_best(), combine_mean(top = 2),
  combine_fixed(c(linear = 1)), combine_gated(~b), combine_learner(learn_tree(2:3))
)

fits <- c(
  list(
    stackreg(y ~ . - two - three + offset(b), data, c(learners, list(own)), 3, combine_mean()),
    stackreg(two ~ . - y - three, data, learners, 3, combine_mean(), weights = rep(1:2, 20)),
    stackreg(three ~ . - y - two, data, learners, 3, combine_mean()),
    stackreg(three ~ a + b, data, few, 3),
    stackreg(three ~ a + b, data, few, 3, combine_simplex()),
    stackreg(as.numeric(two) ~ a + b, data, few, 3),
    stackreg(data[1:3], data$y, few, folds_time(data$day, blocks = 3)),
    numbers, classes, recombine(classes, combine_logistic())
  ),
  lapply(combiners, function(combiner) recombine(numbers, combiner, data)),
  lapply(combiners[6:7], function(combiner) recombine(classes, combiner, data))
)

cases <- lapply(c(fits, lapply(fits, slim)), function(fit) {
  whole <- !is.null(fit$held)
  list(
    fit = fit, weights = coef(fit), predictions = predict(fit, data),
    candidates = if (whole) predict(fit, data[1:5, ], type = "candidates"),
    level_one = if (whole) level_one(fit), fitted = if (whole) fitted(fit),
    interval = if (is.null(fit$response$levels)) {
      predict(fit, data, interval = "prediction", level = 0.6)
    }
  )
})

# Other objects, each with the arguments of a call to predict() and its result.
z <- cbind(low = 3 * data$b, high = 3 * data$b + 1)
others <- list(
  list(as_tree(stackreg(y ~ a + b, data, learn_tree(1:4), 3)), data),
  list(as_tree(stackreg(three ~ a + b, data, learn_tree(1:4), 3)), data),
  list(as_linear(numbers), data),
  list(assess(y ~ a + b, data, few, 3, outer = 2)),
  list(stack_predictions(z, data$y), z),
  list(stack_predictions(z / 4, data$two), z / 4),
  list(SL.stackreg(data$b, data[c("a", "y")], family = binomial(), learners = few)$fit, data)
)
others <- lapply(others, function(call) list(call = call, predictions = do.call(predict, call)))

dir.create(dirname(file), showWarnings = FALSE)
saveRDS(list(data = data, cases = cases, others = others), file, compress = "xz")
