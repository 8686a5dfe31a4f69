//! The prices of swaps, for a panel of candidates at a time, with one in each lane.
//!
//! Rows of few features are measured again in each pass, in linear memory. That is no slower than
//! reading their distances back.

use std::ops::Range;

use statlearn_compute::distance::{
    AbsoluteDifference, MetricPoints, Pairing, Panels, SquaredDifference, scan_panel,
};
use statlearn_compute::simd::{Aligned, Simd, Vector};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::Distances;

use super::swaps::{Dissimilarities, State, Swap};

const WIDTH: usize = Panels::<f64>::WIDTH;
/// With more features, the passes of a search cost more than storing the distances once.
const MOST_FEATURES_MEASURED_AGAIN: usize = 24;
/// The distances of more points than this take over 1 GB, and are never stored.
const MOST_POINTS_STORED: usize = 16_000;
/// Pricing a pair costs about this many multiply-adds, besides its distance.
const PRICING_WORK: usize = 8;
/// The points whose distances from a panel are held at a time, in the cache.
const STRIP: usize = 96;

/// Runs a search on the distances of some rows, which it may store.
pub(super) fn with_distances<R>(
    points: &MetricPoints,
    monitor: Monitor<'_>,
    search: impl FnOnce(&dyn Dissimilarities) -> Result<R>,
) -> Result<R> {
    if points.n_features() > MOST_FEATURES_MEASURED_AGAIN && points.n_points() <= MOST_POINTS_STORED
    {
        search(&Distances::between(points, monitor)?)
    } else {
        search(&Measured::new(points)?)
    }
}

type Line = [f64; WIDTH];

/// The best swap of each candidate. `fill(first, points, lines)` writes a line for each of some
/// points, with its distances from the panel of candidates that starts at `first`.
fn price_by_panels(
    candidates: Range<usize>,
    state: &State<'_>,
    work_per_distance: usize,
    fill: impl Fn(usize, Range<usize>, &mut [Line]) + Sync,
) -> Vec<Swap> {
    let n = state.nearest.len();
    let price = |panel: Range<usize>| -> Vec<Swap> {
        let mut memory = Aligned::zeros(WIDTH * (STRIP + 1 + state.medoids.len()));
        let (lines, sums) = memory.as_chunks_mut().0.split_at_mut(STRIP);
        for points in parallel::blocks(0..n, STRIP) {
            fill(panel.start, points.clone(), lines);
            dispatch!(|simd| add_changes(simd, state, points, lines, sums));
        }
        let best = |(lane, candidate)| {
            Swap::best(candidate, sums[0][lane], sums[1..].iter().map(|it: &Line| it[lane]))
        };
        panel.enumerate().map(best).collect()
    };
    let panels: Vec<_> = parallel::blocks(candidates, WIDTH).collect();
    parallel::map_sized(panels, n * WIDTH * (work_per_distance + PRICING_WORK), price).concat()
}

/// [`State::best_swap`] in each lane. The `sums` are the shared change, and then each medoid's loss.
#[inline(always)]
fn add_changes<S: Simd>(
    simd: S,
    state: &State<'_>,
    points: Range<usize>,
    lines: &[Line],
    sums: &mut [Line],
) {
    let lanes = Vector::<S, f64>::LANES;
    let zero = Vector::zero(simd);
    let (shared, losses) = sums.split_at_mut(1);
    let states = state.nearest[points.clone()].iter().zip(&state.weights[points]);
    for ((nearest, &weight), line) in states.zip(lines) {
        let first = Vector::splat(simd, nearest.distances[0]);
        let second = Vector::splat(simd, nearest.distances[1]);
        let weight = Vector::splat(simd, weight);
        let loss = &mut losses[nearest.medoids[0] as usize];
        for vector in 0..WIDTH / lanes {
            let lane = vector * lanes;
            let change = Vector::load(simd, &line[lane..]).min(second) - first;
            let shared = &mut shared[0][lane..];
            change.min(zero).mul_add(weight, Vector::load(simd, shared)).store(shared);
            let loss = &mut loss[lane..];
            change.max(zero).mul_add(weight, Vector::load(simd, loss)).store(loss);
        }
    }
}

/// Rows whose distances are measured whenever they are needed.
pub(super) struct Measured<'a> {
    points: &'a MetricPoints,
    panels: Panels<f64>,
}

impl<'a> Measured<'a> {
    pub fn new(points: &'a MetricPoints) -> Result<Self> {
        Ok(Self { points, panels: Panels::plain(points.as_mat().into())? })
    }

