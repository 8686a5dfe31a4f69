//! A fitted k-medoids model.

use std::fmt;

use statlearn_compute::distance::MetricPoints;
use statlearn_core::{
    Accepts, Assignments, Error, ErrorKind, Features, Metric, Names, OwnedFeatures, Report, Result,
    brief_debug, impl_model,
};
use statlearn_linalg_utils::Distances;

use super::fast::Measured;
use super::swaps::Nearest;

/// The medoids that [`KMedoids`](crate::KMedoids) found. Clusters are numbered in the order of their rows.
#[derive(Clone)]
pub struct KMedoidsModel {
    medoid_rows: Vec<usize>,
    /// `None` after a fit to distances.
    medoids: Option<(OwnedFeatures, Metric)>,
    assignments: Assignments,
    total_deviation: f64,
    report: Report,
}

brief_debug!(KMedoidsModel { medoid_rows, assignments, total_deviation, report });
impl_model!(Predict<Assignments> for KMedoidsModel);

impl KMedoidsModel {
    /// `points` are the rows of `x`.
    pub(super) fn of_rows(
        medoid_rows: Vec<usize>,
        x: Features<'_>,
        metric: Metric,
        points: &MetricPoints,
        weights: &[f64],
        report: Report,
    ) -> Result<Self> {
        let medoids = x.select(&medoid_rows)?;
        let nearest = nearest_medoids(medoids.view(), points)?;
        let model = Self::new(medoid_rows, &nearest, |row| weights[row], report)?;
        Ok(Self { medoids: Some((medoids, metric)), ..model })
    }

    pub(super) fn of_distances(
        medoid_rows: Vec<usize>,
        distances: &Distances,
        report: Report,
    ) -> Result<Self> {
        let mut nearest = vec![Nearest::NONE; distances.n_points()];
        for (cluster, &medoid) in medoid_rows.iter().enumerate() {
            for (row, nearest) in nearest.iter_mut().enumerate() {
                nearest.offer(cluster, distances.get(row, medoid).unwrap_or_default());
            }
        }
        // Distances that are no metric can put a medoid at 0 from another.
        for (cluster, &medoid) in medoid_rows.iter().enumerate() {
            nearest[medoid].medoids[0] = cluster as u32;
        }
        Self::new(medoid_rows, &nearest, |_| 1.0, report)
    }

    fn new(
        medoid_rows: Vec<usize>,
        nearest: &[Nearest],
        weight: impl Fn(usize) -> f64,
        report: Report,
    ) -> Result<Self> {
        let deviations = nearest.iter().enumerate().map(|(row, it)| weight(row) * it.distances[0]);
        let total_deviation: f64 = deviations.sum();
        if !total_deviation.is_finite() {
            let message = "the total deviation overflows; rescale the rows or the weights";
            return Err(Error::new(ErrorKind::Numerical, message));
        }
        let assignments = assign(nearest, medoid_rows.len())?;
        Ok(Self { medoid_rows, medoids: None, assignments, total_deviation, report })
    }

    pub(super) fn with_note(self, note: String) -> Self {
        Self { report: self.report.with_note(note), ..self }
    }

    /// The training row that is each cluster's medoid.
    pub fn medoid_rows(&self) -> &[usize] {
        &self.medoid_rows
    }

    /// The medoids, one in each row; `None` after a fit to distances.
    pub fn medoids(&self) -> Option<Features<'_>> {
        self.medoids.as_ref().map(|(medoids, _)| medoids.view())
    }

    /// The number of clusters.
    pub fn n_clusters(&self) -> usize {
        self.medoid_rows.len()
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        self.medoids().unwrap_or(Features::column::<f64>(&[])).column_names()
    }

    /// The cluster of each training row.
    pub fn assignments(&self) -> &Assignments {
        &self.assignments
    }

    /// The weighted sum of the training rows' distances from their medoids. R's `pam` gives the mean.
    pub fn total_deviation(&self) -> f64 {
        self.total_deviation
    }

    /// How the best search ended. Its iterations are passes over the rows.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The nearest medoid of each row, the first of equals.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Assignments> {
        assign(&self.nearest(x.into())?, self.n_clusters())
    }

    /// The distance of each row from its nearest medoid.
    pub fn distances<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        Ok(self.nearest(x.into())?.iter().map(|nearest| nearest.distances[0]).collect())
    }

    fn nearest(&self, x: Features<'_>) -> Result<Vec<Nearest>> {
        let Some((medoids, metric)) = &self.medoids else {
            let message =
                "a model that was fitted to distances has no rows to compare new ones with";
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        Accepts::dense("KMedoids").prediction(x, medoids.n_columns())?;
        self.names().check(x)?;
        if x.n_rows() == 0 {
            return Ok(Vec::new());
        }
        let points = MetricPoints::new(medoids.view(), *metric)?.alike(x)?;
        let nearest = nearest_medoids(medoids.view(), &points)?;
        if nearest.iter().any(|nearest| nearest.distances[0].is_infinite()) {
            return Err(x.non_finite_error());
        }
        Ok(nearest)
    }
}

fn nearest_medoids(medoids: Features<'_>, points: &MetricPoints) -> Result<Vec<Nearest>> {
    let mut nearest = vec![Nearest::NONE; points.n_points()];
    Measured::new(&points.alike(medoids)?)?.visit_pairs(points, &mut nearest, Nearest::offer);
    Ok(nearest)
}

fn assign(nearest: &[Nearest], k: usize) -> Result<Assignments> {
    Assignments::from_codes(nearest.iter().map(|nearest| nearest.medoids[0]).collect(), k)
}

impl fmt::Display for KMedoidsModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { total_deviation, report, .. } = self;
        let k = self.n_clusters();
        write!(f, "k-medoids with {k} clusters: total deviation {total_deviation:.4e}; {report}")
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::check;

    use super::{Assignments, KMedoidsModel, Report, Result};
    use crate::saved_rows::{RowsV1, load_rows, save_rows};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        medoid_rows: Vec<usize>,
        medoids: Option<RowsV1>,
        assignments: Assignments,
        total_deviation: f64,
        report: Report,
    }

    impl KMedoidsModel {
        fn to_wire(&self) -> V1 {
            let Self { medoid_rows, medoids, assignments, total_deviation, report } = self.clone();
            let medoids = medoids.map(|(rows, metric)| save_rows(&rows, metric));
            V1 { medoid_rows, medoids, assignments, total_deviation, report }
        }

        fn from_wire(wire: V1) -> Result<Self> {
            let V1 { medoid_rows, medoids, assignments, total_deviation, report } = wire;
            check::at_least("the number of medoids", medoid_rows.len(), 1)?;
            check::length("medoid_rows", medoid_rows.len(), assignments.n_clusters())?;
            check::non_negative("total_deviation", total_deviation)?;
            let medoids = medoids.map(|rows| load_rows(rows, medoid_rows.len())).transpose()?;
            Ok(Self { medoid_rows, medoids, assignments, total_deviation, report })
        }
    }

    statlearn_core::saved_model!(KMedoidsModel as "KMedoidsModel", version 1 as V1);
}
