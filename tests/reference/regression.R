# Writes regression.json, and the data sets in regression/. Run it from the repository's root:
# Rscript tests/reference/regression.R
suppressMessages(for (name in c("MASS", "brglm2", "car", "emmeans", "glmnet", "nnet", "quantreg", "sandwich", "statmod")) {
  library(name, character.only = TRUE)
})
invisible(Sys.setlocale("LC_COLLATE", "C"))
folder <- "tests/reference/regression/"
dir.create(folder, showWarnings = FALSE)
data(endometrial)
data(engel)
sets <- list(
  bacteria = MASS::bacteria[c("y", "week", "ID", "trt")],
  bfox = carData::Bfox[c("partic", "tfr", "womwage", "debt")],
  birthwt = transform(MASS::birthwt, visits = pmin(ftv, 2))[c("low", "age", "lwt", "race", "smoke", "ht", "visits", "bwt")],
  chicks = subset(as.data.frame(ChickWeight), Time %% 4 == 0),
  endometrial = endometrial,
  engel = round(engel, 4),
  epil = MASS::epil[c("y", "trt", "base", "subject", "period")],
  esoph = transform(esoph, agegp = as.integer(agegp), alcgp = as.integer(alcgp), tobgp = as.integer(tobgp)),
  hartnagel = carData::Hartnagel[c("fconvict", "tfr", "partic", "degrees")],
  housing = transform(MASS::housing, Sat = as.integer(Sat)),
  insurance = transform(MASS::Insurance, Group = as.integer(Group), Age = as.integer(Age)),
  longley = longley[c("Employed", "GNP", "Unemployed", "Population")],
  menarche = MASS::menarche,
  mtcars = mtcars[c("mpg", "cyl", "hp", "wt", "qsec", "am", "gear")],
  prestige = na.omit(carData::Prestige)[c("prestige", "education", "income", "women", "type")],
  quine = MASS::quine,
  rotifer = MASS::rotifer[c("density", "pm.y", "pm.tot")],
  stackloss = stackloss,
  warpbreaks = warpbreaks
)
for (name in names(sets)) {
  path <- paste0(folder, name, ".csv")
  write.csv(sets[[name]], path, row.names = FALSE, quote = FALSE)
  sets[[name]] <- read.csv(path, stringsAsFactors = TRUE)
}

exact <- glm.control(epsilon = 1e-14, maxit = 500)
families <- list(
  binomial = binomial(), poisson = poisson(), quasi_poisson = quasipoisson(), quasi_binomial = quasibinomial(),
  tweedie = tweedie(var.power = 1.5, link.power = 0)
)
# glm reports the weights of its last step but one, so the fit is repeated from its own end.
fit_glm <- function(data, formula, model) {
  call <- list(as.formula(formula), data = sets[[data]])
  if (model == "gaussian") return(do.call(lm, call))
  call <- c(call, list(family = families[[model]], control = exact))
  start <- coef(do.call(glm, call))
  do.call(glm, c(call, list(start = replace(start, is.na(start), 0))))
}
cases <- list()
add <- function(test, data, formula, model, ...) {
  values <- rapply(list(...), function(x) if (is.numeric(x)) as.vector(x) else x, how = "replace")
  cases[[test]] <<- c(cases[[test]], list(c(list(data = data, formula = formula, model = model), values)))
}
each <- function(rows, action) for (row in rows) do.call(action, as.list(row))
errors <- function(covariance) sqrt(diag(covariance))
last_column <- function(table) as.vector(na.omit(table[[ncol(table)]]))
first_rows <- function(values) head(values, 6)

# Where the signed root of a profile's statistic is ±critical, to many more digits than confint interpolates.
profile_bounds <- function(statistic, estimate, error, critical) {
  sapply(c(-1, 1), function(side) {
    estimate + side * error * uniroot(function(t) statistic(estimate + side * t * error) - critical^2, c(0.5, 3), extendInt = "upX", tol = 1e-11)$root
  })
}

