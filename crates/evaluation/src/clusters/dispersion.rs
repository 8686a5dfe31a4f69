//! Scores from the clusters' centroids.

use std::ops::Range;

use statlearn_compute::{ByRows, parallel};
use statlearn_core::{Accepts, Assignments, Data, Features, Result, try_zeros};

use crate::fast::clustered_rows::ClusteredRows;
use crate::fast::distance::squared_distance;
use crate::fast::tasks::{add_all, items_per_task};
use crate::undefined::{ratio, undefined};
use crate::weighted::{Weighted, unweighted};

unweighted! {
    /// The sum of squared distances from each row to its cluster's mean. As in every score of a
    /// clustering, trimmed rows are left out, and `clusters` may be plain labels.
    ///
    /// ```
    /// let x = [[0.0], [2.0], [10.0]];
    /// assert_eq!(statlearn_evaluation::within_sum_of_squares(&x, &["a", "a", "b"])?, 2.0);
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn within_sum_of_squares['x](
        x: impl Into<Features<'x>>, clusters: impl Into<Assignments>
    ) -> f64;
    /// The variance between the clusters over that within them, (B/(k − 1))/(W/(n − k)). Higher is
    /// better.
    fn calinski_harabasz['x](x: impl Into<Features<'x>>, clusters: impl Into<Assignments>) -> f64;
    /// The mean over clusters of the worst (sᵢ + sⱼ)/dᵢⱼ, where s is a cluster's mean distance to
    /// its centroid and d the distance between centroids. Lower is better. It costs O(np + k²p).
    fn davies_bouldin['x](x: impl Into<Features<'x>>, clusters: impl Into<Assignments>) -> f64;
}

impl Weighted<'_> {
    /// The weighted form of [`within_sum_of_squares`].
    pub fn within_sum_of_squares<'x>(
        self,
        x: impl Into<Features<'x>>,
        clusters: impl Into<Assignments>,
    ) -> Result<f64> {
        let x = x.into();
        let dispersion = Dispersion::new(x, &clusters.into(), self)?;
        let within = dispersion.within_variance();
        let sum = within / dispersion.scale / dispersion.scale * dispersion.total_weight;
        let is_in_range = sum.is_normal() || within == 0.0;
        if is_in_range { Ok(sum) } else { Err(x.non_finite_error()) }
    }

    /// The weighted form of [`calinski_harabasz`]. Weights are counts, and must sum to over k.
    pub fn calinski_harabasz<'x>(
        self,
        x: impl Into<Features<'x>>,
        clusters: impl Into<Assignments>,
    ) -> Result<f64> {
        Dispersion::new(x.into(), &clusters.into(), self)?.calinski_harabasz()
    }

    /// The weighted form of [`davies_bouldin`].
    pub fn davies_bouldin<'x>(
        self,
        x: impl Into<Features<'x>>,
        clusters: impl Into<Assignments>,
    ) -> Result<f64> {
        Dispersion::new(x.into(), &clusters.into(), self)?.davies_bouldin()
    }
}

/// A cluster that is not empty.
struct Cluster {
    /// Its share of the total weight.
    share: f64,
    centroid: Vec<f64>,
    /// These two are of its rows' distances to the centroid.
    mean_distance: f64,
    mean_square: f64,
}

/// Every length is multiplied by `scale`, which keeps its square in range.
struct Dispersion {
    clusters: Vec<Cluster>,
    total_weight: f64,
    scale: f64,
}

