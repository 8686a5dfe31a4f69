//! Scores of one clustering, and comparisons of two.

mod comparison;
mod description;
mod dispersion;
mod information;
mod labeled;
mod matching;
mod silhouette;
pub(crate) mod sorted;
mod stability;
mod sweep;

pub use comparison::{Comparison, PairCounts, compare_clusterings};
pub use comparison::{co_membership_matrix, indicator_matrix};
pub use description::{ClusterDescription, Distinction, describe_clusters};
pub use dispersion::{calinski_harabasz, davies_bouldin, within_sum_of_squares};
pub use information::Normalization;
pub use labeled::Clustering;
pub use matching::Matching;
pub use silhouette::{Silhouette, silhouette, silhouette_of_distances, silhouette_with};
pub use stability::{ClusterStability, Stability};
pub use sweep::{SilhouetteSweep, Sweep};
