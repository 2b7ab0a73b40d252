# An input is a blueprint with its encoded rows. Learners that ask for the same columns share one.

#' @param main The input of the stack's formula.
#' @return `list` of the distinct `inputs`, `main` first, and each learner's `index` among them.
#' @noRd
learner_inputs <- function(learners, problem, target, main, splits) {
  asked <- lapply(learners, `[[`, "terms")
  terms <- unique(c(list(NULL), asked))
  list(
    inputs = c(list(main), lapply(terms[-1L], own_input, problem, splits$pool)),
    index = vapply(asked, function(own) Position(function(x) identical(x, own), terms), 0L)
  )
}

own_input <- function(terms, problem, pool) {
  spec <- parse_problem_terms(problem, terms[[2L]])
  learn_input(spec, problem$table, problem[["rows"]], formula_env(terms), pool)
}
