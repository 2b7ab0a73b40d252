# From the user's `learners` to labelled learners with plans.

#' @return A flat `list` of learners with distinct labels.
#' @noRd
as_library <- function(learners, shape, taken = character()) {
  learners <- flatten_learners(learners, "", shape)
  if (length(learners) == 0L) abort("argument", "`learners` is empty; give at least one learner.")
  labels <- c(taken, vapply(learners, `[[`, "", "label"))
  if (anyDuplicated(labels)) {
    labels <- utils::tail(make.unique(labels), length(learners))
    for (i in seq_along(learners)) learners[[i]]$label <- labels[i]
  }
  learners
}

flatten_learners <- function(x, label, shape) {
  if (inherits(x, "stackreg_default")) {
    x <- lapply(with_default_baselines(default_library(shape), shape), function(learner) {
      if (!is.null(x$terms)) learner$terms <- x$terms
      if (!is.null(x$screen)) learner$screen <- x$screen
      if (!is.null(x$features)) learner$features <- x$features
      learner
    })
  }
  if (is_learner(x)) {
    if (nzchar(label)) x$label <- label
    return(list(x))
  }
  if (!is.list(x) || is.object(x)) {
    abort(
      "argument",
      "`learners` must be a learner, such as learn_tree(), or a list of them; it holds ",
      if (is.function(x)) "a function that was not called" else describe_value(x), "."
    )
  }
  names <- if (is.null(names(x))) character(length(x)) else names(x)
  names[is.na(names) | !nzchar(names)] <- label
  flat <- list()
  for (i in seq_along(x)) flat <- c(flat, flatten_learners(x[[i]], names[i], shape))
  flat
}

#' What a plan may know of the data; see `plan_learner()`
#'
#' @param input `list` of a `blueprint` and its `encoded` rows.
#' @param screen `numeric(1)` from `with_screen()`, or `NULL`.
#' @noRd
data_shape <- function(input, problem, target, splits, screen = NULL) {
  encoded <- input$encoded
  widths <- encoded$levels
  widths[widths == 0L] <- 1L
  if (!is.null(screen)) {
    widths <- utils::head(sort(widths, decreasing = TRUE), screened_count(screen, length(widths)))
  }
  own <- learner_response(target$response)
  monotone <- monotone_directions(problem$monotone, problem$constrained, input$blueprint)
  list(
    rows = length(splits$pool), columns = length(widths), width = sum(widths),
    family = own$family,
    outputs = count_outputs(own), sparse = isS4(encoded$x), effort = c(problem$effort, efforts)[1L],
    monotone = monotone, baseline = default_baseline(input, target, splits, monotone)
  )
}

#' A member's candidates as users see them: "tree_9" and "tree, 9 leaves"
#' @noRd
name_candidates <- function(label, plan, count) {
  kept <- seq_len(count)
  list(
    name = if (is.null(plan$ids)) label else paste0(label, "_", plan$ids[kept]),
    words = if (is.null(plan$words)) rep(label, count) else paste0(label, ", ", plan$words[kept])
  )
}
