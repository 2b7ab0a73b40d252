# Dates and times: reading them from ISO 8601 text, and turning one into the other.

iso_pattern <- paste0(
  "^ *([0-9]{4}-[0-9]{2}-[0-9]{2})",
  "(?:[T ]([0-9]{2}:[0-9]{2})(?::([0-9]{2}(?:[.][0-9]+)?))?",
  " ?(Z|UTC|GMT|[-+][0-9]{2}(?::?[0-9]{2})?)?)? *$"
)

is_iso <- function(text) grepl(iso_pattern, text, perl = TRUE, useBytes = TRUE)

is_instant <- function(x) inherits(x, c("Date", "POSIXt"))

temporal_kind <- function(value) {
  if (inherits(value, "Date")) {
    "date"
  } else if (inherits(value, "POSIXt")) {
    "time"
  } else if (inherits(value, "difftime")) {
    "duration"
  }
}

#' Text that holds only ISO dates or times as `Date` or `POSIXct`; any other value as it is
#'
#' @param name `character(1)`, for messages.
#' @param zone `character(1)`, the time zone of times that state none.
#' @noRd
read_instants <- function(value, name, zone = "UTC") {
  if (!is.character(value) || !(is_iso(value[1L]) || is_blank(value[1L]))) {
    return(value)
  }
  text <- unique(value)
  text <- text[!is_blank(text)]
  if (length(text) == 0L || !all(is_iso(text))) {
    return(value)
  }
  instants <- parse_iso(text, zone)
  if (anyNA(instants)) {
    abort(
      "data", quoted(name), " holds ", quoted(text[is.na(instants)][1L], "\""),
      ", which is no date or time. Correct it, or set it to NA."
    )
  }
  instants[match(value, text)]
}

parse_iso <- function(text, zone) {
  field <- function(k) sub(iso_pattern, paste0("\\", k), text, perl = TRUE)
  clock <- field(2L)
  if (!any(nzchar(clock))) {
    return(as.Date(field(1L), "%Y-%m-%d"))
  }
  seconds <- field(3L)
  stamp <- paste0(
    field(1L), " ", replace(clock, !nzchar(clock), "00:00"), ":",
    replace(seconds, !nzchar(seconds), "00")
  )
  offset <- sub("^[A-Z]+", "+00", sub(":", "", field(4L), fixed = TRUE))
  stated <- nzchar(offset)
  stamp[stated] <- paste(stamp[stated], substr(paste0(offset[stated], "00"), 1L, 5L))
  times <- numeric(length(text))
  times[stated] <- as.POSIXct(stamp[stated], "UTC", format = "%Y-%m-%d %H:%M:%OS %z")
  times[!stated] <- as.POSIXct(stamp[!stated], zone, format = "%Y-%m-%d %H:%M:%OS")
  .POSIXct(times, zone)
}

#' @return `list` of the `kind` of a date, time or duration, and a time's `zone`; otherwise `NULL`.
#' @noRd
temporal_type <- function(value) {
  kind <- temporal_kind(value)
  if (identical(kind, "time")) {
    list(kind = kind, zone = c(attr(value, "tzone"), "")[1L])
  } else if (!is.null(kind)) {
    list(kind = kind)
  }
}

#' A time's date is the one on its own calendar, and a date's time is its midnight
#'
#' @param type The result of `temporal_type()` in fitting.
#' @noRd
as_temporal <- function(value, type, name) {
  zone <- c(type$zone, "UTC")[1L]
  value <- read_instants(if (is.factor(value)) as.character(value) else value, name, zone)
  given <- temporal_kind(value)
  if (is.null(given) || (given == "duration") != (type$kind == "duration")) {
    wrong_type(value, name, paste0(type$kind, "s"))
  }
  switch(paste(given, "to", type$kind),
    "time to date" = as.Date(as.POSIXlt(value)),
    "date to time" = as.POSIXct(format(value), zone, format = "%Y-%m-%d"),
    "time to time" = .POSIXct(as.double(value), zone),
    value
  )
}
