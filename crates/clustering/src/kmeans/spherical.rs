//! Spherical k-means (Dhillon and Modha, 2001).
//!
//! Between unit vectors, ‖x − c‖² = 2·(1 − cos(x, c)). So it is k-means of the rows' directions, with
//! the centers kept on the sphere.

use std::fmt;

use statlearn_core::faer::MatRef;
use statlearn_core::{
    Accepts, Assignments, Data, Error, ErrorKind, Features, Names, OwnedFeatures, Report, Result,
    impl_fit, impl_model, impl_step,
};
use statlearn_linalg_utils::Normalize;

use super::cluster_sums::Geometry;
use super::estimator::KMeans;
use super::model::KMeansModel;

const ACCEPTS: Accepts = Accepts::any_layout("SphericalKMeans");

/// k-means by the angles between rows, for text and embeddings, dense or sparse.
///
/// It seeks the k unit vectors that minimise Σ wᵢ minⱼ (1 − cos(xᵢ, cⱼ)). Its starts, its routes and its
/// cost are those of [`KMeans`], on a copy of the rows. A row of zeros has no direction, and is marked
/// as trimmed.
///
/// ```
/// use statlearn_clustering::SphericalKMeans;
///
/// let counts = [[1.0, 0.0], [90.0, 2.0], [0.0, 1.0], [3.0, 80.0]];
/// let clusters = SphericalKMeans::new(2).fit(&counts)?.assignments().labels()?;
/// assert!(clusters[0] == clusters[1] && clusters[2] == clusters[3]);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SphericalKMeans(KMeans);

impl_fit!(SphericalKMeans => SphericalKMeansModel);
impl_step!(SphericalKMeans: () => Sparse);

impl SphericalKMeans {
    /// Spherical k-means with `k` clusters.
    pub fn new(k: usize) -> Self {
        let mut k_means = KMeans::new(k);
        k_means.geometry = Geometry::Spherical;
        Self(k_means)
    }

    /// Sets the number of random starts, of which the best is kept. The default is 10.
    #[must_use]
    pub fn restarts(self, restarts: usize) -> Self {
        Self(self.0.restarts(restarts))
    }

    /// Sets the most iterations of each start. The default is 300.
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self(self.0.max_iterations(max_iterations))
    }

    /// Stops once moving the centers gains less than this share of the objective. The default is 1e-6.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self(self.0.tolerance(tolerance))
    }

    /// Sets the seed of the random starts.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self(self.0.seed(seed))
    }

    /// Fits a model to data that may have weights and a progress callback.
    pub fn fit_with(&self, data: Data<'_>) -> Result<SphericalKMeansModel> {
        ACCEPTS.unsupervised(&data)?;
        let directions = Directions::of(data.x())?;
        let mut data = data.with_x(directions.rows.view());
        let weights: Vec<f64>;
        if directions.is_zero.contains(&true) {
            let given = |row: usize| data.sample_weights().map_or(1.0, |weights| weights[row]);
            let weight = |row: usize| if directions.is_zero[row] { 0.0 } else { given(row) };
            weights = (0..data.n_rows()).map(weight).collect();
            if weights.iter().all(|&weight| weight == 0.0) {
                let message = "every row is 0, and so has no direction";
                return Err(Error::new(ErrorKind::Degenerate, message));
            }
            data = data.weights(&weights);
        }
        let mut model = self.0.fit_with(data)?;
        model.assignments = directions.trim_zeros(&model.assignments)?;
        Ok(SphericalKMeansModel(model))
    }
}

/// Rows of length 1, or 0.
struct Directions {
    rows: OwnedFeatures,
    is_zero: Vec<bool>,
}

impl Directions {
    fn of(x: Features<'_>) -> Result<Self> {
        let rows = match x.n_rows() {
            0 => x.select(&[])?,
            _ => Normalize::new().fit(x)?.transform(x)?,
        };
        let mut is_zero = vec![true; x.n_rows()];
        x.for_each_stored(|row, _, value| is_zero[row] &= value == 0.0);
        Ok(Self { rows, is_zero })
    }

    fn trim_zeros(&self, assignments: &Assignments) -> Result<Assignments> {
        let clusters = assignments.iter().zip(&self.is_zero);
        let clusters = clusters.map(|(cluster, &is_zero)| if is_zero { None } else { cluster });
        Assignments::new(clusters, assignments.n_clusters())
    }
}

/// The directions that [`SphericalKMeans`] found.
#[derive(Debug, Clone)]
pub struct SphericalKMeansModel(KMeansModel);

impl_model!(Predict<Assignments> for SphericalKMeansModel);

impl SphericalKMeansModel {
    /// The centers, a unit vector in each row.
    pub fn centers(&self) -> MatRef<'_, f64> {
        self.0.centers()
    }

    /// The number of clusters.
    pub fn n_clusters(&self) -> usize {
        self.0.n_clusters()
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.0.n_features()
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        self.0.names()
    }

    /// The cluster of each training row.
    pub fn assignments(&self) -> &Assignments {
        self.0.assignments()
    }

    /// Σ w·(1 − cos) over the training rows and their centers.
    pub fn objective(&self) -> f64 {
        self.0.inertia() / 2.0
    }

    /// How the best start ended.
    pub fn report(&self) -> &Report {
        self.0.report()
    }

    /// The center at the least angle from each row. A row of zeros is marked as trimmed.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Assignments> {
        let directions = self.directions(x.into())?;
        directions.trim_zeros(&self.0.predict(&directions.rows)?)
    }

    /// The cosine of each row with that center; 0 for a row of zeros.
    pub fn similarities<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        let Directions { rows, is_zero } = self.directions(x.into())?;
        let cosine =
            |(square, is_zero): (f64, bool)| if is_zero { 0.0 } else { 1.0 - square / 2.0 };
        Ok(self.0.squared_distances(&rows)?.into_iter().zip(is_zero).map(cosine).collect())
    }

    fn directions(&self, x: Features<'_>) -> Result<Directions> {
        ACCEPTS.prediction(x, self.n_features())?;
        Directions::of(x)
    }
}

impl fmt::Display for SphericalKMeansModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (k, p) = self.centers().shape();
        write!(f, "spherical k-means with {k} clusters in {p} features: ")?;
        write!(f, "objective {:.4e}; {}", self.objective(), self.report())
    }
}

#[cfg(feature = "serde")]
mod wire {
    use super::{KMeansModel, Result, SphericalKMeansModel};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        of_directions: KMeansModel,
    }

    impl SphericalKMeansModel {
        fn to_wire(&self) -> V1 {
            V1 { of_directions: self.0.clone() }
        }

        fn from_wire(wire: V1) -> Result<Self> {
            Ok(Self(wire.of_directions))
        }
    }

    statlearn_core::saved_model!(SphericalKMeansModel as "SphericalKMeansModel", version 1 as V1);
}
