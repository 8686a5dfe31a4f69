//! What makes the metrics fast: SIMD, bit sets, a sort in linear time, and the sizes of parallel tasks.
//!
//! Nothing here defines a metric.

pub(crate) mod tasks;

// Sums over rows.
pub(crate) mod binary_losses;
pub(crate) mod blocked_mean;
pub(crate) mod counting;
pub(crate) mod row_set;

// Ranks of scores.
mod bucket_sort;
pub(crate) mod ranked;
mod score_grid;

// Distances within and between clusters.
pub(crate) mod clustered_rows;
pub(crate) mod distance;
mod distance_tile;
pub(crate) mod mean_distances;
pub(crate) mod mean_squares;
pub(crate) mod stored_distances;
