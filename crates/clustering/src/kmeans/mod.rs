//! k-means: Lloyd's iterations from k-means++ starts.
//!
//! `lloyd`, `plus_plus` and `cluster_sums` hold the method, and `fast` holds what makes it quick.

mod centers;
mod cluster_sums;
mod estimator;
mod fast;
mod gap_statistic;
mod in_memory;
mod inertia_curve;
mod lloyd;
mod mini_batch;
mod model;
mod plus_plus;
mod points;
#[cfg(feature = "serde")]
mod saved;
mod spherical;
#[cfg(feature = "stream")]
pub(crate) mod streamed;

pub use estimator::KMeans;
pub use gap_statistic::GapStatistic;
pub use inertia_curve::InertiaCurve;
pub use mini_batch::KMeansStream;
pub use model::KMeansModel;
pub use spherical::{SphericalKMeans, SphericalKMeansModel};
