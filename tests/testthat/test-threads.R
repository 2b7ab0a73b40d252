unset_limits <- function(..., frame = parent.frame()) {
  unset <- c(
    OMP_NUM_THREADS = NA, OMP_THREAD_LIMIT = NA, `_R_CHECK_LIMIT_CORES_` = NA,
    `_R_CHECK_PACKAGE_NAME_` = NA
  )
  withr::local_envvar(replace(unset, names(c(...)), c(...)), .local_envir = frame)
}

test_that("the default is half of the cores, from two to sixteen", {
  unset_limits()
  cores <- c(1L, 2L, 3L, 8L, 13L, 128L)
  expect_identical(sapply(cores, default_threads), c(1L, 2L, 2L, 4L, 6L, 16L))
  withr::local_options(stackreg.threads = 5)
  expect_identical(check_threads(NULL), 5L)
  expect_identical(check_threads(3), 3L)
})

test_that("OpenMP's variables and R CMD check are respected, and nonsense is ignored", {
  under <- function(...) {
    unset_limits(...)
    c(default_threads(16L), thread_limit(16L))
  }
  expect_identical(under(OMP_NUM_THREADS = "1"), c(1L, 16L))
  expect_identical(under(OMP_NUM_THREADS = "12, 2"), c(12L, 16L))
  expect_identical(under(OMP_NUM_THREADS = "99"), c(16L, 16L))
  expect_identical(under(OMP_NUM_THREADS = "12", OMP_THREAD_LIMIT = "3"), c(3L, 3L))
  expect_identical(under(`_R_CHECK_LIMIT_CORES_` = "TRUE"), c(2L, 2L))
  expect_identical(under(`_R_CHECK_LIMIT_CORES_` = "false"), c(8L, 16L))
  for (nonsense in c("0", "-2", "many", "1e99")) {
    expect_identical(under(OMP_NUM_THREADS = nonsense, OMP_THREAD_LIMIT = nonsense), c(8L, 16L))
  }
  unset_limits(OMP_THREAD_LIMIT = "1")
  expect_identical(usable_threads(8L), 1L)
})

test_that("the tightest quota of a control group and its ancestors counts", {
  quota_of <- function(group, ...) {
    root <- withr::local_tempdir()
    files <- c(group, ...)
    names(files) <- file.path(root, c("proc/self/cgroup", paste0("sys/fs/cgroup/", names(c(...)))))
    for (file in names(files)) {
      dir.create(dirname(file), FALSE, recursive = TRUE)
      writeLines(files[[file]], file)
    }
    cpu_quota(root)
  }
  expect_identical(cpu_quota(withr::local_tempdir()), Inf)
  expect_identical(quota_of("0::/", cpu.max = "max 100000"), Inf)
  expect_identical(quota_of("0::/", cpu.max = "250000 100000"), 2.5)
  expect_identical(quota_of("0::/a/b", `a/cpu.max` = "300 100", `a/b/cpu.max` = "400 100"), 3)
  in_version_1 <- function(quota) {
    quota_of("4:cpu,cpuacct:/job", `cpu/cpu.cfs_quota_us` = quota, `cpu/cpu.cfs_period_us` = "100")
  }
  expect_identical(in_version_1("400"), 4)
  expect_identical(in_version_1("-1"), Inf)
})

test_that("a forked child gets one thread, and only the cores that it is bound to count", {
  skip_on_os("windows")
  in_child <- function(code) parallel::mccollect(parallel::mcparallel(code))[[1L]]
  expect_identical(in_child(usable_threads(2L)), 1L)
  skip_if(is.null(parallel::mcaffinity()))
  expect_identical(in_child({
    parallel::mcaffinity(parallel::mcaffinity()[1L])
    allowed_cores()
  }), 1L)
})
