//! The sorted k-distances, from which DBSCAN's radius is chosen.

use std::fmt;

use statlearn_compute::arg_max;
use statlearn_core::{Error, Features, Metric, Monitor, Result, check};
use statlearn_linalg_utils::Distances;

use super::space::{among_distances, among_rows};
use crate::neighbors::Index;

/// For each row, the least radius at which it would be a core row of [`Dbscan`](crate::Dbscan), in
/// rising order. The curve bends upwards where the clusters end and the noise begins.
///
/// It is R's `sort(dbscan::kNNdist(x, minPts - 1))`, and costs less than a fit.
///
/// ```
/// use statlearn_clustering::{KDistances, Metric};
///
/// let x = [[0.0], [1.0], [2.0], [3.0], [4.0], [50.0]];
/// let curve = KDistances::new(&x, 3, Metric::Euclidean)?;
/// assert_eq!(curve.distances(), [1.0, 1.0, 1.0, 2.0, 2.0, 47.0]);
/// assert_eq!(curve.knee(), 2.0);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct KDistances {
    distances: Vec<f64>,
}

statlearn_core::brief_debug!(KDistances { distances });

impl KDistances {
    /// Among the dense rows of `x`. A row counts as one of its own `min_points`.
    pub fn new<'a>(x: impl Into<Features<'a>>, min_points: usize, metric: Metric) -> Result<Self> {
        among_rows(x.into(), metric, |index| Self::among(&index, min_points))
    }

    /// Among points of which only the distances are known.
    pub fn from_distances(distances: &Distances, min_points: usize) -> Result<Self> {
        among_distances(distances, |index| Self::among(&index, min_points))
    }

    fn among(index: &Index<'_>, min_points: usize) -> Result<Self> {
        check_min_points(min_points, index.n_points())?;
        let costs = index.kth_costs(min_points, Monitor::default())?;
        let mut distances: Vec<f64> = costs.into_iter().map(|it| index.distance_of(it)).collect();
        distances.sort_unstable_by(f64::total_cmp);
        Ok(Self { distances })
    }

    /// The curve, from its least distance to its greatest.
    pub fn distances(&self) -> &[f64] {
        &self.distances
    }

    /// The distance at which the curve lies farthest below the line between its ends: a first guess at
    /// the radius.
    pub fn knee(&self) -> f64 {
        let last = self.distances.len() - 1;
        let slope = (self.distances[last] - self.distances[0]) / last.max(1) as f64;
        let below_line = |(rank, distance): (usize, &f64)| slope * rank as f64 - distance;
        self.distances[arg_max(self.distances.iter().enumerate().map(below_line))]
    }
}

impl fmt::Display for KDistances {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>9}  {:>11}", "core rows", "radius")?;
        for percent in [10, 25, 50, 75, 90, 95, 99] {
            let radius = self.distances[(percent * self.distances.len()).div_ceil(100) - 1];
            writeln!(f, "{percent:>8}%  {radius:>11.4e}")?;
        }
        writeln!(f, "{:>9}  {:>11.4e}", "knee", self.knee())
    }
}

pub(super) fn check_min_points(min_points: usize, n_points: usize) -> Result<()> {
    check::at_least("min_points", min_points, 1)?;
    if min_points > n_points {
        let must_be = format_args!("at most {n_points}, the number of rows");
        return Err(Error::setting("min_points", min_points, must_be));
    }
    Ok(())
}
