//! Each point's mean distance to its own cluster and to the nearest other, without an n × n matrix.
//!
//! Points are sorted by cluster. A large cluster is packed in panels, and meets itself and every
//! earlier cluster once: each distance adds to the sums of both its points. A sum is final as soon
//! as its pair of clusters is done, so only the least is kept. Clusters too small to fill panels
//! share them, and meet each other from both sides.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use statlearn_compute::distance::{
    AbsoluteDifference, Dot, MetricPoints, Panels, SquaredDifference, scan_panel,
};
use statlearn_compute::simd::{Aligned, Simd, Vector};
use statlearn_compute::slices::dot_in;
use statlearn_compute::{Frame, dispatch, parallel};
use statlearn_core::{Features, Monitor, Result};

use crate::weighted::add_all;

const WIDTH: usize = Panels::<f64>::WIDTH;
/// The rows of one task: whole panels, and whole register tiles.
const TASK_ROWS: usize = 6 * WIDTH;
const LARGE_CLUSTER: usize = 2 * WIDTH;
/// Up to this many features, differences cost no more than the roots that follow them.
const FEW_FEATURES: usize = 6;
/// An expanded square under this share of the squared norm has lost too many digits.
const CANCELLED: f64 = 1.0 / 1024.0;

/// Points sorted by cluster, the clusters ascending in size.
pub(super) struct SortedPoints<'a> {
    pub points: &'a MetricPoints,
    /// Each point's share of its cluster's weight.
    pub shares: &'a [f64],
    pub clusters: &'a [Range<usize>],
}

/// For each point, the mean distance to its own cluster (itself included) and to the nearest other,
/// in any one unit.
pub(super) type MeanDistances = Vec<(f64, f64)>;

/// Non-negative floats have the order of their bits, and a minimum does not depend on the order of
/// its terms, so threads can share these.
struct Least(AtomicU64);

impl Least {
    fn offer(&self, value: f64) {
        if value.to_bits() < self.0.load(Relaxed) {
            self.0.fetch_min(value.to_bits(), Relaxed);
        }
    }
}

struct Sweep<'a> {
    sorted: &'a SortedPoints<'a>,
    own: Vec<Least>,
    nearest: Vec<Least>,
    monitor: Monitor<'a>,
    pairs_done: AtomicUsize,
    n_pairs: usize,
}

/// A run of points in panels.
struct Columns {
    span: Range<usize>,
    frame: Frame,
    panels: Panels<f64>,
    norms: Aligned<f64>,
    shares: Aligned<f64>,
}

