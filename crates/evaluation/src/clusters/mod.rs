//! Scores of one clustering, and comparisons of two.

mod comparison;
mod dispersion;
mod information;
mod matching;
mod silhouette;
pub(crate) mod sorted;
mod sweep;

pub use comparison::{Comparison, PairCounts, compare_clusterings};
pub use comparison::{co_membership_matrix, indicator_matrix};
pub use dispersion::{calinski_harabasz, davies_bouldin, within_sum_of_squares};
pub use information::Normalization;
pub use matching::Matching;
pub use silhouette::{Silhouette, silhouette, silhouette_of_distances, silhouette_with};
pub use sweep::{SilhouetteSweep, Sweep};
