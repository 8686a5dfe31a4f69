//! The silhouette (Rousseeuw, 1987).

use statlearn_compute::distance::MetricPoints;
use statlearn_core::{Accepts, Assignments, Data, Features, Metric, Result, brief_debug};
use statlearn_linalg_utils::Distances;

use super::sorted::{MeanDistances, SortedRows};
use crate::fast::mean_distances::mean_distances;
use crate::fast::mean_squares::mean_squares;
use crate::fast::stored_distances::means_of_stored;
use crate::weighted::{Weighted, unweighted};

unweighted! {
    /// The exact Euclidean silhouette of each row: (b − a)/max(a, b), where a is its mean distance
    /// to the rest of its cluster, and b that to the nearest other cluster.
    ///
    /// `clusters` is an [`Assignments`] or plain labels. Trimmed rows are left out, and a row alone
    /// in its cluster scores 0. It matches scikit-learn's `silhouette_samples` and R's
    /// `cluster::silhouette`. It takes O(n²p) time, and copies x, but needs no n × n matrix.
    ///
    /// ```
    /// let silhouette = statlearn_evaluation::silhouette(&[[0.0], [1.0], [4.0]], &[0, 0, 1])?;
    /// assert_eq!(silhouette.per_point()[0], Some(0.75));
    /// assert!((silhouette.mean() - 17.0 / 36.0).abs() < 1e-15);
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn silhouette['x](x: impl Into<Features<'x>>, clusters: impl Into<Assignments>) -> Silhouette;
    /// The [`silhouette`] from given distances.
    fn silhouette_of_distances[](
        distances: &Distances, clusters: impl Into<Assignments>
    ) -> Silhouette;
}

/// The [`silhouette`] under any metric, with the weights and the progress callback of `data`.
/// The cosine and correlation metrics take only O(nkp) time.
pub fn silhouette_with<Y>(
    data: Data<'_, Y>,
    clusters: impl Into<Assignments>,
    metric: Metric,
) -> Result<Silhouette> {
    of_points(data.without_y(), &clusters.into(), metric)
}

impl Weighted<'_> {
    /// The weighted form of [`silhouette`]. Weights are counts, so those of a cluster of several
    /// rows must sum to over 1.
    pub fn silhouette<'x>(
        self,
        x: impl Into<Features<'x>>,
        clusters: impl Into<Assignments>,
    ) -> Result<Silhouette> {
        let data = Data::unlabeled(x.into());
        let data = self.0.map_or(data, |weights| data.weights(weights));
        silhouette_with(data, clusters, Metric::Euclidean)
    }

    /// The weighted form of [`silhouette_of_distances`].
    pub fn silhouette_of_distances(
        self,
        distances: &Distances,
        clusters: impl Into<Assignments>,
    ) -> Result<Silhouette> {
        of_distances(distances, &clusters.into(), self)
    }
}

/// How well each row fits its cluster, from −1 to 1.
#[derive(Clone, PartialEq)]
pub struct Silhouette {
    per_point: Vec<Option<f64>>,
    per_cluster: Vec<Option<f64>>,
    mean: f64,
}

brief_debug!(Silhouette { mean, per_cluster, per_point });

impl Silhouette {
    fn new(assignments: &Assignments, sorted: &SortedRows, means: &[MeanDistances]) -> Self {
        let mut per_point = vec![None; assignments.len()];
        let mut per_cluster = vec![None; assignments.n_clusters()];
        let mut sum = 0.0;
        let mut total_weight = 0.0;
        for cluster in &sorted.clusters {
            let mut cluster_mean = 0.0;
            for point in cluster.span.clone() {
                let width = silhouette_width(means[point], cluster.weight);
                per_point[sorted.rows[point]] = Some(width);
                cluster_mean += sorted.shares[point] * width;
            }
            per_cluster[cluster.label] = Some(cluster_mean);
            sum += cluster.weight * cluster_mean;
            total_weight += cluster.weight;
        }
        Self { per_point, per_cluster, mean: sum / total_weight }
    }

    /// The mean over all rows.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The value of each row; `None` if it is trimmed or has weight 0.
    pub fn per_point(&self) -> &[Option<f64>] {
        &self.per_point
    }

    /// The mean of each cluster; `None` if it is empty.
    pub fn per_cluster(&self) -> &[Option<f64>] {
        &self.per_cluster
    }
}

/// (b − a)/max(a, b) for a point in a cluster of this size.
fn silhouette_width(means: MeanDistances, size: f64) -> f64 {
    // The paper's a leaves the point itself out, so it is own·size/(size − 1). Scaling b down is the same.
    let a = means.own;
    let b = means.nearest * ((size - 1.0) / size);
    if size > 1.0 && a.max(b) > 0.0 { (b - a) / a.max(b) } else { 0.0 }
}

pub(super) fn of_points(
    data: Data<'_>,
    clusters: &Assignments,
    metric: Metric,
) -> Result<Silhouette> {
    Accepts::dense("the silhouette").unsupervised(&data)?;
    let x = data.x();
    x.check_finite()?;
    let sorted = SortedRows::new(x.n_rows(), clusters, Weighted(data.sample_weights()))?;
    // An error must name a row by its place in x, not in the sorted copy.
    let points = MetricPoints::new(x.select(&sorted.rows)?.view(), metric)
        .map_err(|error| MetricPoints::new(x, metric).err().unwrap_or(error))?;
    let means = if matches!(metric, Metric::Cosine | Metric::Correlation) {
        mean_squares(&points, &sorted, data.monitor())?
    } else {
        mean_distances(&points, &sorted, data.monitor())?
    };
    Ok(Silhouette::new(clusters, &sorted, &means))
}

pub(super) fn of_distances(
    distances: &Distances,
    clusters: &Assignments,
    weights: Weighted<'_>,
) -> Result<Silhouette> {
    let sorted = SortedRows::new(distances.n_points(), clusters, weights)?;
    Ok(Silhouette::new(clusters, &sorted, &means_of_stored(distances, &sorted)?))
}
