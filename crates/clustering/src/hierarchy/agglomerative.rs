//! Bottom-up hierarchical clustering.

use statlearn_compute::distance::MetricPoints;
use statlearn_core::{Accepts, Data, Error, ErrorKind, Metric, Result, impl_fit};
use statlearn_linalg_utils::Distances;

use super::dendrogram::Dendrogram;
use super::fast::routes::{DistancesRoute, PointsRoute};
use super::link::check_size;
use super::linkage::Linkage;

/// Agglomerative clustering: from one cluster for each row, it merges the nearest two until one is left.
///
/// This is SciPy's `linkage(x, method, metric)` and R's `hclust(dist(x), method)`. Where distances
/// tie, it returns one of the valid trees: the same on every run, but not always the one they return.
///
/// It copies X, and takes no weights or sparse rows. Time is typically O(n²·p), and about
/// O(n log n) for single linkage in few dimensions. Single, Ward, centroid and median linkage of
/// points need O(n·p) memory, and up to 6 MB more. The others need up to 4n² bytes, and if those
/// cannot be had, the error says so.
///
/// ```
/// use statlearn_clustering::{Agglomerative, Linkage};
///
/// let tree = Agglomerative::new(Linkage::Single).fit(&[[0.0], [1.0], [3.0], [7.0]])?;
/// assert_eq!(tree.heights(), [1.0, 2.0, 4.0]);
/// assert_eq!(tree.cut(2)?.labels()?, [0, 0, 0, 1]);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Agglomerative {
    linkage: Linkage,
    metric: Metric,
}

impl Agglomerative {
    /// Clustering by this linkage.
    pub fn new(linkage: Linkage) -> Self {
        Self { linkage, metric: Metric::Euclidean }
    }

    /// Sets the distance between rows. The default is Euclidean, which Ward, centroid and median
    /// linkage require.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Clusters data that may have a progress callback.
    pub fn fit_with(&self, data: Data<'_>) -> Result<Dendrogram> {
        if self.linkage.has_centers() && self.metric != Metric::Euclidean {
            let message = format!(
                "metric must be Euclidean for {:?} linkage, but is {:?}; to treat other distances \
                 as Euclidean, use fit_distances",
                self.linkage, self.metric
            );
            return Err(Error::new(ErrorKind::InvalidSetting, message));
        }
        Accepts::dense("Agglomerative").without_weights().unsupervised(&data)?;
        check_size(data.n_rows())?;
        let points = MetricPoints::new(data.x(), self.metric)?;
        let route = PointsRoute::choose(self.linkage, &points);
        Dendrogram::from_links(&route.link(self.linkage, points, data.monitor())?)
    }

    /// Clusters points of which only the distances are known. The [`metric`](Self::metric) plays no
    /// part. Every linkage but single copies the distances.
    ///
    /// Ward, centroid and median linkage take them to be Euclidean, not squared.
    pub fn fit_distances(&self, distances: &Distances) -> Result<Dendrogram> {
        let route = DistancesRoute::choose(self.linkage, distances);
        Dendrogram::from_links(&route.link(self.linkage, distances)?)
    }
}

impl_fit!(Agglomerative => Dendrogram);
statlearn_core::impl_step!(Agglomerative: () => Dense);
