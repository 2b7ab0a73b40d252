#' @rdname as_tree
#' @exportS3Method partykit::as.party
as.party.stackreg_tree <- function(obj, ...) { # nolint: object_name_linter.
  check_dots_empty(...)
  obj <- migrate(obj)
  nodes <- obj$nodes
  columns <- unique(nodes$column[!nodes$leaf])
  rules <- `names<-`(obj$rules[match(columns, nodes$column)], columns)
  data <- lapply(rules, function(rule) {
    if (is.null(rule$left)) double() else factor(NULL, names(rule$left), ordered = rule$ordered)
  })
  flat <- lapply(seq_len(nrow(nodes)), function(at) {
    node <- list(id = at, info = party_info(obj, at))
    if (nodes$leaf[at]) {
      return(node)
    }
    split <- party_split(obj$rules[[at]], match(nodes$column[at], columns))
    c(node, list(split = split, kids = which(nodes$parent == at)))
  })
  sum <- Reduce(function(a, b) call("+", a, b), lapply(columns, as.name))
  formula <- call("~", as.name(obj$response$name), if (length(columns)) sum else 1)
  party <- partykit::party(
    partykit::as.partynode(flat), list2DF(data),
    terms = stats::terms(stats::as.formula(formula, baseenv())),
    info = list(
      coders = lapply(rules, function(rule) if (isTRUE(nzchar(rule$kind))) rule["kind"]),
      blueprint = obj$router$blueprints[[obj$router$members[[1L]]$input]]
    )
  )
  class(party) <- c("stackreg_party", "simpleparty", class(party))
  party
}

#' partykit drops incomplete rows unless each column has exactly the class that it expects
#' @noRd
#' @export
predict.stackreg_party <- function(object, newdata, ...) {
  if (missing(newdata)) abort("argument", "`newdata` is needed: a tree keeps no training rows.")
  newdata <- with_term_columns(as.data.frame(newdata), names(object$data), object$info$blueprint)
  for (name in names(object$data)) {
    expected <- object$data[[name]]
    newdata[[name]] <- if (is.factor(expected)) {
      factor(newdata[[name]], levels(expected), ordered = is.ordered(expected))
    } else {
      apply_coder(object$info$coders[[name]], newdata[[name]], name)
    }
  }
  NextMethod()
}

#' Add the columns that terms such as `log(wt)` make, which partykit would look for by name
#' @noRd
with_term_columns <- function(data, names, blueprint) {
  absent <- setdiff(names, names(data))
  x <- if (length(absent)) encode_rows(blueprint, data)$x
  for (j in match(absent, blueprint$columns$name)) {
    levels <- blueprint$columns$levels[[j]]
    data[[blueprint$columns$name[j]]] <- if (is.null(levels)) x[, j] else levels[x[, j]]
  }
  data
}

#' partykit sends a missing value down a branch drawn with `prob`, so these make that certain
#' @noRd
party_split <- function(rule, column) {
  prob <- as.double(c(rule$missing_left, !rule$missing_left))
  if (parts_off_missing(rule)) {
    partykit::partysplit(column, .Machine$double.xmax, index = 1L + as.integer(prob), prob = prob)
  } else if (is.null(rule$left)) {
    partykit::partysplit(column, rule$cut, right = FALSE, prob = prob)
  } else {
    partykit::partysplit(column, index = 2L - unname(rule$left), prob = prob)
  }
}

party_info <- function(tree, at) {
  value <- as.matrix(tree$nodes$value)[at, ]
  classes <- tree$response$levels
  info <- list(prediction = value, n = c(n = tree$nodes$rows[at]))
  if (!is.null(classes)) {
    info$distribution <- `names<-`(if (length(value) == 1L) c(1 - value, value) else value, classes)
    info$prediction <- factor(classes[which.max(info$distribution)], classes)
  }
  info
}
