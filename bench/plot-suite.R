# Draws the README's figure from the results of bench/suite.R:
#
#   Rscript bench/plot-suite.R suite.csv man/figures/suite.png

files <- commandArgs(trailingOnly = TRUE)
results <- read.csv(files[1])
colours <- c(stackreg = "#D55E00", SuperLearner = "grey35")

png(files[2], width = 1400, height = 900, res = 170)
par(mar = c(4, 4.2, 1, 1), las = 1)
plot(
  c(results$seconds, results$their_seconds), c(results$ratio, rep(1, nrow(results))),
  log = "x", ylim = c(0, 1), type = "n", xaxt = "n",
  xlim = c(min(results$seconds) / 2, max(results$their_seconds)),
  xlab = "Seconds for three fits, on one thread", ylab = "Test loss over SuperLearner's"
)
axis(1, 10^(-1:2), c("0.1", "1", "10", "100"))
segments(results$seconds, results$ratio, results$their_seconds, 1, col = "grey85")
points(results$their_seconds, rep(1, nrow(results)), pch = 19, col = colours[2])
points(results$seconds, results$ratio, pch = 19, col = colours[1])
# Names near the line of ones would overprint each other.
with(results[results$ratio < 0.96, ], text(seconds, ratio, data, pos = 2, cex = 0.7))
legend("bottomright", names(colours), col = colours, pch = 19, bty = "n")
invisible(dev.off())
