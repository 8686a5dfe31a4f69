//! Mean Euclidean or Manhattan distances, without an n × n matrix. The `silhouette` workload needs it.
//!
//! The points are cut into *strips*, each of which is packed as the columns of distance tiles.
//!
//! - A large cluster is one strip. It is paired with itself and every earlier cluster, and each distance adds
//!   to the sums of both its points.
//! - Clusters too small to fill panels share strips. These are paired with every small cluster, and a distance
//!   adds only to its column's sum.
//!
//! A sum is final as soon as its pair of clusters is done, so only each point's least is kept.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Features, Monitor, Result};

use super::distance_tile::{DistanceTile, PackedColumns, WIDTH};
use super::tasks::{add_all, items_per_task};
use crate::clusters::sorted::{Cluster, MeanDistances, SortedRows};

/// The rows of one tile: whole panels, and whole blocks of registers.
const TILE_ROWS: usize = 6 * WIDTH;
/// From this size on, a cluster's panels are at least two thirds full.
const LARGE_CLUSTER: usize = 2 * WIDTH;
const SHARED_STRIP: usize = 2 * TILE_ROWS;

struct Strip<'a> {
    span: Range<usize>,
    /// The clusters that it is paired with. The last is the largest.
    partners: &'a [Cluster],
    is_one_cluster: bool,
}

impl Strip<'_> {
    fn last_partner(&self) -> &Range<usize> {
        &self.partners[self.partners.len() - 1].span
    }
}

fn strips(clusters: &[Cluster]) -> Vec<Strip<'_>> {
    let n_small = clusters.partition_point(|cluster| cluster.span.len() < LARGE_CLUSTER);
    let small = &clusters[..n_small];
    let n_small_points = small.last().map_or(0, |cluster| cluster.span.end);
    let mut strips = Vec::new();
    for span in parallel::blocks(0..n_small_points, SHARED_STRIP) {
        strips.push(Strip { span, partners: small, is_one_cluster: false });
    }
    for index in n_small..clusters.len() {
        let span = clusters[index].span.clone();
        strips.push(Strip { span, partners: &clusters[..=index], is_one_cluster: true });
    }
    strips
}

/// The least of some non-negative floats, which have the order of their bits. A minimum does not depend on
/// the order of its terms, so threads can share it.
struct AtomicMin(AtomicU64);

impl AtomicMin {
    fn new() -> Self {
        Self(AtomicU64::new(f64::INFINITY.to_bits()))
    }

    fn lower_to(&self, value: f64) {
        // Most values are not the least, and a load is cheaper than a write.
        if value.to_bits() < self.0.load(Relaxed) {
            self.0.fetch_min(value.to_bits(), Relaxed);
        }
    }

    fn get(&self) -> f64 {
        f64::from_bits(self.0.load(Relaxed))
    }
}

struct AllPairs<'a> {
    points: &'a MetricPoints,
    shares: &'a [f64],
    own: Vec<AtomicMin>,
    nearest: Vec<AtomicMin>,
    monitor: Monitor<'a>,
    n_pairs_done: AtomicUsize,
    n_pairs: usize,
}

pub(crate) fn mean_distances(
    points: &MetricPoints,
    sorted: &SortedRows,
    monitor: Monitor<'_>,
) -> Result<Vec<MeanDistances>> {
    let strips = strips(&sorted.clusters);
    let minima = || (0..sorted.n_points()).map(|_| AtomicMin::new()).collect();
    let pairs = AllPairs {
        points,
        shares: &sorted.shares,
        own: minima(),
        nearest: minima(),
        monitor,
        n_pairs_done: AtomicUsize::new(0),
        n_pairs: strips.iter().map(|strip| strip.span.len() * strip.last_partner().end).sum(),
    };
    let block = items_per_task(pairs.n_pairs / strips.len(), points.n_features());
    let add_strips =
        |range: Range<usize>| strips[range].iter().try_for_each(|strip| pairs.add_strip(strip));
    parallel::reduce(strips.len(), block, add_strips, Result::and)?;

    let of_point = |point: usize| MeanDistances {
        own: pairs.own[point].get(),
        nearest: pairs.nearest[point].get(),
    };
    Ok((0..sorted.n_points()).map(of_point).collect())
}

