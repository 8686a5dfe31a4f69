//! Scores from the clusters' centroids.

use std::ops::Range;

use statlearn_compute::{ByRows, Frame, parallel};
use statlearn_core::{Accepts, Assignments, Data, Features, Result, try_zeros};

use super::squared_distance;
use crate::Weighted;
use crate::weighted::{add_all, ratio, reciprocal_power_of_two, undefined, unweighted};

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
        let sum =
            dispersion.within() / dispersion.scale / dispersion.scale * dispersion.total_weight;
        if sum.is_normal() || dispersion.within() == 0.0 {
            Ok(sum)
        } else {
            Err(x.non_finite_error())
        }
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

/// The rows that have a cluster and a weight.
struct Rows<'a> {
    x: Features<'a>,
    clusters: &'a Assignments,
    weights: Weighted<'a>,
}

impl Rows<'_> {
    fn cluster_of(&self, row: usize) -> Option<usize> {
        self.clusters.get(row).filter(|_| self.weights.of(row) > 0.0)
    }

    /// Folds `add(sums, cluster, weight, values)` over blocks of rows in a frame, and adds them up.
    fn fold(
        &self,
        frame: &Frame,
        n_sums: usize,
        add: impl Fn(&mut [f64], usize, f64, &[f64]) + Sync,
    ) -> Vec<f64> {
        let n_columns = self.x.n_columns();
        let fold_block = |rows: Range<usize>| {
            let tile_rows = 4096_usize.div_ceil(n_columns).min(rows.len());
            let (mut sums, mut tile) = (vec![0.0; n_sums], vec![0.0; tile_rows * n_columns]);
            for block in parallel::blocks(rows, tile_rows) {
                frame.pack_rows(self.x, block.clone(), &mut tile, n_columns);
                for (row, values) in block.zip(tile.chunks_exact(n_columns)) {
                    if let Some(cluster) = self.cluster_of(row) {
                        add(&mut sums, cluster, self.weights.of(row), values);
                    }
                }
            }
            sums
        };
        let block = parallel::block_length(n_columns).max(16 * self.clusters.n_clusters());
        parallel::reduce(self.x.n_rows(), block, fold_block, add_all)
    }

    /// A frame about one of the rows, in which no square of a distance overflows or vanishes.
    fn unit_frame(&self, origin: usize) -> Frame {
        let mut frame = Frame::identity(self.x.n_columns());
        frame.shift =
            (0..self.x.n_columns()).filter_map(|column| self.x.get(origin, column)).collect();
        let widen = |reaches: &mut [f64], _, _, values: &[f64]| {
            for (reach, value) in reaches.iter_mut().zip(values) {
                *reach = if value.abs() > *reach { value.abs() } else { *reach };
            }
        };
        let reaches = self.fold(&frame, self.x.n_columns(), widen);
        frame.scale.fill(reciprocal_power_of_two(reaches.iter().sum()));
        // The shift is exact for a column that stays near it, and needless for any other.
        for (shift, reach) in frame.shift.iter_mut().zip(reaches) {
            *shift = if reach < shift.abs() / 2.0 { *shift } else { 0.0 };
        }
        frame
    }
}