linear <- list(
  c("warpbreaks", "breaks ~ wool * tension", "gaussian"),
  c("prestige", "prestige ~ education + log(income) * type", "gaussian"),
  c("mtcars", "mpg ~ factor(cyl) * wt + am", "gaussian")
)
counts <- list(
  c("quine", "Days ~ Eth * Age + Sex", "poisson"),
  c("insurance", "Claims ~ factor(Group) + factor(Age) + District + offset(log(Holders))", "poisson"),
  c("birthwt", "low ~ factor(race) + smoke * age + lwt", "binomial")
)
quasi <- list(
  c("quine", "Days ~ Eth * Age + Sex", "quasi_poisson"),
  c("warpbreaks", "breaks ~ wool * tension", "quasi_poisson"),
  c("epil", "y ~ trt + log(base) + period", "quasi_poisson"),
  c("esoph", "cbind(ncases, ncontrols) ~ agegp + factor(alcgp) + tobgp", "quasi_binomial"),
  c("menarche", "cbind(Menarche, Total - Menarche) ~ Age", "quasi_binomial"),
  c("rotifer", "cbind(pm.y, pm.tot - pm.y) ~ density", "quasi_binomial"),
  c("quine", "Days ~ Eth * Age + Sex", "tweedie"),
  c("epil", "y ~ trt + log(base) + period", "tweedie"),
  c("insurance", "Claims ~ factor(Group) + Age + offset(log(Holders))", "tweedie")
)

each(c(linear, counts, quasi), function(data, formula, model) {
  fit <- fit_glm(data, formula, model)
  is_fixed <- model %in% c("poisson", "binomial")
  test <- if (is_fixed) "LR" else "F"
  robust <- vcovHC(fit, type = "HC3")
  k <- length(coef(fit))
  hypothesis <- rbind(c(1, 2, rep(0, k - 2)), c(rep(0, k - 1), 1))
  wald <- function(covariance) last_column(linearHypothesis(fit, hypothesis, c(1, 0.1), vcov. = covariance, test = if (is_fixed) "Chisq" else "F"))
  add("tables", data, formula, model,
    coef = coef(fit), errors = errors(vcov(fit)),
    type_2 = last_column(if (model == "gaussian") Anova(fit) else Anova(fit, test.statistic = test)),
    sequential = last_column(if (model == "gaussian") anova(fit) else anova(fit, test = if (is_fixed) "LRT" else "F")),
    robust_type_2 = last_column(car:::Anova.default(fit, vcov. = robust, test.statistic = if (is_fixed) "Chisq" else "F")),
    hypothesis = c(wald(vcov(fit)), wald(robust)),
    studentized = first_rows(rstudent(fit)), dffits = first_rows(dffits(fit)), dfbetas = first_rows(dfbetas(fit)),
    pearson = sum(residuals(fit, "pearson")^2)
  )
})

each(c(counts, quasi[4]), function(data, formula, model) {
  fit <- fit_glm(data, formula, model)
  x <- model.matrix(fit)
  offset <- if (is.null(fit$offset)) 0 else fit$offset
  critical <- if (model == "quasi_binomial") qt(0.975, df.residual(fit)) else qnorm(0.975)
  bounds <- sapply(seq_len(ncol(x)), function(j) {
    statistic <- function(value) {
      held <- glm.fit(x[, -j], fit$y, fit$prior.weights, offset = offset + value * x[, j], family = family(fit), control = exact)
      (held$deviance - deviance(fit)) / summary(fit)$dispersion
    }
    profile_bounds(statistic, coef(fit)[j], errors(vcov(fit))[j], critical)
  })
  if (model != "quasi_binomial") stopifnot(abs(t(suppressMessages(confint(fit))) - bounds) < 1e-2 * errors(vcov(fit))[col(bounds)])
  add("profiles", data, formula, model, bounds = bounds, ratios = t(exp(confint.default(fit))[-1, ]))
})

each(list(
  c("mtcars", "mpg ~ wt + hp + factor(cyl)", "gaussian", "mpg ~ 1", "mpg ~ wt"),
  c("quine", "Days ~ Eth * Age + Sex", "quasi_poisson", "Days ~ Eth", "Days ~ Eth + Age"),
  c("birthwt", "low ~ smoke + age + lwt", "binomial", "low ~ 1", "low ~ smoke + age")
), function(data, formula, model, first, second) {
  fits <- lapply(c(first, second, formula), function(formula) fit_glm(data, formula, model))
  table <- do.call(anova, c(fits, test = if (model == "binomial") "LRT" else "F"))
  add("nested", data, formula, model, smaller = c(first, second), p_values = last_column(table))
})

