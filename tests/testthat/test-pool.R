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

test_that("a fit ends in a fork of a process that has run OpenMP's threads", {
  skip_if_not_installed("data.table")
  script <- withr::local_tempfile(fileext = ".R")
  writeLines(deparse(bquote({
    .libPaths(.(.libPaths()))
    data.table::setDTthreads(2)
    data.table::setorderv(data.table::data.table(x = runif(1e5)))
    child <- parallel::mcparallel({
      fit <- stackreg::stackreg(mpg ~ ., mtcars, list(stackreg::learn_forest(2000)), threads = 2)
      class(fit)[1L]
    })
    result <- parallel::mccollect(child, wait = FALSE, timeout = 30)
    if (is.null(result)) tools::pskill(child$pid, tools::SIGKILL)
    cat(result[[1L]])
  })), script)
  expect_identical(system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE), "stackreg")
})