impl SortedPoints<'_> {
    fn rows(&self, span: Range<usize>) -> Features<'_> {
        self.points.as_mat().subrows(span.start, span.len()).into()
    }

    /// For the Euclidean and the Manhattan metric.
    pub fn mean_distances(&self, monitor: Monitor<'_>) -> Result<MeanDistances> {
        let n_points = self.shares.len();
        let n_small = self.clusters.partition_point(|cluster| cluster.len() < LARGE_CLUSTER);
        let small_points = self.clusters[..n_small].last().map_or(0, |cluster| cluster.end);
        let shared =
            parallel::blocks(0..small_points, 2 * TASK_ROWS).map(|span| (span, n_small, false));
        let large =
            (n_small..self.clusters.len()).map(|at| (self.clusters[at].clone(), at + 1, true));
        let runs: Vec<_> = shared.chain(large).collect();
        let unset =
            || (0..n_points).map(|_| Least(AtomicU64::new(f64::INFINITY.to_bits()))).collect();
        let n_pairs = runs.iter().map(|run| run.0.len() * self.clusters[run.1 - 1].end).sum();
        let (own, nearest, pairs_done) = (unset(), unset(), AtomicUsize::new(0));
        let sweep = Sweep { sorted: self, own, nearest, monitor, pairs_done, n_pairs };
        let meet_all = |range: Range<usize>| {
            runs[range].iter().try_for_each(|(span, n_clusters, is_cluster)| {
                sweep.meet_clusters(&self.columns(span.clone())?, *n_clusters, *is_cluster)
            })
        };
        parallel::reduce(
            runs.len(),
            self.block_length(n_pairs / runs.len()),
            meet_all,
            Result::and,
        )?;
        let read = |least: Least| f64::from_bits(least.0.into_inner());
        Ok(sweep.own.into_iter().map(read).zip(sweep.nearest.into_iter().map(read)).collect())
    }

    fn block_length(&self, pairs_each: usize) -> usize {
        parallel::block_length(pairs_each.saturating_mul(self.points.n_features() + 8))
    }

    /// The panels are centred on their mean, so that expanded squares seldom cancel.
    fn columns(&self, span: Range<usize>) -> Result<Columns> {
        let x = self.rows(span.clone());
        let mut centre = vec![0.0; x.n_columns()];
        x.for_each_stored(|_, column, value| centre[column] += value);
        let frame = Frame::shifted(centre.iter().map(|sum| sum / span.len() as f64).collect());
        let panels = Panels::new(x, &frame)?;
        let [mut norms, mut shares] = [(); 2].map(|()| Aligned::zeros(panels.n_panels() * WIDTH));
        for (index, norms) in norms.chunks_exact_mut(WIDTH).enumerate() {
            for line in panels.panel(index).chunks_exact(WIDTH) {
                norms.iter_mut().zip(line).for_each(|(norm, value)| *norm += value * value);
            }
        }
        shares[..span.len()].copy_from_slice(&self.shares[span.clone()]);
        Ok(Columns { span, frame, panels, norms, shares })
    }
}

impl Sweep<'_> {
    /// Finishes the sums from `columns` to each of the first clusters and, if the columns are a
    /// whole cluster, those from the clusters' points back to it.
    fn meet_clusters(&self, columns: &Columns, n_clusters: usize, is_cluster: bool) -> Result<()> {
        let meet = |cluster: &Range<usize>| {
            let meet_rows = |rows: Range<usize>| {
                self.meet_rows(
                    columns,
                    cluster.start + rows.start..cluster.start + rows.end,
                    is_cluster,
                )
            };
            let sums =
                parallel::reduce(cluster.len(), TASK_ROWS, meet_rows, |a, b| Ok(add_all(a?, b?)))?;
            for (point, &mean) in columns.span.clone().zip(&sums) {
                let means = if cluster.contains(&point) { &self.own } else { &self.nearest };
                means[point].offer(mean);
            }
            Ok(())
        };
        let clusters = &self.sorted.clusters[..n_clusters];
        let block = self.sorted.block_length(columns.span.len() * clusters[n_clusters - 1].len());
        parallel::reduce(
            n_clusters,
            block,
            |range| clusters[range].iter().try_for_each(meet),
            Result::and,
        )
    }

    /// What `rows`, all of one cluster, add to each column's mean distance to that cluster.
    fn meet_rows(
        &self,
        columns: &Columns,
        rows: Range<usize>,
        is_cluster: bool,
    ) -> Result<Vec<f64>> {
        let done = self.pairs_done.fetch_add(rows.len() * columns.span.len(), Relaxed);
        self.monitor.step("pair", done, Some(self.n_pairs))?;
        let n_features = self.sorted.points.n_features();
        let mut values = vec![0.0; rows.len() * n_features];
        columns.frame.pack_rows(
            self.sorted.rows(rows.clone()),
            0..rows.len(),
            &mut values,
            n_features,
        );
        // Within one cluster, rows meet their own panels from both sides and later ones once.
        let own = (is_cluster && rows.start >= columns.span.start)
            .then(|| rows.start - columns.span.start);
        let first_shared = own.map_or(0, |offset| (offset + rows.len()).div_ceil(WIDTH));
        let mut tile = Tile {
            columns,
            values: &values,
            shares: &self.sorted.shares[rows.clone()],
            column_sums: vec![0.0; columns.norms.len()],
            manhattan: self.sorted.points.is_manhattan(),
        };
        let mut scan = |panels: Range<usize>| dispatch!(|simd| tile.scan(simd, panels));
        if let Some(offset) = own {
            scan(offset / WIDTH..first_shared);
        }
        let row_sums = scan(first_shared..columns.panels.n_panels());
        let mut sums = tile.column_sums;
        if let Some(offset) = own {
            sums[offset..].iter_mut().zip(row_sums).for_each(|(sum, later)| *sum += later);
        } else if is_cluster {
            self.nearest[rows].iter().zip(row_sums).for_each(|(nearest, mean)| nearest.offer(mean));
        }
        Ok(sums)
    }
}

