//! Bottom-up hierarchical clustering.

use std::collections::HashMap;

use statlearn_compute::distance::{MetricPoints, largest_magnitude, safe_unit};
use statlearn_compute::{parallel, try_huge_zeros};
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Metric, Monitor, Result, impl_fit, try_zeros,
};
use statlearn_linalg_utils::Distances;

use super::centroids::Centroids;
use super::groups::Groups;
use super::matrix::Matrix;
use super::rounds::{Subtree, agglomerate};
use super::{Dendrogram, Link, check_size, prim, spanning_tree, square};

/// The distance between two clusters A and B, as SciPy's `linkage` defines it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Linkage {
    /// The least distance between their points.
    Single,
    /// The greatest distance between their points.
    Complete,
    /// The mean distance between their points (UPGMA).
    Average,
    /// The plain mean of the distances from the two parts that A was merged from (WPGMA; R's
    /// `"mcquitty"`).
    Weighted,
    /// The root of twice the rise in the within-cluster sum of squares (R's `"ward.D2"`).
    Ward,
    /// The distance between their means (UPGMC). A later merge can be lower than an earlier one.
    Centroid,
    /// As `Centroid`, but a merged cluster lies midway between its parts (WPGMC).
    Median,
}

impl Linkage {
    pub(super) fn is_monotone(self) -> bool {
        !matches!(self, Self::Centroid | Self::Median)
    }

    fn has_centers(self) -> bool {
        matches!(self, Self::Ward | Self::Centroid | Self::Median)
    }

    /// The say that a cluster of `size` has in its union with one of `other_size`.
    pub(super) fn share(self, size: f64, other_size: f64) -> f64 {
        if matches!(self, Self::Weighted | Self::Median) { 0.5 } else { size / (size + other_size) }
    }
}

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
        let n = data.n_rows();
        check_size(n)?;
        let points = MetricPoints::new(data.x(), self.metric)?;
        if n <= square::MOST_POINTS {
            return self.fit_distances(&Distances::between(&points, data.monitor())?);
        }
        let links =
            parallel::enter(n.saturating_mul(n).saturating_mul(8), || match self.linkage {
                Linkage::Single => spanning_tree::of_points(points, data.monitor()),
                _ => self.link_points(points, data.monitor()),
            })?;
        Dendrogram::from_links(&links)
    }

    /// Clusters points of which only the distances are known. The [`metric`](Self::metric) plays no
    /// part. Every linkage but single copies the distances.
    ///
    /// Ward, centroid and median linkage take them to be Euclidean, not squared.
    pub fn fit_distances(&self, distances: &Distances) -> Result<Dendrogram> {
        let (n, given) = (distances.n_points(), distances.condensed());
        let (largest, squared) = (
            |range: std::ops::Range<usize>| largest_magnitude(&given[range]),
            self.linkage.has_centers(),
        );
        let unit = if squared {
            safe_unit(parallel::reduce(given.len(), 1 << 18, largest, f64::max))
        } else {
            1.0
        };
        let factor = unit.recip();
        let cost =
            move |distance: f64| if squared { (distance * factor).powi(2) } else { distance };
        let mut links = if self.linkage == Linkage::Single {
            if n <= prim::MOST_POINTS {
                prim::link(distances)
            } else {
                spanning_tree::of_distances(distances)?
            }
        } else if n <= square::MOST_POINTS {
            square::agglomerate(self.linkage, distances, cost)
        } else {
            let mut costs = try_huge_zeros("a copy of the distances", given.len(), 1)?;
            parallel::enter(8 * given.len(), || {
                parallel::for_each_chunk(&mut costs, 1 << 18, |start, costs| {
                    costs
                        .iter_mut()
                        .zip(&given[start..])
                        .for_each(|(to, &distance)| *to = cost(distance));
                });
                let matrix = &mut Matrix::new(self.linkage, &mut costs, vec![1.0; n]);
                let leaves = (0..n).map(Subtree::leaf).collect();
                agglomerate(matrix, self.linkage, (Vec::new(), leaves), Monitor::default())
            })?
        };
        if squared {
            links.iter_mut().for_each(|link| link.height = link.height.sqrt() * unit);
        }
        Dendrogram::from_links(&links)
    }

    fn link_points(&self, mut points: MetricPoints, monitor: Monitor<'_>) -> Result<Vec<Link>> {
        let (mut links, distinct, sizes) = link_copies(&points);
        points.keep(&distinct);
        let subtrees: Vec<_> = distinct.into_iter().map(Subtree::leaf).collect();
        if self.linkage.has_centers() {
            let centroids = &mut Centroids::new(self.linkage, &mut points, sizes);
            links = agglomerate(centroids, self.linkage, (links, subtrees), monitor)?;
            links.iter_mut().for_each(|link| link.height = points.distance_of(link.height));
            return Ok(links);
        }
        // The first merges may not shrink the matrix, so make sure of all of it before the wait.
        try_zeros::<f64>("half of the n × n matrix of distances", sizes.len(), sizes.len() / 2)?;
        let mut groups = Groups::new(self.linkage, &points, &subtrees, &sizes);
        groups.merge_small(&mut links, monitor)?;
        let (mut costs, subtrees, sizes) = groups.into_matrix(monitor)?;
        agglomerate(
            &mut Matrix::new(self.linkage, &mut costs, sizes),
            self.linkage,
            (links, subtrees),
            monitor,
        )
    }
}

/// Merges equal rows at height 0. Returns those links, the first of each kind and their numbers.
fn link_copies(points: &MetricPoints) -> (Vec<Link>, Vec<usize>, Vec<f64>) {
    let mut kinds = HashMap::<&[u8], usize>::with_capacity(points.n_points());
    let (mut links, mut distinct, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
    for leaf in 0..points.n_points() {
        let kind = *kinds.entry(bytemuck::cast_slice(points.row(leaf))).or_insert(distinct.len());
        if kind == distinct.len() {
            distinct.push(leaf);
            sizes.push(1.0);
        } else {
            links.push(Link { height: 0.0, leaves: [distinct[kind] as u32, leaf as u32] });
            sizes[kind] += 1.0;
        }
    }
    (links, distinct, sizes)
}

impl_fit!(Agglomerative => Dendrogram);