    /// Writes a line for each of some `others`, with its distances from a panel of these points.
    fn measure(&self, panel: usize, others: &MetricPoints, rows: Range<usize>, lines: &mut [Line]) {
        if self.points.is_manhattan() {
            dispatch!(|simd| self.scan(simd, AbsoluteDifference, panel, others, rows, lines));
        } else {
            dispatch!(|simd| self.scan(simd, SquaredDifference, panel, others, rows, lines));
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        simd: S,
        pairing: impl Pairing,
        panel: usize,
        others: &MetricPoints,
        rows: Range<usize>,
        lines: &mut [Line],
    ) {
        scan_panel(
            simd,
            pairing,
            self.panels.panel(panel),
            rows.len(),
            #[inline(always)]
            |offset| others.row(rows.start + offset),
            #[inline(always)]
            |offset, lane, sums| self.points.distances_of(sums).store(&mut lines[offset][lane..]),
        );
    }

    /// Calls `visit(result, point, distance)` with each of the `others`' results and each of these points.
    pub fn visit_pairs<R: Send>(
        &self,
        others: &MetricPoints,
        results: &mut [R],
        visit: impl Fn(&mut R, usize, f64) + Sync,
    ) {
        let n = self.n_points();
        let work = n.next_multiple_of(WIDTH) * (others.n_features() + PRICING_WORK);
        parallel::for_each_chunk(
            results,
            parallel::block_length(work).max(STRIP),
            |start, results| {
                let mut lines = vec![[0.0; WIDTH]; STRIP.min(results.len())];
                for (first, results) in (start..).step_by(STRIP).zip(results.chunks_mut(STRIP)) {
                    for (panel, points) in parallel::blocks(0..n, WIDTH).enumerate() {
                        self.measure(panel, others, first..first + results.len(), &mut lines);
                        for (result, line) in results.iter_mut().zip(&lines) {
                            points
                                .clone()
                                .zip(line)
                                .for_each(|(point, &it)| visit(result, point, it));
                        }
                    }
                }
            },
        );
    }
}

impl Dissimilarities for Measured<'_> {
    fn n_points(&self) -> usize {
        self.points.n_points()
    }

    fn between(&self, a: usize, b: usize) -> f64 {
        self.points.distance_of(dispatch!(|simd| self.points.sum(simd, a, b)))
    }

    fn measure_from(&self, point: usize, distances: &mut [f64]) {
        let mut line = [[0.0; WIDTH]];
        for (panel, distances) in distances.chunks_mut(WIDTH).enumerate() {
            self.measure(panel, self.points, point..point + 1, &mut line);
            distances.copy_from_slice(&line[0][..distances.len()]);
        }
    }

    fn best_swaps(&self, candidates: Range<usize>, state: &State<'_>) -> Vec<Swap> {
        price_by_panels(candidates, state, self.points.n_features(), |first, points, lines| {
            self.measure(first / WIDTH, self.points, points, lines);
        })
    }
}

impl Dissimilarities for Distances {
    fn n_points(&self) -> usize {
        Distances::n_points(self)
    }

    fn between(&self, a: usize, b: usize) -> f64 {
        self.get(a, b).unwrap_or_default()
    }

    fn measure_from(&self, point: usize, distances: &mut [f64]) {
        let (up_to_point, after) = distances.split_at_mut(point + 1);
        (0..)
            .zip(up_to_point)
            .for_each(|(other, to)| *to = Dissimilarities::between(self, other, point));
        after.copy_from_slice(self.after(point));
    }

    fn best_swaps(&self, candidates: Range<usize>, state: &State<'_>) -> Vec<Swap> {
        let n = Distances::n_points(self);
        price_by_panels(candidates, state, 1, |first, points, lines| {
            let end = n.min(first + WIDTH);
            if points.end <= first {
                for (point, line) in points.zip(lines) {
                    line[..end - first]
                        .copy_from_slice(&self.after(point)[first - point - 1..][..end - first]);
                }
            } else if points.start >= end {
                for (lane, candidate) in (first..end).enumerate() {
                    let distances = &self.after(candidate)[points.start - candidate - 1..];
                    lines.iter_mut().zip(distances).for_each(|(line, &it)| line[lane] = it);
                }
            } else {
                for (point, line) in points.zip(lines) {
                    (first..end)
                        .zip(line)
                        .for_each(|(other, to)| *to = Dissimilarities::between(self, point, other));
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::{Metric, random_stream};

    use super::*;
    use crate::medoids::seeding::seed;
    use crate::testing::{assert_close, uniform};

    #[test]
    fn panels_give_the_prices_of_one_candidate_at_a_time() -> Result<()> {
        let n = 3 * STRIP + 7;
        let points = MetricPoints::new((&uniform(1, n, 3)).into(), Metric::Euclidean)?;
        let stored = Distances::between(&points, Monitor::default())?;
        let weights: Vec<f64> = (0..n).map(|point| 1.0 / (1 + point % 3) as f64).collect();
        let state = seed(&stored, &weights, &[], 4, &mut random_stream(1, 0))?;
        let mut distances = vec![0.0; n];
        for route in [&stored as &dyn Dissimilarities, &Measured::new(&points)?] {
            for swap in route.best_swaps(0..n, &state) {
                route.measure_from(swap.candidate, &mut distances);
                let expected = state.best_swap(swap.candidate, &distances);
                assert_eq!(swap.leaving, expected.leaving);
                assert_close(&[swap.change], &[expected.change], 1e-12);
            }
        }
        Ok(())
    }
}
