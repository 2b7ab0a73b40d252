#' Run Breiman's linear simulation
#'
#' For each design of [breiman_design()] and each repetition, draws 60 rows and stacks 80 candidates
#' without intercept or standardising: the subsets of sizes 1 to 40 by backward deletion, and ridge
#' regressions with the penalties \eqn{0.1 k^2} for \eqn{k} from 1 to 40. These conventions are
#' inferred from the paper's figures. Each sample is used under every number of folds, and nine ways
#' to combine the candidates are scored by [model_error()]:
#'
#' | Method | Candidates | Combiner |
#' |---|---|---|
#' | `best subset`, `best ridge`, `best of best` | subsets; ridges; all | [combine_best()] |
#' | `stacked subsets`, `stacked ridge`, `stacked both` | subsets; ridges; all | [combine_nnls()] |
#' | `mean of 5`, `mean of 10` | subsets | `combine_mean(top = 5)`, `combine_mean(top = 10)` |
#' | `mean within` | subsets | `combine_mean(within = c(0.2, 0.4))` |
#'
#' The work goes to the workers of a future plan if one is set, and otherwise to forked processes
#' (not on Windows). After [set.seed()] the results are the same however it is run.
#'
#' @param repetitions `integer(1)`, samples for each design.
#' @param r,h `numeric`, as for [breiman_design()]; every pair is a design.
#' @param folds `integer`, numbers of folds from 2 to 60, which is leave-one-out.
#' @param threads `integer(1)`, the number of processes to fork; `options(stackreg.threads)` by
#'   default.
#' @return A data frame with a row for each `r`, `h`, `repetition`, `folds` and `method`, giving the
#'   model `error` and the number of `members`, the candidates with weight.
#' @inherit breiman_design references
#' @seealso `vignette("subsets-ridge")` sets the results beside the paper's.
#' @examples
#' results <- breiman_simulation(repetitions = 5, r = 0.7, h = 3, threads = 1)
#' xtabs(error / 5 ~ method + folds, results)
#' @export
breiman_simulation <- function(repetitions = 250L, r = c(-0.7, 0, 0.7), h = 1:5,
                               folds = c(10L, 60L), threads = NULL) {
  repetitions <- check_count(repetitions)
  folds <- unique(check_counts(folds, 2, 60))
  grid <- expand.grid(h = unique(check_counts(h, 1, 10)), r = unique(check_numbers(r, -1, 1)))
  design <- rep(seq_len(nrow(grid)), each = repetitions)
  study <- list(
    designs = Map(breiman_design, grid$r, grid$h), folds = folds, methods = simulation_methods(),
    learners = list(
      learn_subsets(1:40, "backward", intercept = FALSE),
      learn_ridge(0.1 * (1:40)^2, intercept = FALSE, standardize = FALSE)
    )
  )
  threads <- usable_threads(check_threads(threads))
  scores <- map_tasks(design, simulate_once, study, threads = threads, fork = TRUE)
  scores <- matrix(unlist(scores, use.names = FALSE), 2L)
  methods <- names(study$methods)
  each <- length(methods) * length(folds)
  data.frame(
    r = rep(grid$r[design], each = each), h = rep(grid$h[design], each = each),
    repetition = rep(seq_len(repetitions), each = each), folds = rep(folds, each = length(methods)),
    method = factor(methods, methods), error = scores[1L, ], members = as.integer(scores[2L, ])
  )
}

simulation_methods <- function() {
  method <- function(combiner, candidates) list(combiner = combiner, candidates = candidates)
  list(
    "best subset" = method(combine_best(), 1:40),
    "best ridge" = method(combine_best(), 41:80),
    "best of best" = method(combine_best(), 1:80),
    "stacked subsets" = method(combine_nnls(), 1:40),
    "stacked ridge" = method(combine_nnls(), 41:80),
    "stacked both" = method(combine_nnls(), 1:80),
    "mean of 5" = method(combine_mean(top = 5), 1:40),
    "mean of 10" = method(combine_mean(top = 10), 1:40),
    "mean within" = method(combine_mean(within = c(0.2, 0.4)), 1:40)
  )
}

#' One sample's model errors and numbers of members, by method and then by folds
#'
#' It does what [recombine()] and [as_linear()] would, without remaking the fit for each method.
#' @noRd
simulate_once <- function(which, study) {
  design <- study$designs[[which]]
  sample <- draw_sample(design)
  lapply(study$folds, function(folds) {
    fit <- stackreg(sample$x, sample$y, learners = study$learners, folds = folds, threads = 1L)
    weights <- vapply(study$methods, function(method) {
      blend <- fit_combiner(method$combiner, held_candidates(fit$held, method$candidates), NULL)
      replace(numeric(80L), method$candidates, blend$weights)
    }, numeric(80L))
    slopes <- lapply(fit$members, function(member) only_fit(member)$model$slopes)
    slopes <- matrix(unlist(slopes), 40L)
    rbind(model_error(slopes %*% weights, design), colSums(weights != 0))
  })
}
