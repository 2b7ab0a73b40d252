#' Print and summarise a stack
#'
#' `print()` shows the members that have weight, and the level-one loss of the stack beside that of
#' the best single candidate. The stack's figure is optimistic, since its weights were fitted to
#' those same predictions; [assess()] gives an honest one. `summary()` adds each learner's best
#' candidate and, for regression, whether any mixture can beat the best candidate and the bounds on
#' the sum of the weights.
#'
#' @param x,object A `stackreg` fit.
#' @param digits `integer(1)`, significant digits.
#' @param ... Unused.
#' @return `print()` returns its argument invisibly. `summary()` returns a `list` with the data
#'   frames `candidates` (name, description, learner, weight and level-one loss) and `learners`, the
#'   `stack_loss`, and `theory`.
#' @examples
#' fit <- stackreg(mpg ~ ., mtcars, learners = list(learn_tree(1:4), learn_ridge()))
#' fit
#' summary(fit)
#' @export
print.stackreg <- function(x, digits = 4L, ...) {
  fit <- check_fit(x)
  scores <- stack_scores(fit)
  writeLines(c(
    describe_fit(fit), "", describe_weights(fit$blend$weights, fit$candidates$words, 10L), "",
    describe_losses(fit, scores, digits)
  ))
  invisible(x)
}

#' Level-one losses; a slimmed fit has them stored
#' @noRd
stack_scores <- function(fit) {
  if (is.null(fit$held)) {
    return(fit$scores)
  }
  list(candidates = candidate_losses(fit$held), stack = fit$blend$loss)
}

describe_fit <- function(fit) {
  cases <- fit$cases
  classes <- length(fit$response$levels)
  dropped <- cases$dropped
  strwrap(exdent = 2L, c(
    paste0(
      "Stacked ", if (classes) "classification" else "regression", " of ", fit$response$name,
      if (classes) paste0(" (", counted(classes, "class", "classes"), ")"), ": ",
      counted(cases$used, "row"), ", ", counted(length(fit$blueprints[[1L]]$inputs), "predictor")
    ),
    paste0(
      "Family: ", format(fit$response$family),
      if (isTRUE(fit$response$never_negative)) ", never negative"
    ),
    if (dropped) paste(counted(dropped, "row"), "dropped for missing values"),
    if (cases$count > cases$used) paste(
      counted(cases$count - cases$used, "row"), "with weight zero"
    ),
    if (length(cases$reserved)) paste("Kept out of `.`:", quoted(cases$reserved)),
    paste("Folds:", fit$folds$words),
    paste("Weights:", fit$blend$words)
  ))
}

describe_weights <- function(weights, words, most) {
  ranked <- order(-abs(weights))[seq_len(sum(weights != 0))]
  if (length(ranked) == 0L) {
    return(paste0("All ", length(weights), " weights are zero: no candidate beat predicting 0."))
  }
  shown <- utils::head(ranked, most)
  rest <- setdiff(ranked, shown)
  figures <- formatC(c(weights[shown], if (length(rest)) sum(weights[rest])), 3L, format = "f")
  c(
    paste0(length(ranked), " of ", counted(length(weights), "candidate"), " with weight:"),
    paste0(
      "  ", format(figures, justify = "right"), "  ",
      c(words[shown], if (length(rest)) counted(length(rest), "other"))
    )
  )
}

describe_losses <- function(fit, scores, digits) {
  best <- which.min(scores$candidates)
  single <- c("best single candidate:", fit$candidates$words[best])
  if (nchar(single[2L]) < 40L) single <- paste(single, collapse = " ")
  figures <- format(c(scores$stack, scores$candidates[best]), digits = digits)
  c(
    paste0("Level-one ", traits(fit$response$family)$loss_name, ":"),
    paste0("  ", figures[1L], "  stack (optimistic: see assess() for an honest figure)"),
    paste0(
      c(paste0("  ", figures[2L], "  "), strrep(" ", nchar(figures[2L]) + 6L))[seq_along(single)],
      single
    )
  )
}

member_labels <- function(fit) vapply(fit$members, `[[`, "", "label")

#' @return `integer`, each member's candidate with the least loss.
#' @noRd
best_of_members <- function(fit, losses) {
  vapply(fit$members, function(member) member$candidates[which.min(losses[member$candidates])], 0L)
}

candidate_table <- function(fit, scores) {
  list2DF(list(
    name = fit$candidates$name, description = fit$candidates$words,
    learner = member_labels(fit)[fit$candidates$member], weight = as.vector(fit$blend$weights),
    loss = scores$candidates
  ))
}

#' @rdname print.stackreg
#' @export
summary.stackreg <- function(object, ...) {
  object <- check_fit(object)
  scores <- stack_scores(object)
  member <- object$candidates$member
  candidates <- candidate_table(object, scores)
  best <- candidates[best_of_members(object, scores$candidates), ]
  learners <- data.frame(
    learner = best$learner, candidates = tabulate(member),
    weight = as.vector(rowsum(candidates$weight, member)),
    loss = best$loss, best = best$name
  )
  structure(class = "summary.stackreg", list(
    heading = describe_fit(object), candidates = candidates, learners = learners,
    stack_loss = scores$stack, losses = describe_losses(object, scores, 4L),
    theory = if (!is.null(object$held)) diagnose_stack(object$held, object$blend)
  ))
}

#' @rdname print.stackreg
#' @export
print.summary.stackreg <- function(x, digits = 4L, ...) {
  writeLines(c(x$heading, "", "Learners, with the level-one loss of their best candidate:"))
  learners <- x$learners
  learners$weight <- round(learners$weight, 3L)
  print(learners, digits = digits, row.names = FALSE, right = FALSE)
  writeLines(c(
    "", describe_weights(x$candidates$weight, x$candidates$description, 30L), "", x$losses,
    if (!is.null(x$theory)) c("", format(x$theory))
  ))
  invisible(x)
}
