# Writes regression_fixest.json, from the data sets of regression.R. Run it from the repository's root.
suppressMessages(library(fixest))
setFixest_notes(FALSE)
case <- function(data, formula, model, cluster) {
  table <- read.csv(paste0("tests/reference/regression/", data, ".csv"), stringsAsFactors = TRUE)
  if (data == "bacteria") table$y <- as.numeric(table$y == "y")
  fit <- feglm(as.formula(formula), table, family = model, glm.tol = 1e-12, fixef.tol = 1e-11, glm.iter = 100)
  listed <- function(values) paste(sprintf("%.12g", values), collapse = ", ")
  sprintf('{"data": "%s", "formula": "%s", "model": "%s", "cluster": "%s", "coef": [%s], "clustered": [%s], "hc1": [%s]}',
          data, formula, model, cluster, listed(coef(fit)), listed(se(fit, cluster = cluster)), listed(se(fit, vcov = "hetero")))
}
cases <- c(
  case("chicks", "log(weight) ~ I(Time * Diet) | Chick + Time", "gaussian", "Chick"),
  case("chicks", "log(weight) ~ I(Time * Diet) | Chick + Time", "gaussian", "Diet"),
  case("epil", "y ~ I(period * log(base)) | subject + period", "poisson", "subject"),
  case("bacteria", "y ~ week | ID", "binomial", "ID"),
  case("mtcars", "mpg ~ wt + qsec | hp", "gaussian", "gear")
)
writeLines(c("[", paste(cases, collapse = ",\n"), "]"), "tests/reference/regression_fixest.json")
