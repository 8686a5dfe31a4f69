//! The silhouette (Rousseeuw, 1987).

use std::ops::Range;

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::{parallel, slices};
use statlearn_core::{Accepts, Assignments, Data, Features, Metric, Monitor, Result, try_zeros};
use statlearn_linalg_utils::Distances;

use super::distance_sums::{MeanDistances, SortedPoints};
use super::squared_distance;
use crate::Weighted;
use crate::weighted::{undefined, unweighted};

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
        silhouette_with(
            self.0.map_or(data, |weights| data.weights(weights)),
            clusters,
            Metric::Euclidean,
        )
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
#[derive(Debug, Clone, PartialEq)]
pub struct Silhouette {
    per_point: Vec<Option<f64>>,
    per_cluster: Vec<Option<f64>>,
    mean: f64,
}

impl Silhouette {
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

/// The rows that count, sorted by cluster, with the clusters ascending in size.
struct Order<'a> {
    assignments: &'a Assignments,
    rows: Vec<usize>,
    shares: Vec<f64>,
    spans: Vec<Range<usize>>,
    /// The number and the weight of the cluster of each span.
    clusters: Vec<(usize, f64)>,
}

impl<'a> Order<'a> {
    fn new(n_rows: usize, assignments: &'a Assignments, weights: Weighted<'_>) -> Result<Self> {
        weights.check(n_rows, "clusters", assignments.len())?;
        let mut counts: Vec<usize> = try_zeros("the clusters' sizes", assignments.n_clusters(), 1)?;
        let cluster_of = |row: usize| assignments.codes()[row] as usize;
        let is_kept = |&row: &usize| assignments.get(row).is_some() && weights.of(row) > 0.0;
        let mut rows: Vec<usize> = (0..n_rows).filter(is_kept).collect();
        rows.iter().for_each(|&row| counts[cluster_of(row)] += 1);
        rows.sort_by_key(|&row| (counts[cluster_of(row)], cluster_of(row)));

        let (mut shares, mut spans, mut clusters) = (Vec::new(), Vec::new(), Vec::new());
        for members in rows.chunk_by(|&a, &b| cluster_of(a) == cluster_of(b)) {
            let (cluster, weight) =
                (cluster_of(members[0]), members.iter().map(|&row| weights.of(row)).sum());
            if members.len() > 1 && weight <= 1.0 {
                let because = format!(
                    "cluster {cluster} has weight {weight}; weights count rows, so raise them"
                );
                return Err(undefined("the silhouette", because));
            }
            spans.push(shares.len()..shares.len() + members.len());
            clusters.push((cluster, weight));
            shares.extend(members.iter().map(|&row| weights.of(row) / weight));
        }
        if spans.len() < 2 {
            return Err(undefined("the silhouette", "it needs at least two clusters"));
        }
        Ok(Self { assignments, rows, shares, spans, clusters })
    }

    fn finish(&self, means: &MeanDistances) -> Silhouette {
        let mut per_point = vec![None; self.assignments.len()];
        let mut per_cluster = vec![None; self.assignments.n_clusters()];
        let (mut sum, mut total) = (0.0, 0.0);
        for (span, &(cluster, weight)) in self.spans.iter().zip(&self.clusters) {
            let mut cluster_mean = 0.0;
            for position in span.clone() {
                let (own, nearest) =
                    (means[position].0, means[position].1 * ((weight - 1.0) / weight));
                let is_defined = weight > 1.0 && own.max(nearest) > 0.0;
                let value = if is_defined { (nearest - own) / own.max(nearest) } else { 0.0 };
                per_point[self.rows[position]] = Some(value);
                cluster_mean += self.shares[position] * value;
            }
            per_cluster[cluster] = Some(cluster_mean);
            (sum, total) = (sum + weight * cluster_mean, total + weight);
        }
        Silhouette { per_point, per_cluster, mean: sum / total }
    }
}

