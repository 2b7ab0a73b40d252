skip_on_cran()
skip_on_os("windows")

test_that("a BLAS with threads of its own neither complains nor changes the result", {
  printed <- run_fresh(before = "OPENBLAS_NUM_THREADS=2", quote({
    set.seed(1)
    x <- matrix(runif(6000), 600)
    z <- lapply(1:2, function(threads) {
      set.seed(2)
      learners <- list(learn_kernel(), learn_forest(20))
      level_one(stackreg(x, sin(rowSums(x)), learners, 3, threads = threads))
    })
    writeLines(format(identical(z[[1]], z[[2]])))
  }))
  expect_identical(printed, "TRUE")
})
