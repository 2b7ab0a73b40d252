# Checks index arithmetic past 2^31 cells, in the predictors and in the level-one matrix. It needs
# 20 GB of memory, which is why it is not a test.
#
#   Rscript bench/large-index.R

library(stackreg)
options(stackreg.max_bytes = 20e9)
set.seed(1)
rows <- 2.2e6
signal <- rnorm(rows)
y <- 3 * signal + rnorm(rows)

x <- matrix(0, rows, 1000)
x[, 1000] <- signal
learners <- list(learn_linear(), with_screen(learn_tree(16), 1))
losses <- summary(stackreg(x, y, learners, rep_len(1:2, rows), threads = 1))$candidates$loss
stopifnot(length(x) > 2^31, abs(losses[1] - 1) < 0.01, losses[2] < 1.2)
rm(x)
invisible(gc())

fit <- stackreg(cbind(signal), y, learn_ridge(rows * (999:0) / 100), 2, combine_best())
stopifnot(coef(fit)[1000] == 1, abs(mean(residuals(fit)^2) - 1) < 0.01)
cat("Right past 2^31 cells.\n")
