# Random formulas with R's model.matrix, on training rows and on new rows.
#   Rscript formulas.R FOLDER COUNT ROWS SEED
# writes COUNT cases of full rank, each with its first ROWS rows, and sums over all rows.
# The kept files come from: Rscript formulas.R formulas 50 3 1
library(splines)
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
count <- as.integer(arguments[2])
n_kept <- as.integer(arguments[3])
set.seed(as.integer(arguments[4]))

draw <- function(n, spread) data.frame(
  y = round(rnorm(n), 2),
  x = round(rnorm(n, 0, spread), 2),
  z = round(exp(rnorm(n, 1, 0.5 * spread)), 2),
  `net income` = round(runif(n, 10, 90), 1),
  k = sample(c(2, 9, 10), n, TRUE),
  f = sample(c("b", "a", "c"), n, TRUE),
  g = sample(c("yes", "no"), n, TRUE),
  flag = sample(c(TRUE, FALSE), n, TRUE),
  when = as.Date("2020-01-01") + sample(0:900, n, TRUE),
  check.names = FALSE
)
train <- draw(150, 1)
# Wider than the training rows, so that splines and polynomials extrapolate.
new <- draw(20, 2)
dir.create(folder, showWarnings = FALSE)
write.csv(train, file.path(folder, "train.csv"), row.names = FALSE)
write.csv(new, file.path(folder, "new.csv"), row.names = FALSE)

part <- function(code) function(date) as.numeric(format(date, code))
year <- part("%Y"); month <- part("%m"); day <- part("%d"); weekday <- part("%u"); yday <- part("%j")
quarter <- function(date) (month(date) + 2) %/% 3

pick <- function(...) { choices <- list(...); choices[[sample(length(choices), 1)]] }
number <- function() pick("x", "z", "`net income`")
either <- function(text) pick("", text)
variable <- function() switch(
  sample(14, 1, prob = c(5, 6, 2, 2, 1, 1, 2, 2, 2, 1, 2, 1, 1, 1)),
  pick(number(), "k", "when"),
  pick("f", "g", "flag"),
  pick("factor(k)", "relevel(factor(f), ref = \"c\")", "relevel(factor(k), 2)", "ordered(f)",
       "factor(f, levels = c(\"c\", \"a\", \"b\"))"),
  sprintf("C(factor(%s), %s)", pick("f", "k", "g", "quarter(when)"), pick("contr.sum", "helmert", "contr.poly", "treatment")),
  sprintf("%s(%s)", pick("log", "log2", "log10", "log1p", "sqrt"), pick("z", "k", "`net income`")),
  pick("exp(x)", "abs(x)", "log(z, 3)", "pmax(x, 0)", "sin(2 * pi * x)", "ifelse(flag, x, -z)"),
  pick("I(x^2)", "I(-x^2 + z/2 * k)", "I((x - 1) * (z + 2))", "I(k %% 4 + x %/% 0.3)", "I(x > 0)",
       "I(z <= 3 & !flag)", "I(f == \"a\" | x < -1)", "I(f %in% c(\"a\", \"c\"))", "I((x > 0.5) * z)"),
  sprintf("poly(%s, %d%s)", number(), sample(4, 1), either(", raw = TRUE")),
  pick(sprintf("bs(%s, df = %d%s)", number(), sample(4:6, 1), pick("", ", degree = 2", ", degree = 1", ", intercept = TRUE")),
       sprintf("bs(x, knots = c(0.5, -0.5)%s)", either(", Boundary.knots = c(-2, 2)")), "bs(z)"),
  sprintf("scale(%s%s)", number(), pick("", ", center = FALSE", ", scale = FALSE")),
  pick(sprintf("ns(%s, %d)", number(), sample(5, 1)), sprintf("ns(%s, df = 4, intercept = TRUE)", number()),
       "ns(x, knots = c(-0.3, 0.8))", "ns(x, df = 3, Boundary.knots = c(-1, 1.5))"),
  pick("cut(x, c(-Inf, -0.5, 0.4, Inf))", "cut(k, c(2, 9, 10), include.lowest = TRUE)",
       "cut(k, breaks = c(0, 9, 10, 11), right = FALSE)"),
  sprintf("%s(when)", pick("year", "month", "day", "weekday", "yday", "quarter")),
  pick("factor(year(when))", "factor(x > 0)")
)
terms_of <- function(depth) {
  if (depth == 0 || runif(1) < 0.2) return(variable())
  side <- function() { text <- terms_of(depth - 1); if (runif(1) < 0.4) sprintf("(%s)", text) else text }
  if (runif(1) < 0.1) return(sprintf("(%s + %s + %s)^%d", variable(), variable(), side(), sample(2:3, 1)))
  paste(side(), sample(c("+", ":", "*", "/", "%in%", "-"), 1, prob = c(6, 3, 3, 2, 1, 1)), side())
}
random_formula <- function() {
  start <- sample(c("", "0 + ", "1 + ", "-1 + ", ". + ", ". - f - when + "), 1, prob = c(12, 2, 1, 1, 1, 1))
  end <- sample(c("", " - 1", " + 0 + 1", " - f:g", " + offset(log(z))"), 1, prob = c(12, 2, 1, 1, 2))
  paste0("y ~ ", start, terms_of(sample(3, 1)), end)
}

array <- function(values) sprintf("[%s]", paste(sprintf("%.13g", values), collapse = ","))
summary_of <- function(terms, data, levels) {
  frame <- model.frame(terms, data, xlev = levels)
  # Giving the levels drops the contrasts that C has set.
  for (name in grep("^C\\(", names(frame), value = TRUE)) contrasts(frame[[name]]) <- contrasts(trained[[name]])
  x <- model.matrix(terms, frame)
  assign <- attr(x, "assign")
  is_full_rank <- qr(x)$rank == ncol(x)
  x <- x[, assign > 0, drop = FALSE]
  stopifnot(nrow(x) == nrow(data))
  list(is_full_rank = is_full_rank, assign = assign[assign > 0], json = sprintf(
    "{\"rows\":%s,\"sums\":%s,\"offsets\":%s}", array(t(head(x, n_kept))),
    array(colSums(x * cos(seq_len(nrow(x))))), array(head(model.offset(frame), n_kept))))
}

cases <- character()
while (length(cases) < count) {
  text <- random_formula()
  trained <- model.frame(as.formula(text), train)
  terms <- attr(trained, "terms")
  if (length(attr(terms, "term.labels")) < sample(4, 1)) next
  if (ncol(model.matrix(terms, trained)) > 40) next
  on_train <- suppressWarnings(summary_of(terms, train, NULL))
  if (!on_train$is_full_rank) next
  on_new <- suppressWarnings(summary_of(terms, new, .getXlevels(terms, trained)))
  cases[length(cases) + 1] <- sprintf(
    "{\"formula\":%s,\"intercept\":%d,\"assign\":%s,\"train\":%s,\"new\":%s}",
    encodeString(text, quote = "\""), attr(terms, "intercept"), array(on_train$assign), on_train$json, on_new$json)
}
writeLines(c("[", paste(cases, collapse = ",\n"), "]"), file.path(folder, "cases.json"))
