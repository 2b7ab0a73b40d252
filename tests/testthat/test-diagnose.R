random_stack <- function() {
  rows <- sample(5:40, 1L)
  y <- rnorm(rows, sample(c(0, 3), 1L))
  shared <- rnorm(rows, sample(c(0, 1), 1L))
  z <- y + outer(shared, runif(4L, 0.3, 3)) + rnorm(4L * rows, sd = runif(1L))
  as_held(cbind(z, z[, 1L]), y, if (runif(1L) < 0.5) rexp(rows))
}

test_that("a mixture can help exactly when the simplex leaves the best candidate", {
  set.seed(1)
  verdicts <- replicate(300L, {
    held <- random_stack()
    blend <- fit_combiner(combine_simplex(), held)
    loss <- sum(row_shares(held) * (held$y - held$z %*% blend$weights)^2)
    c(diagnose_stack(held, blend)$can_improve, loss < min(candidate_losses(held)) * (1 - 1e-12))
  })
  expect_identical(verdicts[1L, ], verdicts[2L, ])
  expect_setequal(verdicts[1L, ], c(TRUE, FALSE))
})

test_that("the helpful candidates are those with a low uncentred correlation", {
  set.seed(2)
  problem <- forecast_problem(50, 8)
  held <- as_held(problem$z + rep(0:7 / 3, each = 50), problem$y)
  theory <- diagnose_stack(held, fit_combiner(combine_nnls(), held))
  products <- crossprod(problem$y - held$z)
  best <- which.min(diag(products))
  helpful <- match(theory$helpful$name, held$names)
  expect_setequal(helpful, which(products[, best] < products[best, best]))
  expect_equal(theory$helpful$correlation, cov2cor(products)[helpful, best])
  expect_output(print(theory), "A mixture beats.*weights sum to")
})

test_that("the sum of the weights lies within its bounds", {
  set.seed(3)
  bounds <- replicate(200L, {
    held <- random_stack()
    unlist(diagnose_stack(held, fit_combiner(combine_nnls(), held))[c("lower", "sum", "upper")])
  })
  bounds <- bounds[, bounds["sum", ] > 0]
  expect_true(all(bounds["lower", ] <= bounds["sum", ] & bounds["sum", ] <= bounds["upper", ]))
  expect_setequal(is.finite(bounds["upper", ]), c(TRUE, FALSE))
  # |y| = 5, |y - v| = 3 and |y - v / 2| = sqrt(13).
  held <- as_held(cbind(c(0, 2)), 3:4)
  theory <- diagnose_stack(held, fit_combiner(combine_nnls(), held))
  expect_equal(c(theory$lower, theory$upper), c(2 / (5 + sqrt(13)), 8 / (5 - sqrt(13))))
})

test_that("there is no theory for classes, and no bounds for zero weights", {
  held <- class_problem(20, 2)
  expect_null(diagnose_stack(held, fit_combiner(combine_logloss(), held)))
  held <- as_held(cbind(-(1:3)), 1:3)
  expect_output(print(diagnose_stack(held, fit_combiner(combine_nnls(), held))), "sum to 0.000\\.")
})