each(Map(c, c(linear, counts), c("tension", "type", "cyl", "Age", "Group", "race")), function(data, formula, model, by) {
  fit <- fit_glm(data, formula, model)
  means <- suppressMessages(emmeans(fit, by, data = sets[[data]]))
  response <- as.data.frame(summary(means, type = "response"))
  pairs_by <- function(adjust) {
    table <- as.data.frame(summary(pairs(means, adjust = adjust), infer = TRUE))
    list(p_values = table$p.value, upper = table[[6]])
  }
  # The delta method on predictions, with numerical derivatives.
  table <- sets[[data]]
  terms <- delete.response(terms(fit))
  inverse <- if (model == "gaussian") identity else family(fit)$linkinv
  average <- function(name, values, beta) {
    table[[name]][] <- values
    frame <- model.frame(terms, table, xlev = fit$xlevels)
    offset <- model.offset(frame)
    mean(inverse(model.matrix(terms, frame) %*% beta + if (is.null(offset)) 0 else offset))
  }
  effects <- function(beta) unlist(lapply(setdiff(all.vars(terms), "Holders"), function(name) {
    x <- table[[name]]
    if (is.factor(x) || length(unique(x)) == 2 || grepl(paste0("factor(", name), formula, fixed = TRUE)) {
      at <- sapply(sort(unique(x)), function(level) average(name, level, beta))
      return(at[-1] - at[1])
    }
    (average(name, x + 1e-4 * sd(x), beta) - average(name, x - 1e-4 * sd(x), beta)) / (2e-4 * sd(x))
  }))
  steps <- diag(1e-3 * errors(vcov(fit)))
  jacobian <- apply(steps, 2, function(step) (effects(coef(fit) + step) - effects(coef(fit) - step)) / (2 * sum(step)))
  add("marginal", data, formula, model,
    by = by, means = response[[2]], mean_errors = response$SE, mean_upper = response[[6]],
    tukey = pairs_by("tukey"), holm = pairs_by("holm"), benjamini_hochberg = pairs_by("BH"),
    effects = effects(coef(fit)), effect_errors = errors(jacobian %*% vcov(fit) %*% t(jacobian))
  )
})

each(list(
  c("chicks", "weight ~ Time * factor(Diet)", "gaussian", "Chick", "Time"),
  c("epil", "y ~ trt + log(base)", "poisson", "subject", "period"),
  c("bacteria", "y ~ trt + week", "binomial", "ID", "week")
), function(data, formula, model, first, second) {
  fit <- fit_glm(data, formula, model)
  clustered <- function(by, type = "HC1") vcovCL(fit, sets[[data]][by], type = type)
  both <- clustered(c(first, second))
  # The negative eigenvalues are those of the covariance in the metric of the information.
  root <- t(chol(summary(fit)$cov.unscaled))
  whitened <- eigen(solve(root, t(solve(root, both))), symmetric = TRUE)
  if (min(whitened$values) < 0) both <- tcrossprod(root %*% whitened$vectors %*% diag(sqrt(pmax(whitened$values, 0))))
  add("clusters", data, formula, model, by = c(first, second), one_way = errors(clustered(first)), two_way = errors(both))
})

each(list(
  c("longley", "Employed ~ GNP + Unemployed + Population", "gaussian"),
  c("bfox", "partic ~ tfr + womwage + debt", "gaussian"),
  c("hartnagel", "fconvict ~ tfr + partic + degrees", "quasi_poisson")
), function(data, formula, model) {
  add("newey_west", data, formula, model, errors = errors(NeweyWest(fit_glm(data, formula, model), lag = 3, prewhite = FALSE)))
})

each(list(
  c("endometrial", "HG ~ NV + PI + EH"), c("mtcars", "am ~ wt + qsec"), c("birthwt", "low ~ ht + smoke + lwt")
), function(data, formula) {
  fit <- glm(as.formula(formula), binomial, sets[[data]], method = "brglmFit", type = "AS_mean", epsilon = 1e-12, maxit = 2000, slowit = 0.5)
  x <- model.matrix(fit)
  deviance_at <- function(beta) {
    eta <- drop(x %*% beta)
    -2 * sum(plogis((2 * fit$y - 1) * eta, log.p = TRUE)) - determinant(crossprod(x * sqrt(dlogis(eta))))$modulus[1]
  }
  root <- function(j) t(chol(solve(solve(vcov(fit))[-j, -j])))
  statistic <- function(j) function(value) {
    start <- coef(fit) + vcov(fit)[, j] / vcov(fit)[j, j] * (value - coef(fit)[j])
    held <- function(z) deviance_at(replace(start, -j, start[-j] + root(j) %*% z))
    nlminb(rep(0, ncol(x) - 1), held, control = list(rel.tol = 1e-14))$objective - deviance_at(coef(fit))
  }
  add("others", data, formula, "firth",
    coef = coef(fit), errors = errors(vcov(fit)),
    type_2 = sapply(2:ncol(x), function(j) pchisq(statistic(j)(0), 1, lower.tail = FALSE)),
    bounds = sapply(1:ncol(x), function(j) profile_bounds(statistic(j), coef(fit)[j], errors(vcov(fit))[j], qnorm(0.975)))
  )
})

