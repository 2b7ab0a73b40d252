# Text that is probably not what its owner thinks it is.

number_pattern <- paste0(
  "^[-+(<>=~'\\p{Sc}\\x{2212}\\h]*(?:USD|EUR|GBP|CHF|R\\$|kr)?\\h*-?",
  "(?:[0-9][0-9,.'\\h]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?",
  "\\h*(?:%|\\p{Sc}|USD|EUR|GBP|CHF|kr|kg|g|km|cm|mm|m|lbs?|\\x{b0}[CF]?)?[-)]?$"
)

date_pattern <- local({
  month <- "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
  day <- "[0-9]{1,2}(?:st|nd|rd|th|[.])?"
  clock <- "[0-9]{1,2}:[0-9]{2}"
  dates <- c(
    "[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}", "[0-9]{4}[-/][01][0-9]", "[01]?[0-9][-/][0-9]{4}",
    paste0(day, "[-/ ]?", month, "[-/, ]*[0-9]{2,4}"), paste0(day, "[-/ ]", month),
    paste0(month, "[-/ ]?(?:", day, ",? )?[0-9]{2,4}")
  )
  paste0(
    "(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:(?:", paste(dates, collapse = "|"),
    ")(?:[T, :_]+(?:", clock, "|[0-9]{4}).*|T[0-9]{2}Z?)?|", clock, "(?::[0-9.]+)? ?(?:[ap]m)?|",
    "(?:19|20)[0-9]{2}[01][0-9][0-3][0-9][-T _][0-2][0-9]:?[0-5][0-9][-+:.0-9Z]*|",
    month, " +", day, " ", clock, ".*)$"
  )
})

evenly_spaced <- function(x, most) {
  if (length(x) > most) x[round(seq(1, length(x), length.out = most))] else x
}

comparable_text <- function(text) {
  trimws(iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte"), whitespace = "[\\h\\v]")
}

#' Refuse numbers and dates that were read as text
#'
#' @param levels `character`, the distinct values.
#' @param declared `logical(1)`. A factor is the user's word that this is a category, so only one
#'   with many such levels draws a warning: `stringsAsFactors` makes factors unasked.
#' @noRd
check_text <- function(levels, name, declared) {
  if (declared && length(levels) <= 20L) {
    return(invisible())
  }
  levels <- evenly_spaced(levels, 2000L)
  # The mark makes the match run in UTF-8 whatever the locale.
  text <- c(comparable_text(levels), "\u20ac")
  is_date <- utils::head(grepl(date_pattern, text, perl = TRUE), -1L)
  is_number <- utils::head(grepl(number_pattern, text, perl = TRUE), -1L) & !is_date
  unreadable <- is.na(suppressWarnings(as.numeric(utils::head(text, -1L))))
  if (mean(is_date) > 0.5) {
    iso <- is_iso(levels)
    culprit <- if (mean(iso) > 0.5) c(levels[!iso], levels) else levels[is_date]
    remedy <- "as.Date(), or as.POSIXct() if it has times of day, giving the format"
    complain_of_text(name, "dates", culprit[1L], remedy, declared)
  } else if (mean(is_number) > 0.5 && (!declared || any(unreadable))) {
    culprit <- c(levels[unreadable], levels)[1L]
    remedy <- "as.numeric(), or read the file with the right `dec` and `na.strings`"
    complain_of_text(name, "numbers", culprit, remedy, declared)
  }
}

complain_of_text <- function(name, meaning, example, remedy, declared) {
  if (declared) {
    warn(
      "data", "The factor ", quoted(name), " seems to hold ", meaning, ", with levels such as ",
      quoted(example, "\""), ", but is used as a category. If that is not meant, convert it."
    )
  } else {
    abort(
      "data", quoted(name), " seems to hold ", meaning, " as text, with values such as ",
      quoted(example, "\""), ". Convert it with ", remedy,
      "; or, if it is a category, with factor()."
    )
  }
}

check_spellings <- function(levels, name) {
  folded <- tolower(comparable_text(levels))
  alike <- folded %in% folded[duplicated(folded)]
  if (any(alike)) {
    warn(
      "data", quoted(name), " has levels that differ only in case or outer spaces: ",
      quoted(levels[alike][order(folded[alike], method = "radix")], "\"", 6L),
      ". They are kept apart; recode them if they mean the same."
    )
  }
}

#' A label on a value far outside the rest, such as 99 for "refused", marks a missing value
#' @noRd
check_labelled_numbers <- function(labelled, others, labels, name) {
  if (length(others) < 3L) {
    return(invisible())
  }
  reach <- range(others) + c(-2, 2) * max(diff(others))
  apart <- labelled[labelled < reach[1L] | labelled > reach[2L] | (labelled < 0 & others[1L] >= 0)]
  if (length(apart)) {
    warn(
      "data", quoted(name), " is used as numbers, but its value ", format(apart[1L]),
      " is labelled ", quoted(names(labels)[match(apart[1L], labels)], "\""),
      ". Set it to NA if it is not a measurement."
    )
  }
}
