# The regression labs of An Introduction to Statistical Learning: Rscript islr.R > islr.json
library(splines)
suppressMessages({ library(glmnet); library(pls); library(leaps); library(boot) })
read <- function(name) read.csv(sprintf("islr/%s.csv", name), stringsAsFactors = TRUE)
Boston <- read("Boston"); Carseats <- read("Carseats"); Auto <- read("Auto"); Wage <- read("Wage")
Hitters <- na.omit(read("Hitters"))
table_of <- function(fit) list(coef = coef(fit), se = sqrt(diag(vcov(fit))))
out <- list()

# Chapter 3
for (text in c("medv ~ lstat", "medv ~ lstat + age", "medv ~ .", "medv ~ . - age", "medv ~ lstat * age",
               "medv ~ lstat + I(lstat^2)", "medv ~ poly(lstat, 5)", "medv ~ log(rm)"))
  out$Boston[[text]] <- table_of(lm(as.formula(text), Boston))
text <- "Sales ~ . + Income:Advertising + Price:Age"
out$Carseats[[text]] <- table_of(lm(as.formula(text), Carseats))
simple <- lm(medv ~ lstat, Boston)
out$prediction <- predict(simple, data.frame(lstat = c(5, 10, 15)), interval = "prediction")
out$leverage <- max(hatvalues(simple))
out$vif <- car::vif(lm(medv ~ ., Boston))
out$f <- anova(simple, lm(medv ~ lstat + I(lstat^2), Boston))$F[2]

# Chapter 5. The validation set is the even rows, and the folds take the rows in turn.
models <- lapply(1:5, function(degree) as.formula(sprintf("mpg ~ poly(horsepower, %d)", degree)))
error <- function(model, test) mean((Auto$mpg - predict(lm(model, Auto[!test, ]), Auto))[test]^2)
rows <- seq_len(nrow(Auto))
out$validation <- sapply(models, error, rows %% 2 == 0)
out$leave_one_out <- sapply(models, function(model) cv.glm(Auto, glm(model, data = Auto))$delta[1])
out$ten_fold <- sapply(models, function(model) mean(sapply(0:9, function(fold) error(model, (rows - 1) %% 10 == fold))))
set.seed(1)
out$bootstrap <- apply(boot(Auto, function(data, rows) coef(lm(mpg ~ horsepower, data[rows, ])), 20000)$t, 2, sd)

# Chapter 6. glmnet divides y by its standard deviation, so its ridge penalty is in those units.
x <- model.matrix(Salary ~ ., Hitters)[, -1]
y <- Hitters$Salary
out$ridge <- as.numeric(coef(glmnet(x, y, alpha = 0, lambda = 50, thresh = 1e-20)))
out$ridge_unit <- sqrt(mean((y - mean(y))^2))
out$lasso <- as.numeric(coef(glmnet(x, y, lambda = 10, thresh = 1e-20)))
folds <- (seq_along(y) - 1) %% 10 + 1
out$lasso_lambda <- cv.glmnet(x, y, lambda = 2^(7:-1), foldid = folds, thresh = 1e-16)$lambda.min
out$pcr <- head(fitted(pcr(Salary ~ ., data = Hitters, scale = TRUE, ncomp = 5))[, 1, 5])
out$pls <- head(fitted(plsr(Salary ~ ., data = Hitters, scale = TRUE, ncomp = 2))[, 1, 2])
for (method in c("exhaustive", "forward", "backward")) {
  subsets <- regsubsets(Salary ~ ., Hitters, nvmax = 19, method = method)
  figures <- summary(subsets)
  out$subsets[[method]] <- list(rss = figures$rss, cp = figures$cp, adjusted = figures$adjr2,
                                bic = which.min(figures$bic), seven = coef(subsets, 7))
}

# Chapter 7
for (text in c("wage ~ poly(age, 4)", "wage ~ poly(age, 4, raw = T)", "wage ~ cut(age, 4)",
               "wage ~ bs(age, knots = c(25, 40, 60))", "wage ~ bs(age, df = 6)", "wage ~ ns(age, df = 4)",
               "wage ~ ns(year, 4) + ns(age, 5) + factor(education)"))
  out$Wage[[text]] <- table_of(lm(as.formula(text), Wage))
rich <- glm(I(wage > 250) ~ poly(age, 4), binomial, Wage, epsilon = 1e-14)
# glm takes its covariance from the step before the last, so it runs once more from its own fit.
rich <- update(rich, start = coef(rich))
out$rich <- c(table_of(rich), list(at = predict(rich, data.frame(age = c(20, 45, 70)), type = "response")))
cat(jsonlite::toJSON(out, digits = 12, auto_unbox = TRUE), "\n")
