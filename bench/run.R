# Times the installed package beside its peers, and prints the jobs from the worst ratio up.
#
#   OPENBLAS_NUM_THREADS=1 Rscript bench/run.R [PATTERN] [--no-peers] [--csv=FILE]
#
# PATTERN is a regular expression for the jobs' names.

here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "harness.R"))
for (file in list.files(here, "^jobs-", full.names = TRUE)) source(file)
load_peers()

results <- NULL
for (name in grep(command_line()$pattern, ls(jobs), value = TRUE)) {
  result <- run_job(jobs[[name]], command_line()$with_peers)
  message(sprintf("%s: %s, %.1fx", name, duration(result$seconds), result$ratio))
  results <- rbind(results, result)
  save_results(results)
}
cat(R.version.string, "with", basename(extSoftVersion()[["BLAS"]]), "\n\n")
print_jobs(results)
