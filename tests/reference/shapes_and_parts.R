# Writes shapes_and_parts_r.json, from R's dbscan, cluster, pls and stats. Run it from this folder.
sample_data <- function(name) read.csv(file.path("../../crates/data/samples", paste0(name, ".csv")))
wine <- as.matrix(sample_data("wine")[, 1:13])
cancer <- as.matrix(sample_data("breast_cancer")[, 1:30])
diabetes <- sample_data("diabetes")
# Flavanoids, colour and the ratio of optical densities.
pigments <- wine[, c(7, 10, 12)]

density <- dbscan::dbscan(pigments, 0.505, 5)
hierarchy <- dbscan::hdbscan(pigments, 6)

medoids <- function(fit) list(rows = sort(fit$id.med) - 1, mean = fit$objective[["swap"]])
hitters <- read.csv("islr/Hitters.csv", stringsAsFactors = TRUE)[1:120, ]
gower <- cluster::daisy(hitters, metric = "gower")
seats <- read.csv("islr/Carseats.csv", stringsAsFactors = TRUE)[1:12, c("Price", "ShelveLoc", "Education", "US")]
seats$ShelveLoc <- ordered(seats$ShelveLoc, c("Bad", "Medium", "Good"))
seats$Education <- factor(seats$Education)
seats$US <- seats$US == "Yes"
scaling <- cmdscale(gower, 3, eig = TRUE)

x <- as.matrix(diabetes[, 1:10])
y <- diabetes[, 11]
folds <- split(seq_along(y), seq_along(y) %% 5)
one <- pls::plsr(y ~ x, 8, validation = "CV", segments = folds)
many <- pls::plsr(cancer[, c(21, 22, 24)] ~ cancer[, 1:20], 4, scale = TRUE)

pca <- prcomp(wine, scale. = TRUE)
rotated <- unclass(varimax(pca$rotation[, 1:3] %*% diag(pca$sdev[1:3]), eps = 1e-15)$loadings)

out <- list(
  dbscan = list(labels = density$cluster - 1, cores = which(dbscan::is.corepoint(pigments, 0.505, 5)) - 1),
  k_distances = unname(sort(dbscan::kNNdist(pigments, 4))),
  hdbscan = list(labels = hierarchy$cluster - 1, cores = unname(hierarchy$coredist)),
  pam = list(
    wine = medoids(cluster::pam(wine, 3)),
    cancer = medoids(cluster::pam(cancer, 6, metric = "manhattan")),
    hitters = medoids(cluster::pam(gower, 4))
  ),
  gower = list(
    hitters = as.vector(gower)[1:250],
    seats = as.vector(cluster::daisy(seats, metric = "gower", weights = c(3, 1, 0.5, 1)))
  ),
  scaling = list(eigenvalues = scaling$eig[1:3], first = unname(scaling$points[1:4, ])),
  pls = list(
    coefficients = as.vector(coef(one, 3, intercept = TRUE)),
    x_ratios = unname(pls::explvar(one)[1:3]) / 100,
    cv_errors = as.vector(one$validation$PRESS) / length(y),
    many = unname(fitted(many)[1:4, , 4])
  ),
  varimax = unname(t(rotated[, order(-colSums(rotated^2))]))
)
jsonlite::write_json(out, "shapes_and_parts_r.json", digits = NA)
