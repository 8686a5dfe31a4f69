//! Sweeps on the residuals that use two threads.
//!
//! The members are cut into runs, and two runs at a time are swept from the same residuals. Each then
//! misses only the other's changes. If that has cost too much, the second run is swept again after the
//! first, so that the objective always falls. The runs depend on the columns alone, and not on the threads.

use std::ops::Range;

use statlearn_compute::{dispatch, parallel};
use statlearn_core::Result;

use super::residual_descent::{Point, ResidualDescent};
use crate::objective::elastic_net::ColumnPenalty;
use crate::solvers::coordinate_descent::{self, Limits};

/// A run has at least this many entries for each row, and in all, so that merging costs little.
const ENTRIES_PER_ROW: usize = 4;
const FEWEST_ENTRIES: usize = 1 << 16;
/// With more pairs, a sweep would hardly come closer to the serial one.
const MOST_PAIRS: usize = 4;
/// Two runs alone would gain half their decrements. Together they may lose this share of those.
const MOST_LOST: f64 = 0.4;

/// The end of one run's sweep.
struct Swept {
    point: Point,
    slopes: Vec<f64>,
    decrement: f64,
}

impl ResidualDescent<'_, [ColumnPenalty]> {
    /// As [`minimise`](Self::minimise), in pairs of runs if the members have entries enough.
    pub(crate) fn minimise_in_pairs(
        &self,
        slopes: &mut [f64],
        row_gradients: &[f64],
        limits: Limits<'_>,
    ) -> Result<usize> {
        let least = FEWEST_ENTRIES.max(ENTRIES_PER_ROW * self.columns.n_rows());
        match (self.columns.n_stored() / (2 * least)).min(MOST_PAIRS) {
            0 => self.minimise(slopes, row_gradients, limits),
            n_pairs => self.minimise_in_runs(
                &self.columns.runs(2 * n_pairs),
                slopes,
                row_gradients,
                limits,
            ),
        }
    }

    pub(super) fn minimise_in_runs(
        &self,
        runs: &[Range<usize>],
        slopes: &mut [f64],
        row_gradients: &[f64],
        limits: Limits<'_>,
    ) -> Result<usize> {
        let mut residuals =
            self.residuals(statlearn_compute::simd::SCALAR, row_gradients, limits.goal);
        coordinate_descent::repeat(&mut residuals, slopes, limits, |residuals, slopes| {
            let before = slopes.to_vec();
            let mut decrement = 0.0;
            for pair in runs.as_chunks().0 {
                decrement += self.sweep_pair(pair, &mut residuals.point, slopes);
            }
            residuals.changes =
                slopes.iter().zip(&before).map(|(slope, before)| slope - before).collect();
            decrement
        })
    }

    fn sweep_run(&self, run: &Range<usize>, from: &Point, slopes: &[f64]) -> Swept {
        let mut slopes = slopes[run.clone()].to_vec();
        dispatch!(|simd| {
            let mut residuals = self.residuals_of(simd, run.clone(), from.clone(), 0.0);
            let decrement =
                coordinate_descent::sweep(&mut residuals, &self.penalty[run.clone()], &mut slopes);
            Swept { point: residuals.point, slopes, decrement }
        })
    }

    fn sweep_pair(&self, runs: &[Range<usize>; 2], at: &mut Point, slopes: &mut [f64]) -> f64 {
        let (first, mut second) = parallel::join(
            || self.sweep_run(&runs[0], at, slopes),
            || self.sweep_run(&runs[1], at, slopes),
        );
        if self.merge(at, &first.point, &second.point)
            > MOST_LOST * (first.decrement + second.decrement)
        {
            second = self.sweep_run(&runs[1], &first.point, slopes);
            std::mem::swap(at, &mut second.point);
        }
        slopes[runs[0].clone()].copy_from_slice(&first.slopes);
        slopes[runs[1].clone()].copy_from_slice(&second.slopes);
        first.decrement + second.decrement
    }

    /// Moves a point by the ways to two others together. Returns the weighted product of the two changes
    /// in η, by which the objective is higher than their separate gains would leave it.
    fn merge(&self, at: &mut Point, a: &Point, b: &Point) -> f64 {
        let [of_a, of_b] = [a, b].map(|end| end.intercept_change - at.intercept_change);
        at.intercept_change += of_a + of_b;
        let curvatures = self.weighting.curvatures.as_deref();
        let mut product = 0.0;
        for (row, ((at, a), b)) in
            at.row_gradients.iter_mut().zip(&a.row_gradients).zip(&b.row_gradients).enumerate()
        {
            let curvature = curvatures.map_or(1.0, |curvatures| curvatures[row]);
            if curvature > 0.0 {
                product += (a - *at + curvature * of_a) * (b - *at + curvature * of_b) / curvature;
            }
            *at = a + (b - *at);
        }
        product
    }
}
