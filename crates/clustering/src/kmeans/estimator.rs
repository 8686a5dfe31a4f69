//! The k-means estimator: its settings, its checks and its restarts.

use statlearn_compute::{ByRows, parallel};
use statlearn_core::{
    DEFAULT_SEED, Data, Error, ErrorKind, Features, Monitor, Names, OwnedFeatures, Result, check,
    impl_fit, random_stream,
};

use super::centers::Centers;
use super::cluster_sums::Geometry;
use super::fast::Route;
use super::in_memory::InMemory;
use super::lloyd::{Stopping, lloyd};
use super::model::KMeansModel;
use super::plus_plus::plus_plus;
use super::points::{ACCEPTS, Points};
use crate::restarts::{StartCost, best_of};
use crate::trimming;

/// k-means clustering, plain or trimmed, of dense or sparse rows.
///
/// It seeks the k centers that minimise the inertia Σ wᵢ minⱼ ‖xᵢ − cⱼ‖², by Lloyd's iterations
/// from greedy k-means++ starts. This is scikit-learn's `KMeans(k, n_init=10)` and R's
/// `kmeans(x, k, nstart = 10, algorithm = "Lloyd")`; with [`trim`](Self::trim), `tclust::tkmeans`.
///
/// An iteration costs at most O(n·p·k). Bounds and a low-precision filter skip most of that, but
/// every assignment is the one that `f64` arithmetic on the differences gives. Dense X is not
/// copied: the filter keeps 2 bytes for each entry. Sparse X is copied unless it is sorted CSR.
///
/// A cluster that empties moves to the row farthest from its center, so none is ever returned
/// empty. Fewer than k distinct rows are an error.
///
/// ```
/// use statlearn_clustering::KMeans;
///
/// let x = [[0.0, 0.0], [0.0, 1.0], [9.0, 0.0], [9.0, 1.0]];
/// let model = KMeans::new(2).seed(1).fit(&x)?;
/// assert_eq!(model.inertia(), 1.0);
/// assert_eq!(model.predict(&[[8.0, 3.0]])?.get(0), model.assignments().get(2));
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct KMeans {
    pub(super) k: usize,
    start: Option<Result<OwnedFeatures>>,
    restarts: usize,
    max_iterations: usize,
    tolerance: f64,
    pub(super) trim: f64,
    pub(super) seed: u64,
    pub(super) geometry: Geometry,
}

impl KMeans {
    /// k-means with `k` clusters.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            start: None,
            restarts: 10,
            max_iterations: 300,
            tolerance: 1e-6,
            trim: 0.0,
            seed: DEFAULT_SEED,
            geometry: Geometry::Flat,
        }
    }

    /// Runs once from these centers, a row for each cluster, in place of random starts.
    #[must_use]
    pub fn start_from<'a>(self, centers: impl Into<Features<'a>>) -> Self {
        Self { start: Some(centers.into().to_dense()), ..self }
    }

    /// Sets the number of random starts, of which the best is kept. The default is 10.
    #[must_use]
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// Sets the most iterations of each start. The default is 300.
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Stops once moving the centers gains less than this share of the inertia. The default is
    /// 1e-6; with 0, it stops only when no row changes its cluster.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Leaves out, at each iteration, this share of the rows: those farthest from any center. The
    /// starts then avoid them too. The default is 0.
    #[must_use]
    pub fn trim(self, share: f64) -> Self {
        Self { trim: share, ..self }
    }

    /// Sets the seed of the random starts.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits a model to data that may have weights and a progress callback.
    ///
    /// # Errors
    ///
    /// [`Degenerate`](crate::ErrorKind::Degenerate) if fewer than k rows are distinct. Running out of
    /// iterations is no error: the model's report says so.
    pub fn fit_with(&self, data: Data<'_>) -> Result<KMeansModel> {
        self.check_settings()?;
        ACCEPTS.unsupervised(&data)?;
        let by_rows = ByRows::new(data.x())?;
        let points = Points::new(by_rows.view(), data.sample_weights())?;
        if self.k > points.n_rows() {
            points.require_distinct(self.k)?;
        }
        let given = self.given_centers(data.x().n_columns(), data.x().column_names())?;
        let n_starts = if given.is_some() { 1 } else { self.restarts };
        let cost = StartCost::of_passes(points.n_rows(), points.work(self.k));
        let monitor = data.monitor();
        parallel::enter(cost.work.saturating_mul(n_starts), || {
            let mut route = Route::for_fit(&points, self.k)?;
            let first_centers = |start: usize, route: &Route| match &given {
                Some(centers) => Ok(centers.clone()),
                None => {
                    let random = &mut random_stream(self.seed, start as u64);
                    plus_plus(&points, route, self.k, self.trim, random, monitor)
                }
            };
            // Yinyang rearranges what the seeding reads, so all the seeding then comes first.
            let mut seeded = Vec::new();
            if route.gains_from_yinyang(&points, self.k) {
                let all = (0..n_starts).map(|start| first_centers(start, &route));
                seeded = all.collect::<Result<_>>()?;
                route = route.into_yinyang();
            }
            let attempt = |start: usize| {
                let centers = match seeded.get(start) {
                    Some(centers) => centers.clone(),
                    None => first_centers(start, &route)?,
                };
                self.fit_from(centers, &points, &route, monitor)
            };
            best_of(n_starts, cost, attempt, KMeansModel::inertia)?.named(data.x().column_names())
        })
    }

    fn fit_from(
        &self,
        centers: Centers,
        points: &Points<'_>,
        route: &Route,
        monitor: Monitor<'_>,
    ) -> Result<KMeansModel> {
        let mut rows = InMemory::new(points, route, self.trim, monitor);
        let solution = lloyd(&mut rows, centers, self.geometry, self.stopping(), monitor)?;
        solution.centers.check_resolved()?;
        let squared_cutoff = rows.squared_cutoff();
        let assignments = rows.into_assignments(self.k)?;
        Ok(KMeansModel::new(solution, assignments, squared_cutoff))
    }

    /// The same settings, from random starts, for another number of clusters.
    pub(super) fn with_k(&self, k: usize) -> Self {
        Self { k, start: None, ..*self }
    }

    pub(super) fn stopping(&self) -> Stopping {
        Stopping { max_iterations: self.max_iterations, tolerance: self.tolerance }
    }

    pub(super) fn check_settings(&self) -> Result<()> {
        check::at_least("k", self.k, 1)?;
        check::at_least("restarts", self.restarts, 1)?;
        check::at_least("max_iterations", self.max_iterations, 1)?;
        check::non_negative("tolerance", self.tolerance)?;
        trimming::check_share(self.trim)
    }

    pub(super) fn given_centers(
        &self,
        n_features: usize,
        names: &Names,
    ) -> Result<Option<Centers>> {
        let Some(start) = &self.start else { return Ok(None) };
        let start = start.as_ref().map_err(Error::clone)?.view();
        if start.shape() != (self.k, n_features) {
            let message = format!(
                "start_from has {} rows and {} columns, but k is {} and x has {n_features} columns",
                start.n_rows(),
                start.n_columns(),
                self.k
            );
            return Err(Error::new(ErrorKind::Shape, message));
        }
        names
            .check(start)
            .and_then(|()| Centers::from_features(start))
            .map(Some)
            .map_err(|error| error.within("start_from"))
    }
}

impl_fit!(KMeans => KMeansModel);
statlearn_core::impl_step!(KMeans: () => SparseUncentered);