# Weights that count are given to R as repeated rows.
repeated <- function(data) if (data == "housing") sets$housing[rep(1:72, sets$housing$Freq), ] else sets[[data]]
classes <- list(
  c("housing", "factor(Sat) ~ Infl + Type + Cont", "Type"),
  c("birthwt", "factor(visits) ~ age + factor(race) + smoke", "lwt"),
  c("quine", "Age ~ Lrn + Sex + Days", "Days")
)
for (link in c("logistic", "probit")) each(classes, function(data, formula, cluster) {
  call <- list(as.formula(formula), repeated(data), method = link, Hess = TRUE, control = list(reltol = 1e-16, maxit = 5000))
  fit <- do.call(polr, call)
  # polr's Hessian is by differences whose step ignores the columns' units.
  call$control$ndeps <- rep(1e-5, fit$edf)
  fit <- do.call(polr, c(call, list(start = c(coef(fit), fit$zeta))))
  deviance_without <- function(term) deviance(do.call(polr, replace(call[-5], 1, list(update(call[[1]], paste(". ~ . -", term))))[c(1, 2, 3)] |> c(list(control = list(reltol = 1e-16, maxit = 5000)))))
  terms <- attr(terms(fit), "term.labels")
  add("others", data, formula, paste("ordinal", link),
    coef = c(coef(fit), fit$zeta), errors = errors(vcov(fit)), aic = AIC(fit), probabilities = fitted(fit)[1, ],
    type_2 = pchisq(sapply(terms, deviance_without) - deviance(fit), Anova(fit)$Df, lower.tail = FALSE),
    cluster = cluster, clustered = errors(vcovCL(fit, repeated(data)[cluster], type = "HC1")),
    slope_bounds = t(suppressMessages(confint(profile(fit, del = 0.05, maxsteps = 100))))
  )
})
classes[[3]] <- c("warpbreaks", "tension ~ breaks + wool")
each(classes, function(data, formula, ...) {
  fit <- do.call(multinom, list(as.formula(formula), repeated(data), reltol = 1e-16, maxit = 5000, trace = FALSE, Hess = TRUE))
  add("others", data, formula, "multinomial",
    coef = t(coef(fit)), errors = errors(vcov(fit)), aic = AIC(fit), probabilities = fitted(fit)[1, ], type_2 = last_column(Anova(fit))
  )
})

each(list(
  c("engel", "foodexp ~ income", 0.9), c("prestige", "prestige ~ education + log(income) + women", 0.25), c("birthwt", "bwt ~ log(age) + log(lwt)", 0.5)
), function(data, formula, tau) {
  fit <- rq(as.formula(formula), as.numeric(tau), sets[[data]])
  add("others", data, formula, "quantile", tau = as.numeric(tau), coef = coef(fit), errors = coef(suppressWarnings(summary(fit, se = "nid")))[, 2])
})
each(list(
  c("stackloss", "stack.loss ~ Air.Flow + Water.Temp + Acid.Conc."), c("prestige", "prestige ~ education + income + type"), c("engel", "foodexp ~ income")
), function(data, formula) {
  fit <- rlm(as.formula(formula), sets[[data]], acc = 1e-13, maxit = 1000)
  add("others", data, formula, "huber",
    coef = coef(fit), errors = coef(summary(fit))[, 2], type_2 = last_column(Anova(fit)), sandwich = errors(sandwich(fit))
  )
})

