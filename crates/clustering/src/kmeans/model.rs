//! A fitted k-means model.

use std::fmt;

use statlearn_compute::ByRows;
use statlearn_core::faer::MatRef;
use statlearn_core::{Assignments, Features, Names, OwnedFeatures, Report, Result, impl_model};

use super::centers::Centers;
use super::fast::Predictor;
use super::lloyd::Solution;
use super::points::{ACCEPTS, Points};

/// The centers that [`KMeans`](super::KMeans) found, or that were given.
///
/// ```
/// use statlearn_clustering::KMeansModel;
///
/// let model = KMeansModel::from_centers(&[[0.0, 0.0], [3.0, 4.0]])?;
/// assert_eq!(model.predict(&[[3.0, 3.0]])?.labels()?, [1]);
/// assert_eq!(model.transform(&[[0.0, 0.0]])?.get(0, 1), Some(5.0));
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Clone)]
pub struct KMeansModel {
    pub(super) centers: Centers,
    pub(super) assignments: Assignments,
    inertia: f64,
    pub(super) squared_cutoff: Option<f64>,
    report: Report,
    predictor: Predictor,
    names: Names,
    distance_names: Names,
}

statlearn_core::brief_debug!(KMeansModel { centers, assignments, inertia, report });

impl KMeansModel {
    pub(super) fn new(
        solution: Solution,
        assignments: Assignments,
        squared_cutoff: Option<f64>,
    ) -> Self {
        let Solution { centers, inertia, report } = solution;
        Self {
            centers,
            assignments,
            inertia,
            squared_cutoff,
            report,
            predictor: Predictor::default(),
            names: Names::default(),
            distance_names: Names::default(),
        }
    }

    pub(crate) fn named(self, names: &Names) -> Result<Self> {
        names.check_length(self.n_features())?;
        let of_each = |_| Names::new((0..self.n_clusters()).map(|j| format!("distance_to_{j}")));
        let distance_names = names.columns().map(of_each).unwrap_or_default();
        Ok(Self { names: names.clone(), distance_names, ..self })
    }

    /// A model with known centers, one in each row. It has seen no training rows.
    pub fn from_centers<'a>(centers: impl Into<Features<'a>>) -> Result<Self> {
        let centers = centers.into();
        let names = centers.column_names();
        let centers = Centers::from_features(centers)?;
        centers.check_resolved()?;
        let no_rows = Assignments::from_codes(Vec::new(), centers.k())?;
        let solution = Solution { centers, inertia: 0.0, report: Report::new(0, true) };
        Self::new(solution, no_rows, None).named(names)
    }

    /// The centers, one in each row.
    pub fn centers(&self) -> MatRef<'_, f64> {
        self.centers.as_mat()
    }

    /// The number of clusters.
    pub fn n_clusters(&self) -> usize {
        self.centers.k()
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.centers.n_features()
    }

    /// The cluster of each training row, and which were trimmed.
    pub fn assignments(&self) -> &Assignments {
        &self.assignments
    }

    /// The within-cluster sum of squares of the training rows that were not trimmed.
    pub fn inertia(&self) -> f64 {
        self.inertia
    }

    /// With trimming, the largest distance of a kept row from its center.
    pub fn cutoff(&self) -> Option<f64> {
        self.squared_cutoff.map(f64::sqrt)
    }

    /// How the best start ended.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The nearest center of each row, the first of equals. Rows beyond the
    /// [`cutoff`](Self::cutoff) are marked as trimmed.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Assignments> {
        let labels = self.with_points(x.into(), |points| self.label(points))?;
        Assignments::from_codes(labels, self.n_clusters())
    }

    /// The squared distance of each row from its nearest center.
    pub fn squared_distances<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.with_points(x.into(), |points| self.distances_from(points, &self.nearest(points)?))
    }

    /// The distance of each row from each center, with a column for each center.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let x = x.into();
        let is_single_precision = x.is_f32() && !x.is_sparse();
        let distances = self.with_points(x, |points| {
            if is_single_precision {
                self.predictor.all_distances::<f32>(points, &self.centers)
            } else {
                self.predictor.all_distances::<f64>(points, &self.centers)
            }
        })?;
        Ok(distances.with_names(self.distance_names.clone()))
    }

    fn with_points<R>(
        &self,
        x: Features<'_>,
        work: impl FnOnce(&Points<'_>) -> Result<R>,
    ) -> Result<R> {
        ACCEPTS.prediction(x, self.n_features())?;
        self.names.check(x)?;
        work(&Points::new(ByRows::new(x)?.view(), None)?)
    }

    fn label(&self, points: &Points<'_>) -> Result<Vec<u32>> {
        let mut labels = self.nearest(points)?;
        if let Some(cutoff) = self.squared_cutoff {
            let distances = self.distances_from(points, &labels)?;
            for (label, distance) in labels.iter_mut().zip(distances) {
                if distance > cutoff {
                    *label = Assignments::TRIMMED;
                }
            }
        }
        Ok(labels)
    }

    pub(super) fn nearest(&self, points: &Points<'_>) -> Result<Vec<u32>> {
        self.predictor.nearest(points, &self.centers)
    }

    /// The squared distance of each row from the center that its label names.
    pub(super) fn distances_from(&self, points: &Points<'_>, labels: &[u32]) -> Result<Vec<f64>> {
        let mut distances = vec![0.0; labels.len()];
        points.squared_distances(&self.centers, |row| labels[row] as usize, &mut distances);
        points.require_finite(&distances)?;
        Ok(distances)
    }
}

impl fmt::Display for KMeansModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "k-means with {} clusters in {} features", self.n_clusters(), self.n_features())?;
        if self.assignments.is_empty() {
            return Ok(());
        }
        write!(f, ": inertia {:.4e}; {}", self.inertia, self.report)
    }
}

impl_model!(Predict<Assignments> for KMeansModel);
impl_model!(Transform for KMeansModel);
