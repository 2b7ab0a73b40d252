# A fit and its data for numbers, two classes and three.
for_each_kind <- function(check) {
  for (classes in c(0, 2, 3)) {
    data <- with_classes(toy_table(), classes)
    # iml confuses a class with a column of the same name.
    if (classes) levels(data$y) <- toupper(levels(data$y))
    check(seeded_stack(y ~ ., data, quick_learners()), data, classes)
  }
}

mean_at <- function(fit, data, ...) unname(colMeans(as.matrix(predict(fit, transform(data, ...)))))

test_that("kernelshap's values add up to the prediction, and shapviz draws them", {
  for (package in c("kernelshap", "shapviz")) skip_if_not_installed(package)
  for_each_kind(function(fit, data, classes) {
    explained <- kernelshap::kernelshap(fit, data[1:2, 1:3], bg_X = data, verbose = FALSE)
    shown <- shapviz::shapviz(explained)
    if (classes == 3) shown <- shown[["C"]]
    predicted <- as.matrix(predict(fit, data[1:2, ]))
    total <- rowSums(shapviz::get_shap_values(shown)) + shapviz::get_baseline(shown)
    expect_equal(total, predicted[, ncol(predicted)], ignore_attr = TRUE)
    expect_s3_class(shapviz::sv_waterfall(shown), "ggplot")
  })
})

test_that("DALEX knows the task, and agrees on the metrics", {
  skip_if_not_installed("DALEX")
  for_each_kind(function(fit, data, classes) {
    y <- if (classes == 2) data$y == "B" else data$y
    explainer <- DALEX::explain(fit, data[1:3], y, verbose = FALSE)
    tasks <- c("regression", NA, "classification", "multiclass")
    expect_identical(explainer$model_info$type, tasks[classes + 1])
    metric <- if (classes) "accuracy" else "rmse"
    measures <- DALEX::model_performance(explainer)$measures
    expect_equal(measures[[metric]], stack_metrics(fit, data)[[metric]])
    parts <- withr::with_seed(1, DALEX::model_parts(explainer, B = 1, type = "difference"))
    expect_gt(parts$dropout_loss[parts$variable == "a"][1], 0)
  })
})

test_that("iml and pdp find the mean prediction at a value", {
  for (package in c("iml", "pdp")) skip_if_not_installed(package)
  for_each_kind(function(fit, data, classes) {
    expected <- mean_at(fit, data, a = 1)
    predictor <- iml::Predictor$new(fit, data, y = "y")
    found <- iml::FeatureEffect$new(predictor, "a", method = "pdp", grid.points = c(0, 1))$results
    expect_equal(found$.value[found$a == 1], expected)
    expect_no_warning(found <- pdp::partial(
      fit, "a", data.frame(a = 1), train = data, prob = TRUE, which.class = max(classes, 1)
    ))
    expect_equal(found$yhat, expected[length(expected)])
  })
})

test_that("marginaleffects compares predictions", {
  skip_if_not_installed("marginaleffects")
  for_each_kind(function(fit, data, classes) {
    expect_no_warning(found <- marginaleffects::avg_comparisons(fit, data, list(a = c(0, 1))))
    expect_equal(found$estimate, mean_at(fit, data, a = 1) - mean_at(fit, data, a = 0))
    expect_setequal(marginaleffects::avg_slopes(fit, data)$term, c("a", "b", "g"))
    expect_equal(marginaleffects::predictions(fit, data)$estimate, as.vector(predict(fit, data)))
  })
})

test_that("vetiver pins a fit, and serves it from another process", {
  skip_on_cran()
  for (package in c("vetiver", "pins", "plumber", "callr", "httr", "httpuv")) {
    skip_if_not_installed(package)
  }
  data <- transform(
    toy_table(), a = round(a, 2), b = round(b, 2) + 1, country = c("NA", "ZA"),
    day = as.Date("2024-01-01") + 1:60, flag = c(TRUE, FALSE, FALSE)
  )
  data$y <- data$y + 3 * (data$country == "NA")
  fits <- list(
    numbers = seeded_stack(y ~ . - b + log(b), data, quick_learners()),
    classes = seeded_stack(y ~ ., with_classes(data, 3), quick_learners())
  )
  folder <- withr::local_tempdir()
  for (name in names(fits)) {
    model <- vetiver::vetiver_model(fits[[name]], name)
    suppressMessages(vetiver::vetiver_pin_write(pins::board_folder(folder), model))
  }
  expect_null(model$model$held)
  expect_identical(vapply(model$prototype, typeof, ""), c(
    a = "double", b = "double", g = "character", country = "character", day = "character",
    flag = "logical"
  ))
  port <- httpuv::randomPort(host = "127.0.0.1")
  server <- callr::r_bg(args = list(folder, port), function(folder, port) {
    pinned <- function(name) vetiver::vetiver_pin_read(pins::board_folder(folder), name)
    api <- vetiver::vetiver_api(plumber::pr(), pinned("numbers"), interval = "prediction")
    api <- vetiver::vetiver_pr_post(api, pinned("classes"), "/class", type = "class")
    plumber::pr_run(api, "127.0.0.1", port, docs = FALSE)
  })
  withr::defer(server$kill())
  withr::local_envvar(no_proxy = "127.0.0.1")
  url <- paste0("http://127.0.0.1:", port)
  deadline <- Sys.time() + 60
  while (inherits(try(httr::GET(paste0(url, "/ping")), silent = TRUE), "try-error")) {
    if (!server$is_alive() || Sys.time() > deadline) stop("No server: ", server$read_error())
    Sys.sleep(0.1)
  }
  ask <- function(path, rows) predict(vetiver::vetiver_endpoint(paste0(url, path)), rows)
  new <- transform(data[1:4, names(data) != "y"], a = replace(a, 2, NA))
  for (rows in list(new, new[2, ])) {
    expected <- predict(fits$numbers, rows, interval = "prediction")
    answer <- ask("/predict", rows)
    expect_named(answer, c(".pred_fit", ".pred_lwr", ".pred_upr"))
    expect_equal(as.matrix(answer), expected, tolerance = 1e-4, ignore_attr = TRUE)
    expect_identical(ask("/class", rows)$.pred, as.character(predict(fits$classes, rows, "class")))
  }
  expect_error(ask("/predict", new[-1]), "Failed to predict")
  expect_error(ask("/predict", transform(new, a = "much")), "Failed to predict")
})

test_that("free text is served as text", {
  skip_if_not_installed("vetiver")
  data <- transform(toy_table(), note = paste(month.name, state.name[1:30], 1:60))
  fit <- stackreg(y ~ a + note, data, learn_ridge(), 3)
  answer <- vetiver::handler_predict(vetiver::vetiver_model(fit, "notes"))(list(body = data[1:2, ]))
  expect_equal(answer$.pred, predict(fit, data[1:2, ]))
})
