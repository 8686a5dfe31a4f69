# Writes evaluation_proc.json: pROC's answers for pairs of breast cancer measurements as scores.
# Usage, from this folder: Rscript evaluation_proc.R [CASES] > evaluation_proc.json
suppressMessages(library(pROC))
count <- as.integer(c(commandArgs(TRUE), 6)[1])
cancer <- read.csv("../../crates/data/samples/breast_cancer.csv")
set.seed(1)
cases <- lapply(seq_len(count), function(case) {
  rows <- if (case == 1) 569 else sample(60:569, 1)
  columns <- sample(30, 2)
  curves <- lapply(columns, function(column) {
    roc(cancer$diagnosis[1:rows], cancer[1:rows, column], levels = c("benign", "malignant"), direction = "<")
  })
  test <- roc.test(curves[[1]], curves[[2]], method = "delong")
  best <- coords(curves[[1]], "best", ret = "youden")$youden[1]
  values <- c(ci.auc(curves[[1]], 0.9), sqrt(var(curves[[1]])), test$statistic, test$p.value, test$conf.int, best)
  list(rows = rows, columns = columns - 1, values = unname(values))
})
cat(jsonlite::toJSON(cases, digits = NA, auto_unbox = TRUE), "\n", sep = "")
