#' @keywords internal
#' @useDynLib stackreg, .registration = TRUE
#' @importFrom stats coef fitted formula nobs predict residuals update
"_PACKAGE"

#' Choose between the AVX2 kernels and the baseline ones
#'
#' @param wide `logical(1)`.
#' @return Invisibly, whether the wide kernels were in use.
#' @noRd
use_wide_kernels <- function(wide) invisible(.Call(C_use_wide_kernels, wide))

.onLoad <- function(libname, pkgname) {
  # This is how marginaleffects admits a class.
  known <- getOption("marginaleffects_model_classes")
  options(marginaleffects_model_classes = union(known, "stackreg"))
  setHook(packageEvent("parsnip", "onLoad"), register_parsnip_model)
  if (isNamespaceLoaded("parsnip")) register_parsnip_model()
}
