//! What the density methods do before and after their searches.

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::parallel;
use statlearn_core::{Assignments, Features, Metric, Result};
use statlearn_linalg_utils::Distances;

use crate::hierarchy::link::check_size;
use crate::neighbors::Index;

pub(super) const NOISE: u32 = Assignments::TRIMMED;

/// A search takes at least this many multiply-adds for each pair of a few points.
const WORK_PER_PAIR: usize = 4;

fn work(n_points: usize) -> usize {
    n_points.saturating_mul(n_points).saturating_mul(WORK_PER_PAIR)
}

/// Runs a method on the rows of `x`.
pub(super) fn among_rows<R: Send>(
    x: Features<'_>,
    metric: Metric,
    method: impl FnOnce(Index<'_>) -> Result<R> + Send,
) -> Result<R> {
    check_size(x.n_rows())?;
    let points = MetricPoints::new(x, metric)?;
    parallel::enter(work(x.n_rows()), || method(Index::new(&points)?))
}

/// Runs a method on points of which only the distances are known.
pub(super) fn among_distances<R: Send>(
    distances: &Distances,
    method: impl FnOnce(Index<'_>) -> Result<R> + Send,
) -> Result<R> {
    parallel::enter(work(distances.n_points()), || method(Index::given(distances)))
}

/// Numbers the clusters in the order of their first rows. Each of the `labels` is [`NOISE`] or below
/// `n_labels`. Returns the label of each cluster too.
pub(super) fn number_by_first_row(
    mut labels: Vec<u32>,
    n_labels: usize,
) -> Result<(Assignments, Vec<usize>)> {
    let mut numbers = vec![NOISE; n_labels];
    let mut seen = Vec::new();
    for label in labels.iter_mut().filter(|label| **label != NOISE) {
        let number = &mut numbers[*label as usize];
        if *number == NOISE {
            *number = seen.len() as u32;
            seen.push(*label as usize);
        }
        *label = *number;
    }
    Ok((Assignments::from_codes(labels, seen.len())?, seen))
}

/// Such as `3 clusters and 12 rows of noise, in 150 rows`.
pub(super) fn summary(assignments: &Assignments) -> String {
    let n_noise = assignments.trimmed().len();
    let n_clusters = assignments.n_clusters();
    format!("{n_clusters} clusters and {n_noise} rows of noise, in {} rows", assignments.len())
}
