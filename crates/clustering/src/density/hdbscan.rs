//! HDBSCAN* (Campello, Moulavi and Sander, 2013).

use statlearn_core::{Accepts, Data, Error, Metric, Monitor, Result, check, impl_fit, impl_step};
use statlearn_linalg_utils::Distances;

use super::condense::condense;
use super::condensed_tree::{ClusterSelection, CondensedTree};
use super::hdbscan_model::HdbscanModel;
use super::k_distances::check_min_points;
use super::kept_rows::KeptRows;
use super::space::{among_distances, among_rows};
use crate::hierarchy::boruvka::spanning_forest;
use crate::neighbors::Index;

/// Hierarchical density-based clustering, for clusters of any shape and of different densities. It
/// needs no radius and no number of clusters.
///
/// A row's *core distance* is that of its [`min_points`](Self::min_points)-th nearest row, itself
/// included. The *mutual reachability* of two rows is the greatest of their distance and their core
/// distances. Single linkage on it gives a tree, in which a part of fewer than `min_cluster_size` rows
/// is noise and no split. From that tree it chooses the clusters of the greatest total
/// [stability](crate::CondensedCluster::stability). Noise is marked as trimmed.
///
/// It is scikit-learn's `HDBSCAN(min_cluster_size)` and R's `dbscan::hdbscan(x, minPts)`, but for
/// ties. Those take equal edges one by one, so a row that bridges two clusters joins one of them, by the
/// order of the rows. Here it belongs to neither.
///
/// It is exact. Time is about O(n log n) in few dimensions, and otherwise O(n²·p). Memory is O(n·p).
/// It takes no weights or sparse rows.
///
/// ```
/// use statlearn_clustering::Hdbscan;
///
/// let x = [[0.0], [0.1], [0.2], [0.3], [10.0], [12.0], [14.0], [16.0], [60.0]];
/// let model = Hdbscan::new(3).fit(&x)?;
/// assert_eq!(model.assignments().sizes(), [4, 4]);
/// assert!(model.outlier_scores()[8] > 0.99);
/// assert_eq!(model.predict(&[[13.0]])?.get(0), Some(1));
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Hdbscan {
    min_cluster_size: usize,
    min_points: usize,
    metric: Metric,
    selection: ClusterSelection,
    allow_single_cluster: bool,
}

impl_fit!(Hdbscan => HdbscanModel);
impl_step!(Hdbscan: () => Dense);

impl Hdbscan {
    /// A cluster has at least this many rows, which must be at least 2.
    pub fn new(min_cluster_size: usize) -> Self {
        Self {
            min_cluster_size,
            min_points: min_cluster_size,
            metric: Metric::Euclidean,
            selection: ClusterSelection::default(),
            allow_single_cluster: false,
        }
    }

    /// Sets the number of rows by which density is measured: scikit-learn's `min_samples`. More give
    /// a smoother density and more noise. The default is `min_cluster_size`.
    #[must_use]
    pub fn min_points(self, min_points: usize) -> Self {
        Self { min_points, ..self }
    }

    /// Sets the distance between rows. The default is Euclidean.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Sets how clusters are chosen from the tree.
    #[must_use]
    pub fn selection(self, selection: ClusterSelection) -> Self {
        Self { selection, ..self }
    }

    /// With `true`, the root may be chosen, with the rows that stay in it to its end. The default is
    /// `false`, so that a tree without a split gives only noise.
    #[must_use]
    pub fn allow_single_cluster(self, allow_single_cluster: bool) -> Self {
        Self { allow_single_cluster, ..self }
    }

    /// Clusters data that may have a progress callback.
    pub fn fit_with(&self, data: Data<'_>) -> Result<HdbscanModel> {
        Accepts::dense("Hdbscan").without_weights().unsupervised(&data)?;
        let x = data.x();
        let model = among_rows(x, self.metric, |index| self.cluster(index, data.monitor()))?;
        let rows = x.select(&Vec::from_iter(0..x.n_rows()))?;
        Ok(HdbscanModel { kept: Some(KeptRows::new(rows, self.metric)), ..model })
    }

    /// Clusters points of which only the distances are known, without copying those. The model takes
    /// no new rows.
    pub fn fit_distances(&self, distances: &Distances) -> Result<HdbscanModel> {
        among_distances(distances, |index| self.cluster(index, Monitor::default()))
    }

    fn cluster(&self, mut index: Index<'_>, monitor: Monitor<'_>) -> Result<HdbscanModel> {
        self.check_settings(index.n_points())?;
        let mut cores = index.kth_costs(self.min_points, monitor)?;
        let mut links = spanning_forest(&cores, f64::INFINITY, &mut index, monitor)?;
        links.iter_mut().for_each(|link| link.height = index.distance_of(link.height));
        cores.iter_mut().for_each(|core| *core = index.distance_of(*core));

        let condensed = condense(&links, self.min_cluster_size);
        let last_clusters = index.by_row(&condensed.last_clusters);
        let tree =
            CondensedTree::new(&condensed.nodes, last_clusters, index.by_row(&condensed.heights))?;
        let chosen = tree.select(self.selection, self.allow_single_cluster);
        HdbscanModel::new(tree, &chosen, index.by_row(&cores), self.min_points)
    }

    fn check_settings(&self, n_points: usize) -> Result<()> {
        check::at_least("min_cluster_size", self.min_cluster_size, 2)?;
        if self.min_cluster_size > n_points {
            let must_be = format_args!("at most {n_points}, the number of rows");
            return Err(Error::setting("min_cluster_size", self.min_cluster_size, must_be));
        }
        check_min_points(self.min_points, n_points)
    }
}

#[cfg(test)]
mod tests {
    use statlearn_compute::distance::MetricPoints;

    use super::*;
    use crate::testing::{assert_close, uniform};

    #[test]
    fn each_search_gives_the_same_tree() -> Result<()> {
        let x = uniform(1, 1200, 3);
        let points = MetricPoints::new((&x).into(), Metric::Euclidean)?;
        let distances = Distances::new(&x, Metric::Euclidean)?;
        // The last takes heaps in the k-d tree.
        for min_points in [1, 6, 300] {
            let estimator = Hdbscan::new(8).min_points(min_points);
            let expected = estimator.fit_distances(&distances)?;
            for index in [Index::kd_tree(&points)?, Index::all_pairs(&points)?] {
                let model = estimator.cluster(index, Monitor::default())?;
                assert_eq!(model.assignments(), expected.assignments());
                assert_close(model.core_distances(), expected.core_distances(), 1e-14);
                assert_close(&model.outlier_scores(), &expected.outlier_scores(), 1e-13);
            }
        }
        Ok(())
    }
}
