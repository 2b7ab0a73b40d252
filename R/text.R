# Matching and sorting text in the same way in every locale. The user's strings are never changed,
# so labels come back as they were given.

#' ASCII that spells out the bytes of a text in UTF-8, and sorts as they do
#'
#' R writes a byte that it cannot translate as `<c3>`. Writing every other non-ASCII byte so too
#' gives a text one key whether or not its encoding is declared, or known to the locale.
#'
#' @param text `character`.
#' @noRd
text_key <- function(text) {
  wide <- grep("[^\001-\177]|<", text, perl = TRUE, useBytes = TRUE)
  if (length(wide)) {
    spelt <- iconv(enc2utf8(text[wide]), "UTF-8", "ASCII", sub = "byte")
    text[wide] <- gsub("<([89a-f][0-9a-f])>", "\177\\1", spelt)
  }
  text
}

#' @param text,table `character`, as in `match()`.
#' @noRd
match_text <- function(text, table) {
  at <- match(text, table)
  if (anyNA(at)) {
    left <- which(is.na(at) & !is.na(text))
    distinct <- unique(text[left])
    at[left] <- match(text_key(distinct), text_key(table))[match(text[left], distinct)]
  }
  at
}

#' The distinct texts that are not missing, in the order of the C locale
#' @noRd
sorted_texts <- function(text) {
  text <- unique(as.vector(text))
  keys <- text_key(text)
  sorted <- order(keys, method = "radix", na.last = NA)
  text[sorted[!duplicated(keys)[sorted]]]
}

is_blank <- function(text) !grepl("[^ \t\r\n]", text, useBytes = TRUE)

is_text <- function(value) is.character(value) || is.factor(value)