pub(super) fn of_points(
    data: Data<'_>,
    clusters: &Assignments,
    metric: Metric,
) -> Result<Silhouette> {
    Accepts::dense("the silhouette").unsupervised(&data)?;
    let x = data.x();
    x.check_finite()?;
    let order = Order::new(x.n_rows(), clusters, Weighted(data.sample_weights()))?;
    // An error must name a row by its place in x, not in the sorted copy.
    let points = MetricPoints::new(x.select(&order.rows)?.view(), metric)
        .map_err(|error| MetricPoints::new(x, metric).err().unwrap_or(error))?;
    let sorted = SortedPoints { points: &points, shares: &order.shares, clusters: &order.spans };
    let means = match metric {
        Metric::Cosine | Metric::Correlation => mean_squares(&sorted, data.monitor()),
        _ => sorted.mean_distances(data.monitor()),
    };
    Ok(order.finish(&means?))
}

/// Between unit vectors, the cosine distance is half the squared distance; and the mean squared
/// distance to a cluster is that to its centroid, plus its variance.
fn mean_squares(sorted: &SortedPoints<'_>, monitor: Monitor<'_>) -> Result<MeanDistances> {
    let SortedPoints { points, shares, clusters } = *sorted;
    let summarize = |span: &Range<usize>| {
        let first = points.row(span.start);
        let mut centroid = first.to_vec();
        for index in span.clone() {
            for ((centre, value), first) in centroid.iter_mut().zip(points.row(index)).zip(first) {
                *centre += shares[index] * (value - first);
            }
        }
        let spread = |index: usize| shares[index] * squared_distance(points.row(index), &centroid);
        let variance: f64 = span.clone().map(spread).sum();
        (centroid, variance)
    };
    let summaries: Vec<_> = clusters.iter().map(summarize).collect();
    let block = parallel::block_length(summaries.len() * (points.n_features() + 8));
    let blocks = parallel::map(parallel::blocks(0..shares.len(), block), |indices| {
        monitor.step("row", indices.start, Some(shares.len()))?;
        let means = |index: usize| {
            let to = |(centroid, variance): &(Vec<f64>, f64)| {
                squared_distance(points.row(index), centroid) + variance
            };
            own_and_nearest(index, clusters, summaries.iter().map(to))
        };
        Ok(indices.map(means).collect::<MeanDistances>())
    });
    Ok(blocks.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

fn own_and_nearest(
    position: usize,
    spans: &[Range<usize>],
    means: impl Iterator<Item = f64>,
) -> (f64, f64) {
    spans.iter().zip(means).fold((0.0, f64::INFINITY), |(own, nearest), (span, mean)| {
        if span.contains(&position) { (mean, nearest) } else { (own, mean.min(nearest)) }
    })
}

/// The distances are read in the order of their storage, and each adds to a sum of both its rows.
/// That takes n × k sums, at most twice the size of the distances themselves.
pub(super) fn of_distances(
    distances: &Distances,
    clusters: &Assignments,
    weights: Weighted<'_>,
) -> Result<Silhouette> {
    let n_rows = distances.n_points();
    let order = Order::new(n_rows, clusters, weights)?;
    // Rows that do not count keep a share of 0.
    let (mut span_of, mut share_of, mut position_of) =
        (vec![0; n_rows], vec![0.0; n_rows], vec![None; n_rows]);
    for (index, span) in order.spans.iter().enumerate() {
        for position in span.clone() {
            let row = order.rows[position];
            (span_of[row], share_of[row], position_of[row]) =
                (index, order.shares[position], Some(position));
        }
    }
    let mut sums: Vec<f64> = try_zeros("the distances to each cluster", order.spans.len(), n_rows)?;
    let mut means = vec![(0.0, 0.0); order.rows.len()];
    for (row, position) in position_of.iter().enumerate() {
        let (Some(position), later) = (*position, distances.after(row)) else { continue };
        slices::add_scaled(
            &mut sums[span_of[row] * n_rows..][row + 1..n_rows],
            share_of[row],
            later,
        );
        let mut own_sums: Vec<f64> = sums[row..].iter().step_by(n_rows).copied().collect();
        for ((distance, &span), share) in
            later.iter().zip(&span_of[row + 1..]).zip(&share_of[row + 1..])
        {
            own_sums[span] += distance * share;
        }
        means[position] = own_and_nearest(position, &order.spans, own_sums.into_iter());
    }
    Ok(order.finish(&means))
}
