library(testthat)
library(stackreg)

test_check("stackreg")
