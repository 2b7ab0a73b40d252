# What a plot drew, as the arguments of one graphics routine.
drawn <- function(code, routine) {
  withr::local_pdf(NULL)
  grDevices::dev.control("enable")
  margins <- graphics::par("mar", "mfrow")
  force(code)
  expect_identical(graphics::par("mar", "mfrow"), margins)
  calls <- lapply(grDevices::recordPlot()[[1]], function(entry) as.list(entry[[2]]))
  lapply(Filter(function(call) identical(call[[1]]$name, routine), calls), `[`, -1)
}
