# Times one of R's regressions on the raw arrays that peers.py wrote: regression.R FOLDER METHOD SETTING
args <- commandArgs(TRUE)
path <- function(name) file.path(args[1], paste0(name, ".f64"))
load <- function(name) readBin(path(name), "double", file.size(path(name)) / 8)
setting <- type.convert(args[3], as.is = TRUE)

y <- load("y")
x <- matrix(load("x"), length(y))
colnames(x) <- paste0("x", seq_len(ncol(x)))
ones <- cbind(intercept = 1, x)
classes <- factor(y)
frame <- data.frame(y, x)
if (args[2] == "fixest") codes <- as.data.frame(matrix(as.integer(load("codes")), length(y)))
quantile_by <- function(method) function() quantreg::rq.fit(ones, y, setting, method = method)$coefficients[-1]

fit <- switch(args[2],
  fixest = function() {
    fit <- if (setting == "gaussian") {
      fixest::feols.fit(y, x, codes, vcov = "iid", nthreads = 2, notes = FALSE)
    } else {
      fixest::feglm.fit(y, x, codes, family = setting, vcov = "iid", ssc = fixest::ssc(K.adj = FALSE), nthreads = 2, notes = FALSE)
    }
    c(coef(fit), fixest::se(fit))
  },
  quantile = quantile_by("fn"),
  br = quantile_by("br"),
  pfn = quantile_by("pfn"),
  huber = function() coef(MASS::rlm(ones, y))[-1],
  tweedie = function() coef(glm.fit(ones, y, family = statmod::tweedie(setting, 0)))[-1],
  firth = function() coef(brglm2::brglmFit(ones, y, family = binomial(), control = list(type = "AS_mean")))[-1],
  ordinal = function() coef(MASS::polr(classes ~ x)),
  nonnegative = function() coef(glmnet::glmnet(x, y, lambda = 0, lower.limits = 0, thresh = 1e-10))[-1],
  stepwise = function() {
    slopes <- coef(MASS::stepAIC(lm(y ~ ., frame), trace = 0))[colnames(x)]
    replace(slopes, is.na(slopes), 0)
  },
  lda = function() predict(MASS::lda(x, classes), x)$posterior,
  qda = function() predict(MASS::qda(x, classes), x)$posterior
)
# The first call loads the package, so there are always two.
seconds <- c()
while (length(seconds) < 2 || (sum(seconds[-1]) < 1.5 && length(seconds) < 200)) {
  started <- Sys.time()
  result <- fit()
  seconds <- c(seconds, as.numeric(Sys.time() - started, units = "secs"))
}
writeBin(as.vector(result), path("result"))
writeBin(seconds, path("seconds"))
