//! Mean cosine and correlation distances in O(nkp), from the clusters' centroids.
//!
//! Between unit vectors, the cosine distance is half the squared distance. And the mean squared distance to a
//! cluster is that to its centroid, plus its variance. The benchmark `features/10000x30/silhouette/Cosine`
//! gains by this.

use std::ops::Range;

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::parallel;
use statlearn_core::{Monitor, Result};

use super::distance::squared_distance;
use super::tasks::items_per_task;
use crate::clusters::sorted::{MeanDistances, SortedRows};

struct ClusterMoments {
    centroid: Vec<f64>,
    variance: f64,
}

/// The mean squared distances of each point.
pub(crate) fn mean_squares(
    points: &MetricPoints,
    sorted: &SortedRows,
    monitor: Monitor<'_>,
) -> Result<Vec<MeanDistances>> {
    let spans = sorted.clusters.iter().map(|cluster| cluster.span.clone());
    let clusters = Vec::from_iter(spans.map(|span| moments(points, &sorted.shares, span)));
    let of_point = |point: usize| {
        let mean_square = |cluster: &ClusterMoments| {
            squared_distance(points.row(point), &cluster.centroid) + cluster.variance
        };
        sorted.own_and_nearest(point, clusters.iter().map(mean_square))
    };
    let block = items_per_task(clusters.len(), points.n_features());
    let blocks = parallel::map(parallel::blocks(0..sorted.n_points(), block), |range| {
        monitor.step("row", range.start, Some(sorted.n_points()))?;
        Ok(Vec::from_iter(range.map(of_point)))
    });
    Ok(blocks.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

fn moments(points: &MetricPoints, shares: &[f64], span: Range<usize>) -> ClusterMoments {
    // Sums are taken about the first point, so equal points have a variance of exactly 0.
    let first = points.row(span.start);
    let mut centroid = first.to_vec();
    for point in span.clone() {
        for ((mean, value), first) in centroid.iter_mut().zip(points.row(point)).zip(first) {
            *mean += shares[point] * (value - first);
        }
    }
    let term = |point: usize| shares[point] * squared_distance(points.row(point), &centroid);
    let variance = span.map(term).sum();
    ClusterMoments { centroid, variance }
}