struct Tile<'a> {
    columns: &'a Columns,
    values: &'a [f64],
    shares: &'a [f64],
    column_sums: Vec<f64>,
    manhattan: bool,
}

impl Tile<'_> {
    /// Adds to the sums of the panels' columns, and returns the sum of each row over them.
    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, panels: Range<usize>) -> Vec<f64> {
        let (columns, values, shares) = (self.columns, self.values, self.shares);
        let (n_rows, n_features) = (shares.len(), columns.panels.n_features());
        let row = |row: usize| &values[row * n_features..][..n_features];
        let mut norms = vec![0.0; n_rows];
        for (index, norm) in norms.iter_mut().enumerate() {
            *norm = dot_in(simd, row(index), row(index));
        }
        let mut row_sums = vec![Vector::<S, f64>::zero(simd); n_rows];
        for index in panels {
            let panel = columns.panels.panel(index);
            let column_sums = &mut self.column_sums[index * WIDTH..][..WIDTH];
            let column_shares = &columns.shares[index * WIDTH..][..WIDTH];
            let column_norms = &columns.norms[index * WIDTH..][..WIDTH];
            macro_rules! scan {
                ($pairing:expr, |$at:ident, $lane:ident, $sum:ident| $distance:expr) => {
                    scan_panel(
                        simd,
                        $pairing,
                        panel,
                        n_rows,
                        row,
                        #[inline(always)]
                        |$at, $lane, $sum| {
                            let distance: Vector<S, f64> = $distance;
                            let weights = Vector::load(simd, &column_shares[$lane..]);
                            row_sums[$at] = distance.mul_add(weights, row_sums[$at]);
                            let (sums, share) = (&mut column_sums[$lane..], shares[$at]);
                            distance
                                .mul_add(distance.constant(share), Vector::load(simd, sums))
                                .store(sums);
                        },
                    )
                };
            }
            if self.manhattan {
                scan!(AbsoluteDifference, |at, lane, sum| sum);
            } else if n_features <= FEW_FEATURES {
                scan!(SquaredDifference, |at, lane, square| square.sqrt());
            } else {
                scan!(Dot, |at, lane, product| {
                    let norm = product.constant(norms[at]);
                    let both = norm + Vector::load(simd, &column_norms[lane..]);
                    let mut square = product.mul_add(product.constant(-2.0), both);
                    if square.lt(norm * norm.constant(CANCELLED)).any() {
                        square = by_differences(simd, row(at), &panel[lane..]);
                    }
                    square.sqrt()
                });
            }
        }
        let mut totals = norms;
        for (total, sums) in totals.iter_mut().zip(row_sums) {
            *total = sums.sum();
        }
        totals
    }
}

#[inline(always)]
fn by_differences<S: Simd>(simd: S, row: &[f64], panel: &[f64]) -> Vector<S, f64> {
    std::hint::cold_path();
    let mut sum = Vector::zero(simd);
    for (&value, line) in row.iter().zip(panel.chunks(WIDTH)) {
        let difference = Vector::splat(simd, value) - Vector::load(simd, line);
        sum = difference.mul_add(difference, sum);
    }
    sum
}
