# Times the installed package beside its peers, and prints the jobs from the worst ratio up.
#
#   OPENBLAS_NUM_THREADS=1 Rscript bench/run.R [PATTERN] [--one-thread] [--no-peers] [--csv=FILE]
#
# PATTERN is a regular expression for "<set> <job name>"; the sets are "main", "shapes" and "large".

library(stackreg)
options(width = 200)
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "harness.R"))
source(file.path(here, "superlearner.R"))
load_peers()
for (file in list.files(here, "^jobs-.*[.]R$", full.names = TRUE)) source(file)

flags <- command_line()$flags
results <- NULL
for (chosen in mget(ls(jobs), jobs)) {
  if (!grepl(command_line()$pattern, paste(chosen$set, chosen$name))) next
  result <- run_job(chosen, !"--one-thread" %in% flags, !"--no-peers" %in% flags)
  result$set <- chosen$set
  message(sprintf("%s: %.3g s, %.1fx", result$job, result$ours, result$ratio))
  results <- rbind(results, result)
  save_results(results)
}
cat(R.version.string, "with", basename(extSoftVersion()[["BLAS"]]), "\n")
print(results[order(results$ratio), ], digits = 3, row.names = FALSE)