/// A cluster that is not empty, in the unit frame.
struct Cluster {
    share: f64,
    centroid: Vec<f64>,
    mean_distance: f64,
    mean_square: f64,
}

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
        let rows = Rows { x: by_rows.view(), clusters, weights };
        let kept = (0..x.n_rows()).filter_map(|row| Some((row, rows.cluster_of(row)?)));
        let nothing = || undefined("the score", "every row is trimmed or has weight 0");
        let frame = rows.unit_frame(kept.clone().next().ok_or_else(nothing)?.0);

        // Sums are taken about each cluster's first row, so equal rows have exactly no spread.
        let (n_clusters, n_columns) = (clusters.n_clusters(), x.n_columns());
        let mut sizes: Vec<f64> = try_zeros("the clusters' sizes", n_clusters, 1)?;
        let mut firsts: Vec<f64> = try_zeros("the centroids", n_clusters, n_columns)?;
        let span = |cluster: usize| cluster * n_columns..(cluster + 1) * n_columns;
        for (row, cluster) in kept {
            if sizes[cluster] == 0.0 {
                frame.pack_rows(rows.x, row..row + 1, &mut firsts[span(cluster)], n_columns);
            }
            sizes[cluster] += weights.of(row);
        }
        let add_offset = |sums: &mut [f64], cluster: usize, weight: f64, values: &[f64]| {
            let share = weight / sizes[cluster];
            for ((sum, value), first) in
                sums[span(cluster)].iter_mut().zip(values).zip(&firsts[span(cluster)])
            {
                *sum += share * (value - first);
            }
        };
        let centroids = add_all(rows.fold(&frame, firsts.len(), add_offset), firsts);
        let add_spread = |sums: &mut [f64], cluster: usize, weight: f64, values: &[f64]| {
            let (share, square) =
                (weight / sizes[cluster], squared_distance(values, &centroids[span(cluster)]));
            sums[2 * cluster] += share * square.sqrt();
            sums[2 * cluster + 1] += share * square;
        };
        let spreads = rows.fold(&frame, 2 * n_clusters, add_spread);
        if !spreads.iter().all(|spread| spread.is_finite()) {
            return Err(x.non_finite_error());
        }
        let total_weight: f64 = sizes.iter().sum();
        let cluster = |index: usize| Cluster {
            share: sizes[index] / total_weight,
            centroid: centroids[span(index)].to_vec(),
            mean_distance: spreads[2 * index],
            mean_square: spreads[2 * index + 1],
        };
        let clusters = (0..n_clusters).filter(|&index| sizes[index] > 0.0).map(cluster).collect();
        Ok(Self { clusters, total_weight, scale: frame.scale[0] })
    }

    fn within(&self) -> f64 {
        self.clusters.iter().map(|cluster| cluster.share * cluster.mean_square).sum()
    }

    fn require_two(&self, what: &str) -> Result<()> {
        if self.clusters.len() < 2 {
            Err(undefined(what, "there is only one cluster"))
        } else {
            Ok(())
        }
    }

    fn calinski_harabasz(&self) -> Result<f64> {
        const WHAT: &str = "the Calinski-Harabasz index";
        self.require_two(WHAT)?;
        let (n, k) = (self.total_weight, self.clusters.len() as f64);
        if n <= k {
            return Err(undefined(WHAT, format_args!("{n} rows are too few for {k} clusters")));
        }
        let mut centre = vec![0.0; self.clusters[0].centroid.len()];
        for Cluster { share, centroid, .. } in &self.clusters {
            centre.iter_mut().zip(centroid).for_each(|(sum, value)| *sum += share * value);
        }
        let spread =
            |cluster: &Cluster| cluster.share * squared_distance(&cluster.centroid, &centre);
        let between: f64 = self.clusters.iter().map(spread).sum();
        let because = "the rows within each cluster are all equal";
        Ok(ratio(WHAT, between, self.within(), because)? * (n - k) / (k - 1.0))
    }

    fn davies_bouldin(&self) -> Result<f64> {
        const WHAT: &str = "the Davies-Bouldin index";
        self.require_two(WHAT)?;
        let all = &self.clusters;
        let worst = |index: usize| {
            let similarity = |other: &Cluster| {
                let apart = squared_distance(&all[index].centroid, &other.centroid).sqrt();
                if apart > 0.0 {
                    (all[index].mean_distance + other.mean_distance) / apart
                } else {
                    f64::INFINITY
                }
            };
            all[..index].iter().chain(&all[index + 1..]).map(similarity).fold(0.0, f64::max)
        };
        let block = parallel::block_length(all.len() * (all[0].centroid.len() + 8));
        let sum =
            parallel::reduce(all.len(), block, |range| range.map(worst).sum::<f64>(), |a, b| a + b);
        if sum.is_infinite() {
            return Err(undefined(WHAT, "two clusters have the same centroid"));
        }
        Ok(sum / all.len() as f64)
    }
}
