# Writes linear_models.json. Run it from the repository's root: Rscript tests/reference/linear_models.R
suppressMessages({
  library(glmnet)
  library(MASS)
  library(nnet)
  library(sandwich)
})
sample_data <- function(name) read.csv(paste0("crates/data/samples/", name, ".csv"))
diabetes <- sample_data("diabetes")
x <- as.matrix(diabetes[1:10])
y <- diabetes$progression
w <- 1 + (seq_along(y) - 1) %% 3
exact <- glm.control(epsilon = 1e-15, maxit = 500)

# The fit is repeated from its own end, since glm reports the weights of its last step but one.
settled <- function(fit) update(fit, start = coef(fit))

describe <- function(fit, smaller = NULL) {
  table <- coef(summary(fit))
  first <- function(values) unname(values[1:5])
  dispersion <- if (inherits(fit, "glm")) summary(fit)$dispersion else sigma(fit)^2
  out <- list(
    estimates = unname(table[, 1]), errors = unname(table[, 2]), p_values = unname(table[, 4]),
    deviance = deviance(fit), dispersion = dispersion, log_likelihood = as.numeric(logLik(fit)),
    aic = AIC(fit), bic = BIC(fit), leverages = first(hatvalues(fit)), cooks = first(cooks.distance(fit)),
    standardized = first(rstandard(fit)), pearson = first(residuals(fit, "pearson")),
    robust = lapply(c("HC0", "HC1", "HC2", "HC3"), function(type) unname(sqrt(diag(vcovHC(fit, type = type)))))
  )
  if (inherits(fit, "glm")) out$null_deviance <- fit$null.deviance
  out
}

least_squares <- lm(y ~ x, weights = w)
smaller <- lm(y ~ x[, 1:8], weights = w)
interval <- function(kind) unname(suppressWarnings(predict(least_squares, interval = kind, level = 0.9, weights = 1))[1, ])
out <- list(lm = c(describe(least_squares), list(
  r_squared = c(summary(least_squares)$r.squared, summary(least_squares)$adj.r.squared),
  f = unname(summary(least_squares)$fstatistic[1]), nested_p = anova(smaller, least_squares)$`Pr(>F)`[2],
  intervals = unname(confint(least_squares, level = 0.9)[4, ]),
  mean_interval = interval("confidence"), prediction_interval = interval("prediction"),
  inflation = unname(diag(solve(cov.wt(x, w, cor = TRUE)$cor)))
)))
out$lm_through_origin <- c(describe(lm(y ~ x - 1)), list(r_squared = summary(lm(y ~ x - 1))$r.squared))

families <- list(
  gaussian_log = gaussian("log"), gaussian_inverse = gaussian("inverse"), poisson_log = poisson(),
  poisson_identity = poisson("identity"), gamma_inverse = Gamma(), gamma_log = Gamma("log"),
  gamma_identity = Gamma("identity"), inverse_gaussian_inverse_square = inverse.gaussian(),
  inverse_gaussian_log = inverse.gaussian("log")
)
for (name in names(families)) {
  family <- families[[name]]
  start <- c(family$linkfun(mean(y)), rep(0, 10))
  out[[name]] <- describe(settled(suppressWarnings(glm(y ~ x, family, weights = w, start = start, control = exact))))
}
exposure <- log(x[, "bp"])
out$poisson_offset <- describe(settled(glm(y ~ x + offset(exposure), poisson(), control = exact)))
negative <- glm.nb(y ~ x, control = glm.control(epsilon = 1e-13, maxit = 100))
out$negative_binomial <- c(describe(negative), list(
  shape = negative$theta, nested_p = anova(glm.nb(y ~ x[, 1:8]), negative)$`Pr(Chi)`[2]
))

# A pixel of the digits counts the set cells of a 4 x 4 block: a binomial of 16 trials.
digits <- as.matrix(sample_data("digits")[1:400, ])
successes <- digits[, 28]
pixels <- digits[, c(20, 27, 29, 36)]
for (link in c("logit", "probit", "cloglog")) {
  fit <- settled(glm(cbind(successes, 16 - successes) ~ pixels, binomial(link), control = exact))
  fewer <- glm(cbind(successes, 16 - successes) ~ pixels[, 1:3], binomial(link), control = exact)
  band <- predict(fit, se.fit = TRUE)
  out[[paste0("binomial_", link)]] <- c(describe(fit), list(
    nested_p = anova(fewer, fit, test = "LRT")$`Pr(>Chi)`[2],
    mean_interval = fit$family$linkinv(band$fit[[1]] + qnorm(c(0.5, 0.05, 0.95)) * band$se.fit[[1]])
  ))
}

wine <- sample_data("wine")
softmax <- multinom(wine$cultivar ~ as.matrix(wine[1:3]), reltol = 1e-16, maxit = 5000, trace = FALSE)
out$multinomial <- unname(fitted(softmax)[c(1, 70, 178), ])

glmnet.control(epsnr = 1e-14, mxitnr = 1000, fdev = 0, devmax = 1)
path <- function(x, y, lambdas, ...) {
  fit <- glmnet(x, y, lambda = lambdas, thresh = 1e-20, maxit = 1e8, ...)
  rows <- if (is.list(coef(fit))) do.call(rbind, coef(fit)) else coef(fit)
  list(lambdas = lambdas, coefficients = unname(t(as.matrix(rows))))
}
cancer <- sample_data("breast_cancer")
factors <- c(0, 2, 1, 1, 0.5, 1.5, 1, 1, 1, 1)
out$paths <- list(
  lasso = path(x, y, c(100, 10, 1, 0.1), standardize = FALSE, weights = w),
  factors = path(x, y, c(10, 1), penalty.factor = factors),
  elastic = path(x, y / sqrt(mean((y - mean(y))^2)), c(0.3, 0.03), alpha = 0.4),
  poisson = path(x, y, c(10, 1), family = "poisson", offset = exposure, alpha = 0.7),
  gamma = path(x, y, c(0.1, 0.01), family = Gamma("log")),
  logistic = path(as.matrix(cancer[1:30]), cancer[[31]], c(0.1, 0.01, 0.001), family = "binomial"),
  multinomial = path(as.matrix(wine[1:13]), wine$cultivar, c(0.1, 0.01), family = "multinomial", alpha = 0.5)
)
folds <- (seq_along(y) - 1) %% 5 + 1
lambdas <- 45 * 0.7^(0:19)
for (family in c("gaussian", "poisson")) {
  cv <- cv.glmnet(x, y, weights = w, foldid = folds, lambda = lambdas, thresh = 1e-20, maxit = 1e8, family = family)
  out$cv[[family]] <- list(lambdas = lambdas, errors = cv$cvm, spreads = cv$cvsd, chosen = c(cv$lambda.min, cv$lambda.1se))
}
out$largest_lambda <- glmnet(x, y, weights = w, alpha = 0.5, family = "poisson")$lambda[1]

# Wald's statistics under HC3: of all slopes, and of those of bmi and s1.
wald <- function(fit, terms) drop(coef(fit)[terms] %*% solve(vcovHC(fit, type = "HC3")[terms, terms], coef(fit)[terms]))
counts <- settled(glm(y ~ x, poisson(), control = exact))
out$wald <- list(poisson = c(wald(counts, 2:11), wald(counts, c(4, 6))), lm = wald(least_squares, 2:11))

writeLines(jsonlite::toJSON(out, digits = I(15), auto_unbox = TRUE, pretty = TRUE), "tests/reference/linear_models.json")