impl Dispersion {
    fn new(x: Features<'_>, clusters: &Assignments, weights: Weighted<'_>) -> Result<Self> {
        Accepts::any_layout("a score of a clustering").unsupervised(&Data::unlabeled(x))?;
        weights.check(x.n_rows(), "clusters", clusters.len())?;
        x.check_finite()?;
        let by_rows = ByRows::new(x)?;
        let rows = ClusteredRows { x: by_rows.view(), clusters, weights };
        let (n_rows, n_columns) = x.shape();
        let n_clusters = clusters.n_clusters();
        let Some(first_row) = (0..n_rows).find(|&row| rows.cluster_of(row).is_some()) else {
            return Err(undefined("the score", "every row is trimmed or has weight 0"));
        };
        let frame = rows.safe_frame(first_row);
        let span = |cluster: usize| cluster * n_columns..(cluster + 1) * n_columns;

        // Sums are taken about each cluster's first row, so equal rows have exactly no spread.
        let mut sizes: Vec<f64> = try_zeros("the clusters' sizes", n_clusters, 1)?;
        let mut origins: Vec<f64> = try_zeros("the centroids", n_clusters, n_columns)?;
        for row in 0..n_rows {
            let Some(cluster) = rows.cluster_of(row) else { continue };
            if sizes[cluster] == 0.0 {
                frame.pack_rows(rows.x, row..row + 1, &mut origins[span(cluster)], n_columns);
            }
            sizes[cluster] += weights.of(row);
        }
        let offsets = rows.sum(&frame, origins.len(), |sums, cluster, weight, values| {
            let share = weight / sizes[cluster];
            let origin = &origins[span(cluster)];
            for ((sum, value), origin) in sums[span(cluster)].iter_mut().zip(values).zip(origin) {
                *sum += share * (value - origin);
            }
        });
        let centroids = add_all(offsets, origins);

        let means = rows.sum(&frame, 2 * n_clusters, |sums, cluster, weight, values| {
            let share = weight / sizes[cluster];
            let square = squared_distance(values, &centroids[span(cluster)]);
            sums[cluster] += share * square.sqrt();
            sums[n_clusters + cluster] += share * square;
        });
        if !means.iter().all(|mean| mean.is_finite()) {
            return Err(x.non_finite_error());
        }
        let (mean_distances, mean_squares) = means.split_at(n_clusters);

        let total_weight: f64 = sizes.iter().sum();
        let cluster = |index: usize| Cluster {
            share: sizes[index] / total_weight,
            centroid: centroids[span(index)].to_vec(),
            mean_distance: mean_distances[index],
            mean_square: mean_squares[index],
        };
        let clusters = (0..n_clusters).filter(|&index| sizes[index] > 0.0).map(cluster).collect();
        Ok(Self { clusters, total_weight, scale: frame.scale[0] })
    }

    fn n_features(&self) -> usize {
        self.clusters[0].centroid.len()
    }

    /// W/n.
    fn within_variance(&self) -> f64 {
        self.clusters.iter().map(|cluster| cluster.share * cluster.mean_square).sum()
    }

    /// B/n.
    fn between_variance(&self) -> f64 {
        let mut grand_mean = vec![0.0; self.n_features()];
        for Cluster { share, centroid, .. } in &self.clusters {
            for (mean, value) in grand_mean.iter_mut().zip(centroid) {
                *mean += share * value;
            }
        }
        let term =
            |cluster: &Cluster| cluster.share * squared_distance(&cluster.centroid, &grand_mean);
        self.clusters.iter().map(term).sum()
    }

    fn require_two_clusters(&self, what: &str) -> Result<()> {
        if self.clusters.len() < 2 {
            return Err(undefined(what, "there is only one cluster"));
        }
        Ok(())
    }

    fn calinski_harabasz(&self) -> Result<f64> {
        const WHAT: &str = "the Calinski-Harabasz index";
        self.require_two_clusters(WHAT)?;
        let n = self.total_weight;
        let k = self.clusters.len() as f64;
        if n <= k {
            return Err(undefined(WHAT, format_args!("{n} rows are too few for {k} clusters")));
        }
        let because = "the rows within each cluster are all equal";
        let variance_ratio = ratio(WHAT, self.between_variance(), self.within_variance(), because)?;
        Ok(variance_ratio * (n - k) / (k - 1.0))
    }

    fn davies_bouldin(&self) -> Result<f64> {
        const WHAT: &str = "the Davies-Bouldin index";
        self.require_two_clusters(WHAT)?;
        let k = self.clusters.len();
        let worst = |i: usize| {
            let others = (0..k).filter(|&j| j != i);
            others.map(|j| similarity(&self.clusters[i], &self.clusters[j])).fold(0.0, f64::max)
        };
        let sum_task = |clusters: Range<usize>| clusters.map(worst).sum::<f64>();
        let sum = parallel::reduce(k, items_per_task(k, self.n_features()), sum_task, |a, b| a + b);
        if sum.is_infinite() {
            return Err(undefined(WHAT, "two clusters have the same centroid"));
        }
        Ok(sum / k as f64)
    }
}

/// Davies and Bouldin's Rᵢⱼ.
fn similarity(a: &Cluster, b: &Cluster) -> f64 {
    let distance = squared_distance(&a.centroid, &b.centroid).sqrt();
    if distance > 0.0 { (a.mean_distance + b.mean_distance) / distance } else { f64::INFINITY }
}
