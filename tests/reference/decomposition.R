# Writes decomposition.json. Run it from the repository's root: Rscript tests/reference/decomposition.R
features <- function(name, p) as.matrix(read.csv(paste0("crates/data/samples/", name, ".csv"))[1:p])
describe <- function(fit, k) list(
  variances = fit$sdev[1:k]^2, total = sum(fit$sdev^2), last_axis = unname(fit$rotation[, k]), scores = unname(fit$x[1, 1:k])
)
cancer <- features("breast_cancer", 30)
digits <- features("digits", 64)
radial <- kernlab::kpca(kernlab::kernelMatrix(kernlab::rbfdot(0.2), features("iris", 4)), features = 3)
out <- list(
  cancer = describe(prcomp(cancer), 30),
  cancer_standardized = describe(prcomp(cancer, scale. = TRUE), 30),
  digits = describe(prcomp(digits), 61),
  few_digits = describe(prcomp(digits[1:20, ]), 19),
  digits_singular_values = svd(digits)$d[1:5],
  # kernlab divides the eigenvalues by n.
  iris_kernel_variances = unname(kernlab::eig(radial)) * 150 / 149
)
writeLines(jsonlite::toJSON(out, digits = I(15), auto_unbox = TRUE, pretty = TRUE), "tests/reference/decomposition.json")
