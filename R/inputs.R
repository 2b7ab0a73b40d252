# An input is a blueprint with its encoded rows. Learners that ask for the same columns share one.

#' @param main The input of the stack's formula.
#' @return `list` of the distinct `inputs`, `main` first, and each learner's `index` among them.
#' @noRd
learner_inputs <- function(learners, problem, target, main, splits) {
  asked <- lapply(learners, `[[`, "terms")
  terms <- unique(c(list(NULL), asked))
  inputs <- c(list(main), lapply(terms[-1L], own_input, problem, splits$pool))
  plain <- index <- first_identical(c(terms, asked))[-seq_along(terms)]
  kinds <- Map(usable_kinds, lapply(learners, `[[`, "features"), inputs[plain])
  keys <- paste(plain, kinds)
  for (i in which(lengths(kinds) > 0L & !duplicated(keys))) {
    featured <- featured_input(inputs[[plain[i]]], kinds[[i]], problem, target, splits)
    inputs <- c(inputs, list(featured))
    index[keys == keys[i]] <- length(inputs)
  }
  list(inputs = inputs, index = index)
}

own_input <- function(terms, problem, pool) {
  spec <- parse_problem_terms(problem, terms[[2L]])
  learn_input(spec, problem$table, problem[["rows"]], formula_env(terms), pool)
}

#' Free text has no use but its words, so every learner gets those
#' @noRd
usable_kinds <- function(kinds, input) {
  if (length(input$blueprint$free_texts)) kinds <- c(kinds, "words")
  if (length(kinds)) intersect(feature_kinds[count_feature_sources(input) > 0L], kinds)
}
