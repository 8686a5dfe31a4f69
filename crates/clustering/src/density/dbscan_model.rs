//! A fitted DBSCAN.

use std::fmt;

use statlearn_core::{Assignments, Features, Names, Result, brief_debug, impl_model};

use super::kept_rows::{KeptRows, Reach};
use super::space::summary;

/// The clusters that [`Dbscan`](crate::Dbscan) found, with a copy of their core rows.
#[derive(Clone)]
pub struct DbscanModel {
    pub(super) radius: f64,
    pub(super) assignments: Assignments,
    pub(super) core_rows: Vec<usize>,
    /// `None` after a fit to distances.
    pub(super) kept: Option<KeptRows>,
}

brief_debug!(DbscanModel { radius, assignments, core_rows });
impl_model!(Predict<Assignments> for DbscanModel);

impl DbscanModel {
    /// The cluster of each training row, numbered by their first rows. Noise is marked as trimmed.
    pub fn assignments(&self) -> &Assignments {
        &self.assignments
    }

    /// The number of clusters.
    pub fn n_clusters(&self) -> usize {
        self.assignments.n_clusters()
    }

    /// The training rows that are core rows, in order.
    pub fn core_rows(&self) -> &[usize] {
        &self.core_rows
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        KeptRows::names(self.kept.as_ref())
    }

    /// The cluster of each row's nearest core row within the radius. Other rows are marked as trimmed.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Assignments> {
        let reach = Reach { floor_of: &|_| 0.0, k: None, radius: self.radius };
        let nearest = KeptRows::required(self.kept.as_ref())?.nearest("Dbscan", x.into(), reach)?;
        let clusters = nearest.into_iter().map(|it| self.assignments.get(self.core_rows[it?.row]));
        Assignments::new(clusters, self.n_clusters())
    }
}

impl fmt::Display for DbscanModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DBSCAN: {}", summary(&self.assignments))
    }
}
