//! The estimators as a config file gives them.

use serde::{Deserialize, Deserializer};
use statlearn_core::{Metric, configurable};

use crate::{
    Agglomerative, ClusterSelection, Covariance, Dbscan, Divisive, Gaussian, Hdbscan, KMeans,
    KMedoids, Linkage, Mixture, SphericalKMeans, Trimming,
};

configurable!(Agglomerative::new(linkage: Linkage), metric: Metric);
configurable!(Divisive::new(), metric: Metric);
configurable!(
    KMeans::new(k: usize),
    restarts: usize,
    max_iterations: usize,
    tolerance: f64,
    trim: f64,
    seed: u64,
);
configurable!(
    SphericalKMeans::new(k: usize),
    restarts: usize,
    max_iterations: usize,
    tolerance: f64,
    seed: u64,
);
configurable!(
    KMedoids::new(k: usize),
    metric: Metric,
    restarts: usize,
    sample_size: usize,
    max_iterations: usize,
    seed: u64,
);
configurable!(Dbscan::new(radius: f64), min_points: usize, metric: Metric);
configurable!(
    Hdbscan::new(min_cluster_size: usize),
    min_points: usize,
    metric: Metric,
    selection: ClusterSelection,
    allow_single_cluster: bool,
);

/// A mixture of Gaussians, with the family's settings beside the mixture's own.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MixtureSettings {
    k: usize,
    #[serde(default)]
    covariance: Covariance,
    regularization: Option<f64>,
    max_eigenvalue_ratio: Option<f64>,
    #[serde(default)]
    hard: bool,
    trim: Option<f64>,
    trimming: Option<Trimming>,
    restarts: Option<usize>,
    max_iterations: Option<usize>,
    tolerance: Option<f64>,
    seed: Option<u64>,
}

impl<'de> Deserialize<'de> for Mixture {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = MixtureSettings::deserialize(deserializer)?;
        let mut family = Gaussian::new(file.covariance);
        family = file.regularization.into_iter().fold(family, Gaussian::regularization);
        family = file.max_eigenvalue_ratio.into_iter().fold(family, Gaussian::max_eigenvalue_ratio);
        let mut mixture = Self::of(family, file.k);
        mixture = file.trim.into_iter().fold(mixture, Self::trim);
        mixture = file.trimming.into_iter().fold(mixture, Self::trimming);
        mixture = file.restarts.into_iter().fold(mixture, Self::restarts);
        mixture = file.max_iterations.into_iter().fold(mixture, Self::max_iterations);
        mixture = file.tolerance.into_iter().fold(mixture, Self::tolerance);
        mixture = file.seed.into_iter().fold(mixture, Self::seed);
        Ok(if file.hard { mixture.hard() } else { mixture })
    }
}
