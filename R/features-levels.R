# The mean response and the frequency of a category's levels, and of pairs of levels.

#' How many levels are too many for a learner to tell apart by itself
#' @noRd
many_levels <- function(rows) min(max(sqrt(rows), 10), 50)

most_paired <- 8L
most_level_columns <- 80L

level_features <- function(source, training) {
  encoded <- source$encoded
  is_large <- function(j) {
    sum(tabulate(encoded$x[training$rows, j]) > 0L) >= many_levels(length(training$rows))
  }
  large <- Filter(is_large, which(encoded$levels > 0L & !encoded$ordered))
  scores <- screen_scores(select_columns(encoded, large), training$working, training$rows)
  large <- large[order(-scores)]
  pairs <- lapply(index_pairs(min(length(large), most_paired)), function(pair) large[pair])
  sets <- utils::head(c(as.list(large), pairs), most_level_columns %/% (training$outputs + 1L))
  lapply(sets, function(from) {
    feature <- list(kind = "levels", from = from, sizes = encoded$levels[from])
    keys <- level_keys(encoded$x, feature)
    feature$keys <- setdiff(keys[training$rows], NA)
    name <- paste(source$blueprint$columns$name[from], collapse = ":")
    feature$columns <- effect_columns(name, training$outputs)
    if (length(from) == 1L) feature$replaces <- from
    tokens <- level_tokens(keys, feature$keys)
    c(feature, cross_fit_effects(tokens, length(feature$keys), training))
  })
}

#' @return `list` of the pairs among `1:count`, those of the first numbers first.
#' @noRd
index_pairs <- function(count) {
  before <- seq_len(count) - 1L
  Map(c, sequence(before), rep(seq_len(count), before))
}

level_keys <- function(x, feature) {
  multiply_values(lapply(feature$from, function(j) x[, j]), feature$sizes)
}

level_tokens <- function(keys, known) list(token = match(keys, known), start = 0:length(keys))
