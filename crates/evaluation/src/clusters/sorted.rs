//! Points sorted by cluster, and the two mean distances that a silhouette needs of each.

use std::ops::Range;

use statlearn_core::{Assignments, Result, try_zeros};

use crate::undefined::undefined;
use crate::weighted::Weighted;

pub(crate) struct Cluster {
    /// Its number in the assignments.
    pub label: usize,
    /// The positions of its points.
    pub span: Range<usize>,
    pub weight: f64,
}

/// The rows that have a cluster and a weight, as *points*: sorted by cluster, the smallest cluster first.
pub(crate) struct SortedRows {
    /// The row of each point.
    pub rows: Vec<usize>,
    /// Each point's share of its cluster's weight.
    pub shares: Vec<f64>,
    pub clusters: Vec<Cluster>,
}

/// From one point, in any one unit.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct MeanDistances {
    /// To its own cluster, itself included.
    pub own: f64,
    /// To the nearest other cluster.
    pub nearest: f64,
}

impl SortedRows {
    pub fn new(n_rows: usize, assignments: &Assignments, weights: Weighted<'_>) -> Result<Self> {
        weights.check(n_rows, "clusters", assignments.len())?;
        let label_of = |row: usize| assignments.codes()[row] as usize;
        let is_kept = |&row: &usize| assignments.get(row).is_some() && weights.of(row) > 0.0;
        let mut rows: Vec<usize> = (0..n_rows).filter(is_kept).collect();
        let mut sizes: Vec<usize> = try_zeros("the clusters' sizes", assignments.n_clusters(), 1)?;
        for &row in &rows {
            sizes[label_of(row)] += 1;
        }
        rows.sort_by_key(|&row| (sizes[label_of(row)], label_of(row)));

        let mut shares = Vec::new();
        let mut clusters = Vec::new();
        for members in rows.chunk_by(|&a, &b| label_of(a) == label_of(b)) {
            let label = label_of(members[0]);
            let weight: f64 = members.iter().map(|&row| weights.of(row)).sum();
            if members.len() > 1 && weight <= 1.0 {
                let because = format!(
                    "cluster {label} has weight {weight}; weights count rows, so raise them"
                );
                return Err(undefined("the silhouette", because));
            }
            clusters.push(Cluster {
                label,
                span: shares.len()..shares.len() + members.len(),
                weight,
            });
            shares.extend(members.iter().map(|&row| weights.of(row) / weight));
        }
        if clusters.len() < 2 {
            return Err(undefined("the silhouette", "it needs at least two clusters"));
        }
        Ok(Self { rows, shares, clusters })
    }

    pub fn n_points(&self) -> usize {
        self.rows.len()
    }

    /// Picks from a point's mean distance to each cluster.
    pub fn own_and_nearest(&self, point: usize, means: impl Iterator<Item = f64>) -> MeanDistances {
        let mut picked = MeanDistances { own: 0.0, nearest: f64::INFINITY };
        for (cluster, mean) in self.clusters.iter().zip(means) {
            if cluster.span.contains(&point) {
                picked.own = mean;
            } else {
                picked.nearest = picked.nearest.min(mean);
            }
        }
        picked
    }
}
