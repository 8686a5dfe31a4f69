//! k-means, k-medoids, robust mixtures, and hierarchical and density clustering.
//!
//! ```
//! use statlearn_clustering::{Agglomerative, KMeans, Linkage, Mixture};
//!
//! let x = [[0.0, 0.1], [0.4, 1.0], [1.0, 0.3], [8.0, 8.2], [8.3, 9.0], [9.0, 8.1], [60.0, -40.0]];
//!
//! // Plain k-means spends a cluster on the last row. Trimming sets it aside.
//! assert!(KMeans::new(2).fit(&x)?.assignments().sizes().contains(&1));
//! let clusters = KMeans::new(2).trim(0.1).fit(&x)?;
//! assert_eq!(clusters.assignments().sizes(), [3, 3]);
//!
//! // A mixture also learns each cluster's shape, and gives probabilities.
//! let mixture = Mixture::new(2).trim(0.1).fit(&x)?;
//! assert_eq!(mixture.outliers(&[[0.5, 0.5], [4.0, 4.0]], 0.99)?, [false, true]);
//!
//! // A hierarchy holds the clusters for every k at once.
//! let tree = Agglomerative::new(Linkage::Ward).fit(&x)?;
//! assert_eq!(tree.cut(3)?.labels()?, [0, 0, 0, 1, 1, 1, 2]);
//! # Ok::<(), statlearn_clustering::Error>(())
//! ```
//!
//! | to do this | use |
//! |---|---|
//! | find k centers, in memory or from a stream | [`KMeans`], [`KMeansStream`] |
//! | cluster by angle, as for text and embeddings | [`SphericalKMeans`] |
//! | find k typical rows, under any metric or from [`Distances`] | [`KMedoids`] |
//! | find clusters of any shape, and noise | [`Hdbscan`], or [`Dbscan`] with [`KDistances`] |
//! | fit a mixture, hard or soft, trimmed or not | [`Mixture`] |
//! | choose its components | [`Gaussian`], [`Laplace`], [`EllipticalLaplace`], [`Bernoulli`], [`BinaryProfile`], or a [`Component`] of your own |
//! | choose k | [`KMeans::inertia_curve`], [`KMeans::gap_statistic`], [`Mixture::bic_sweep`] |
//! | build a hierarchy, from rows or [`Distances`] | [`Agglomerative`], [`Divisive`], [`Dendrogram`] |

mod choosing;
#[cfg(feature = "serde")]
mod config;
mod density;
mod hierarchy;
mod kmeans;
mod medoids;
mod mixture;
mod neighbors;
mod restarts;
#[cfg(feature = "serde")]
mod saved_rows;
mod sketch;
#[cfg(test)]
mod testing;
mod trimming;

pub use density::{
    ClusterSelection, CondensedCluster, CondensedTree, Dbscan, DbscanModel, Departure, Hdbscan,
    HdbscanModel, KDistances,
};
pub use hierarchy::{Agglomerative, Dendrogram, Divisive, Linkage, Merge};
pub use kmeans::{
    GapStatistic, InertiaCurve, KMeans, KMeansModel, KMeansStream, SphericalKMeans,
    SphericalKMeansModel,
};
pub use medoids::{KMedoids, KMedoidsModel};
pub use mixture::{
    Bernoulli, BernoulliParameters, BicEntry, BicSweep, BinaryProfile, Component, Covariance, Draw,
    Ellipse, EllipticalLaplace, EllipticalLaplaceParameters, Gaussian, GaussianParameters,
    IntoSamples, Invariance, Iteration, Laplace, LaplaceParameters, Memberships, Mixture,
    MixtureModel, MixtureParameters, Profile, Read, Replicated, RowParameters, Sample, SampleData,
    Samples, Trimming, UnweightedComponent,
};
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
pub use statlearn_core::{
    Assignments, Data, Error, ErrorKind, Features, Fit, Metric, Names, OwnedFeatures, Pipeline,
    PipelineModel, Predict, Probabilities, Progress, Random, Report, Result, Transform, faer,
};
pub use statlearn_linalg_utils::Distances;
pub use statlearn_linalg_utils::{Standardize, StandardizeModel};

/// Adds this crate's passes and stages.
#[cfg(feature = "stream")]
#[doc(hidden)]
pub fn register(registry: &mut statlearn_core::stream::Registry) {
    kmeans::streamed::register(registry);
    mixture::streamed::register(registry);
}
