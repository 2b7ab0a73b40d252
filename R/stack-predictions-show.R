# Printing and drawing a combination of forecasts.

#' @rdname predict.stackreg_predictions
#' @export
print.stackreg_predictions <- function(x, digits = 4L, ...) {
  x <- check_combination(x)
  all <- x$all
  rolls <- !is.null(x$window)
  gaps <- sum(!is_present(all$z, all$outputs))
  writeLines(c(
    paste0(
      "Combination of ", counted(length(all$names), "forecaster"), ": ",
      counted(nrow(all$y), "row"),
      ", ", sum(!is.na(all$y[, 1L])), " with an outcome",
      if (gaps) paste0("; ", counted(gaps, "missing forecast"))
    ),
    paste0(
      "Weights: ", x$blend$words,
      if (rolls) {
        paste0(", on the ", if (x$window < Inf) paste0("last ", x$window, " "), "matured outcomes")
      }
    ),
    if (!all(x$held$available)) {
      paste(
        "Too few forecasts to judge:", quoted(all$names[!x$held$available])
      )
    },
    "", if (rolls) "Latest weights", describe_weights(x$blend$weights, all$names, 10L),
    describe_record(x, digits)
  ))
  invisible(x)
}

#' The combination's loss beside that of the plain average of the forecasts present
#' @noRd
describe_record <- function(fit, digits) {
  all <- fit$all
  combined <- combined_history(fit)
  rows <- intersect(usable_history(all), which(!is.na(combined[, 1L])))
  if (length(rows) == 0L) {
    return(NULL)
  }
  average <- rowMeans(array(all$z, c(dim(all$y), length(all$names))), na.rm = TRUE, dims = 2L)
  all$z <- cbind(combined, average)
  figures <- format(candidate_losses(held_rows(all, rows)), digits = digits)
  c(
    "", paste0("On ", counted(length(rows), "row"), ", ", traits(all$family)$loss_name, ":"),
    paste0(
      "  ", figures[1L], "  combined (", if (is.null(fit$window)) "optimistic" else "out of sample",
      ")"
    ),
    paste0("  ", figures[2L], "  plain average")
  )
}

#' @rdname predict.stackreg_predictions
#' @export
plot.stackreg_predictions <- function(x, ...) {
  weights <- coef(x)
  if (is.null(x$window)) {
    shown <- utils::head(order(-abs(weights)), 25L)
    dot_plot(weights[shown], names(weights)[shown], NULL, "Weight", ...)
    return(invisible(x))
  }
  rows <- order(x$all$time)
  rows <- rows[!is.na(weights[rows, 1L])]
  if (length(rows) == 0L) abort("data", "No row has weights to draw.")
  # A line breaks where its forecaster is absent, instead of diving to zero.
  weights[!is_present(x$all$z, x$all$outputs)] <- NA
  draw_weights(
    as_clock(x$all$time[rows], x$clock), heaviest_series(weights[rows, , drop = FALSE]), list(...),
    type = "l", xlab = "Time"
  )
  invisible(x)
}
