//! k-means, robust mixtures and hierarchical clustering.

mod hierarchy;
mod kmeans;
mod restarts;
mod trimming;

pub use hierarchy::{Agglomerative, Dendrogram, Divisive, Linkage, Merge};
pub use kmeans::{KMeans, KMeansModel, KMeansStream};
pub use statlearn_core::{
    Assignments, Data, Error, ErrorKind, Features, Fit, Metric, OwnedFeatures, Predict,
    Probabilities, Progress, Random, Report, Result, Transform, faer,
};
pub use statlearn_linalg_utils::distance::Distances;
