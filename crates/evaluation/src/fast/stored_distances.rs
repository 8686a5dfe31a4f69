//! Mean distances from a stored matrix, which is read once, in the order of its storage.
//!
//! Each distance adds to a sum of both its rows. That takes n × k sums, at most twice the size of the matrix.

use statlearn_compute::slices::add_scaled;
use statlearn_core::{Result, try_zeros};
use statlearn_linalg_utils::Distances;

use crate::clusters::sorted::{MeanDistances, SortedRows};

pub(crate) fn means_of_stored(
    distances: &Distances,
    sorted: &SortedRows,
) -> Result<Vec<MeanDistances>> {
    let n_rows = distances.n_points();
    let mut point_of = vec![None; n_rows];
    let mut cluster_of = vec![0; n_rows];
    // Rows that do not count keep a share of 0.
    let mut share_of = vec![0.0; n_rows];
    for (index, cluster) in sorted.clusters.iter().enumerate() {
        for point in cluster.span.clone() {
            let row = sorted.rows[point];
            point_of[row] = Some(point);
            cluster_of[row] = index;
            share_of[row] = sorted.shares[point];
        }
    }

    // For each cluster and then each row, what the cluster's earlier rows add to the mean distance.
    let mut from_earlier: Vec<f64> =
        try_zeros("the distances to each cluster", sorted.clusters.len(), n_rows)?;
    let mut means = vec![MeanDistances::default(); sorted.n_points()];
    for row in 0..n_rows {
        let Some(point) = point_of[row] else { continue };
        let later = row + 1..n_rows;
        let to_later = distances.after(row);
        let own_cluster = &mut from_earlier[cluster_of[row] * n_rows..];
        add_scaled(&mut own_cluster[later.clone()], share_of[row], to_later);

        let mut sums = Vec::from_iter(from_earlier[row..].iter().step_by(n_rows).copied());
        let later_rows = cluster_of[later.clone()].iter().zip(&share_of[later]);
        for (distance, (&cluster, share)) in to_later.iter().zip(later_rows) {
            sums[cluster] += distance * share;
        }
        means[point] = sorted.own_and_nearest(point, sums.into_iter());
    }
    Ok(means)
}