impl AllPairs<'_> {
    fn features(&self, span: Range<usize>) -> Features<'_> {
        self.points.as_mat().subrows(span.start, span.len()).into()
    }

    fn add_strip(&self, strip: &Strip<'_>) -> Result<()> {
        let shares = &self.shares[strip.span.clone()];
        let columns = PackedColumns::new(self.features(strip.span.clone()), shares)?;
        let add_partner = |partner: &Cluster| {
            let start = partner.span.start;
            let add_tile = |rows: Range<usize>| {
                self.add_tile(strip, &columns, start + rows.start..start + rows.end)
            };
            let means = parallel::reduce(partner.span.len(), TILE_ROWS, add_tile, |a, b| {
                Ok(add_all(a?, b?))
            })?;
            for (point, mean) in strip.span.clone().zip(means) {
                let minima = if partner.span.contains(&point) { &self.own } else { &self.nearest };
                minima[point].lower_to(mean);
            }
            Ok(())
        };
        let add_partners =
            |range: Range<usize>| strip.partners[range].iter().try_for_each(add_partner);
        let most_pairs = strip.span.len() * strip.last_partner().len();
        let block = items_per_task(most_pairs, self.points.n_features());
        parallel::reduce(strip.partners.len(), block, add_partners, Result::and)
    }

    /// What `rows`, all of one cluster, add to each column's mean distance to that cluster.
    fn add_tile(
        &self,
        strip: &Strip<'_>,
        columns: &PackedColumns,
        rows: Range<usize>,
    ) -> Result<Vec<f64>> {
        let n_done = self.n_pairs_done.fetch_add(rows.len() * strip.span.len(), Relaxed);
        self.monitor.step("pair", n_done, Some(self.n_pairs))?;
        let n_features = self.points.n_features();
        let mut values = vec![0.0; rows.len() * n_features];
        columns.frame.pack_rows(
            self.features(rows.clone()),
            0..rows.len(),
            &mut values,
            n_features,
        );
        let mut tile = DistanceTile {
            columns,
            rows: &values,
            row_shares: &self.shares[rows.clone()],
            is_manhattan: self.points.is_manhattan(),
            column_sums: vec![0.0; columns.n_panels() * WIDTH],
        };
        let mut scan = |panels: Range<usize>| dispatch!(|simd| tile.scan(simd, panels));

        let is_on_diagonal = strip.is_one_cluster && rows.start >= strip.span.start;
        if is_on_diagonal {
            // The rows are columns too. Among themselves, every pair comes up in both orders. With later
            // columns it comes up once, and counts for both points. Earlier columns did so in their turn.
            let offset = rows.start - strip.span.start;
            let first_later_panel = (offset + rows.len()).div_ceil(WIDTH);
            scan(offset / WIDTH..first_later_panel);
            let to_later = scan(first_later_panel..columns.n_panels());
            for (sum, to_later) in tile.column_sums[offset..].iter_mut().zip(to_later) {
                *sum += to_later;
            }
        } else {
            let row_means = scan(0..columns.n_panels());
            if strip.is_one_cluster {
                for (nearest, mean) in self.nearest[rows].iter().zip(row_means) {
                    nearest.lower_to(mean);
                }
            }
        }
        Ok(tile.column_sums)
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::faer::Mat;
    use statlearn_core::{Assignments, Metric};
    use statlearn_linalg_utils::Distances;

    use super::*;
    use crate::fast::mean_squares::mean_squares;
    use crate::fast::stored_distances::means_of_stored;
    use crate::weighted::Weighted;

    #[test]
    fn every_route_gives_the_means_of_a_loop_over_all_pairs() -> Result<()> {
        // Small clusters that fill two strips, and two large ones, of which one takes two tiles.
        let mut labels = Vec::from_iter((0..SHARED_STRIP + 9).map(|row| 2 + row / 7));
        labels.extend([0; LARGE_CLUSTER].into_iter().chain([1; TILE_ROWS + 5]));
        let n = labels.len();
        let weights = Vec::from_iter((0..n).map(|row| (1 + row % 3) as f64));
        let sorted = SortedRows::new(n, &Assignments::from(&labels), Weighted(Some(&weights)))?;

        for (metric, p) in [
            (Metric::Euclidean, 3),
            (Metric::Euclidean, 9),
            (Metric::Manhattan, 9),
            (Metric::Cosine, 9),
        ] {
            let x = Mat::from_fn(n, p, |i, j| ((i * i + 7 * j * j * i + j) as f64).sin());
            let distances = Distances::new(&x, metric)?;
            let points =
                MetricPoints::new(Features::from(&x).select(&sorted.rows)?.view(), metric)?;
            let route = if metric == Metric::Cosine { mean_squares } else { mean_distances };
            for found in [
                route(&points, &sorted, Monitor::default())?,
                means_of_stored(&distances, &sorted)?,
            ] {
                for point in 0..n {
                    let distance = |other: usize| {
                        distances.get(sorted.rows[point], sorted.rows[other]).unwrap()
                    };
                    let mean = |cluster: &Cluster| {
                        cluster
                            .span
                            .clone()
                            .map(|other| sorted.shares[other] * distance(other))
                            .sum()
                    };
                    let expected = sorted.own_and_nearest(point, sorted.clusters.iter().map(mean));
                    // The unit is free, so only the ratio is compared.
                    let ratio = found[point].own / found[point].nearest;
                    assert!((ratio - expected.own / expected.nearest).abs() < 1e-11);
                }
            }
        }
        Ok(())
    }
}
