# Writes clustering_r.json, from R's stats, cluster and mclust. Run it from this folder.
suppressMessages(library(mclust))

sample_data <- function(name) read.csv(file.path("../../crates/data/samples", paste0(name, ".csv")))
wine <- sample_data("wine")[, 1:13]
faithful <- sample_data("old_faithful")

summarise <- function(tree) list(heights = sort(tree$height), clusters = unname(cutree(tree, 7)) - 1)
methods <- c("single", "complete", "average", "mcquitty", "ward.D2")
trees <- lapply(setNames(methods, methods), function(method) summarise(hclust(dist(wine), method)))
trees$diana <- summarise(as.hclust(cluster::diana(wine)))

models <- c("VVV", "EEE", "VVI", "VII")
mixtures <- lapply(setNames(models, models), function(model) {
  fit <- Mclust(faithful, 2, model, control = emControl(tol = 1e-13), verbose = FALSE)
  c(fit$loglik, -fit$bic, -fit$icl)
})

jsonlite::write_json(list(trees = trees, mixtures = mixtures), "clustering_r.json", digits = NA)