each(list(
  c("chicks", "log(weight) ~ I(Time * (Diet == 2)) + I(Time * Diet^2) | Chick + Time", "gaussian"),
  c("epil", "y ~ I(period * (trt == \"placebo\")) + I(period * log(base)) | subject + period", "poisson"),
  c("bacteria", "y ~ week + I(week * (trt == \"placebo\")) | ID", "binomial"),
  c("insurance", "Claims ~ I(Group * Age) + offset(log(Holders)) | District + Group + Age", "quasi_poisson")
), function(data, formula, model) {
  sides <- strsplit(formula, " | ", fixed = TRUE)[[1]]
  factors <- strsplit(sides[2], " + ", fixed = TRUE)[[1]]
  whole <- sets[[data]]
  # The levels that separate are left out, since glm would only approach their infinite effects.
  y <- eval(as.formula(sides[1])[[2]], whole)
  varies <- ave(as.numeric(y), whole[[factors[1]]], FUN = function(y) if (model == "binomial") var(y) > 0 else any(y != 0)) > 0
  sets$kept <<- whole[varies, ]
  fit <- fit_glm("kept", paste(sides[1], "+", paste0("factor(", factors, ")", collapse = " + ")), model)
  slopes <- !grepl("factor|Intercept", names(coef(fit)))
  add("absorbed", data, formula, model,
    coef = coef(fit)[slopes], errors = errors(vcov(fit))[slopes], residual_df = df.residual(fit), deviance = deviance(fit),
    rows = first_rows(which(varies)) - 1, fitted = first_rows(fitted(fit)), leverages = first_rows(hatvalues(fit)),
    hc3 = errors(vcovHC(fit, type = "HC3"))[slopes]
  )
})

each(list(
  c("mtcars", "mpg ~ wt * factor(cyl) + hp + qsec + am + gear", "gaussian"),
  c("prestige", "prestige ~ (education + income + women) * type", "gaussian"),
  c("birthwt", "low ~ age * smoke + lwt + factor(race) + ht + visits", "binomial")
), function(data, formula, model) {
  whole <- fit_glm(data, formula, model)
  whole$call$start <- NULL
  for (criterion in c("aic", "bic")) for (direction in c("forward", "backward", "both")) {
    start <- if (direction == "forward") update(whole, . ~ 1) else whole
    price <- if (criterion == "aic") 2 else log(nobs(whole))
    fit <- stepAIC(start, formula(whole), direction = direction, k = price, trace = 0)
    add("stepwise", data, formula, model, criterion = criterion, direction = direction, value = AIC(fit, k = price), rank = fit$rank)
  }
})

each(list(
  c("mtcars", "mpg ~ hp + wt + qsec + am + gear", "gaussian", 0),
  c("birthwt", "low ~ age + lwt + smoke + ht", "binomial", 0),
  c("quine", "Days ~ Eth + Age + Sex", "poisson", 0.1)
), function(data, formula, model, lambda) {
  frame <- model.frame(as.formula(formula), sets[[data]])
  fit <- glmnet(model.matrix(terms(frame), frame)[, -1], frame[[1]], model, lambda = as.numeric(lambda), lower.limits = -0.3, upper.limits = 0.6,
                standardize = FALSE, thresh = 1e-22)
  add("bounds", data, formula, model, lambda = as.numeric(lambda), coef = as.matrix(coef(fit)))
})

each(list(
  c("mtcars", "factor(gear) ~ mpg + wt"), c("prestige", "type ~ education + income + women"), c("birthwt", "factor(low) ~ age + lwt + smoke")
), function(data, formula) {
  fit <- lda(as.formula(formula), sets[[data]])
  frame <- model.frame(as.formula(formula), sets[[data]])
  x <- as.matrix(frame[-1])
  groups <- split(as.data.frame(x), frame[[1]])
  pooled <- Reduce(`+`, lapply(groups, function(g) (nrow(g) - 1) * cov(g))) / (nrow(x) - length(groups))
  shrunk <- function(covariance_of) {
    density <- sapply(groups, function(g) {
      covariance <- 0.7 * covariance_of(g) + 0.3 * diag(diag(pooled))
      nrow(g) * exp(-mahalanobis(x, colMeans(g), covariance, tol = 0) / 2) / sqrt(det(covariance))
    })
    first_rows(density / rowSums(density))
  }
  add("discriminant", data, formula, "",
    linear = first_rows(predict(fit)$posterior), quadratic = first_rows(predict(qda(as.formula(formula), sets[[data]]))$posterior),
    shrunk_linear = shrunk(function(g) pooled), shrunk_quadratic = shrunk(cov), coordinates = abs(first_rows(predict(fit)$x))
  )
})

writeLines(jsonlite::toJSON(cases, auto_unbox = TRUE, digits = I(12)), "tests/reference/regression.json")
