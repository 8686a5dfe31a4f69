//! Coordinate descent that keeps the residuals, for working sets too large for a Gram matrix.

use statlearn_compute::dispatch;
use statlearn_core::{Monitor, Result};

use super::anderson::Anderson;
use super::columns::Columns;
use super::weighting::Weighting;
use crate::objective::penalty;
use crate::objective::penalty::Penalty;

/// Each update goes this far past its coordinate's minimum, which speeds up convergence on columns
/// that are only weakly correlated.
const OVER_RELAXATION: f64 = 1.2;

pub(crate) struct ResidualDescent<'a> {
    pub columns: &'a Columns<'a>,
    pub weighting: &'a Weighting,
    pub penalties: &'a [Penalty],
}

impl ResidualDescent<'_> {
    /// Minimises the quadratic whose derivative in each row's predictor is `row_gradients`, with the intercept
    /// kept at its best. Returns the number of sweeps.
    pub(crate) fn minimise(
        &self,
        slopes: &mut [f64],
        row_gradients: &[f64],
        goal: f64,
        most_sweeps: usize,
        monitor: Monitor<'_>,
    ) -> Result<usize> {
        // The state is the slopes, the row_gradients, and the move in the intercept that the row_gradients still lack.
        let size = slopes.len();
        let mut state = [
            slopes,
            row_gradients,
            &[self.weighting.intercept_step(statlearn_compute::slices::sum(row_gradients), &[])],
        ]
        .concat();
        let roots: Vec<f64> =
            self.weighting.diagonal.iter().map(|curvature| curvature.sqrt()).collect();
        let (mut anderson, mut sweeps) = (Anderson::default(), 0);
        while sweeps < most_sweeps {
            monitor.step("sweep", sweeps, None)?;
            sweeps += 1;
            let mut change = vec![0.0; size];
            let decrement = self.sweep(&mut state, &mut change);
            if decrement <= goal || decrement.is_nan() {
                break;
            }
            change.iter_mut().zip(&roots).for_each(|(change, root)| *change *= root);
            if let Some(mixed) = anderson.extrapolate(state.clone(), change)
                && self.gain(&state, &mixed) > 0.0
            {
                state = mixed;
            }
        }
        slopes.copy_from_slice(&state[..size]);
        Ok(sweeps)
    }

    /// Updates each slope once. Returns the decrement, each term as it was met.
    fn sweep(&self, state: &mut [f64], changes: &mut [f64]) -> f64 {
        let Weighting { curvatures, sums, diagonal, .. } = self.weighting;
        let (slopes, rest) = state.split_at_mut(changes.len());
        let (intercept, row_gradients) =
            rest.split_last_mut().expect("the state ends with the intercept");
        let (per_total, mut decrement) = (self.weighting.per_total(), 0.0);
        dispatch!(|simd| for (k, slope) in slopes.iter_mut().enumerate() {
            let (column, penalty) = (self.columns.column(k), self.penalties[k]);
            let gradient = column.dot(simd, row_gradients) + sums[k] * *intercept;
            let best = penalty.minimiser(*slope, gradient, diagonal[k]);
            if best != *slope {
                let step = best - *slope;
                decrement += step * step * (diagonal[k] + penalty.l2);
                let beyond = *slope + OVER_RELAXATION * step;
                changes[k] =
                    if beyond * best > 0.0 && *slope * best > 0.0 { beyond } else { best } - *slope;
                column.add_to(simd, row_gradients, changes[k], curvatures.as_deref());
                *intercept -= changes[k] * sums[k] * per_total;
                *slope = if best == 0.0 { 0.0 } else { *slope + changes[k] };
            }
        });
        decrement
    }

    /// How much lower the objective is at `to` than at `from`.
    fn gain(&self, from: &[f64], to: &[f64]) -> f64 {
        let (size, last) = (self.penalties.len(), from.len() - 1);
        let (before, after) = (&from[size..last], &to[size..last]);
        let of_row = |row: usize, curvature: f64| {
            let (a, b) = (before[row] + curvature * from[last], after[row] + curvature * to[last]);
            if curvature > 0.0 { (a - b) * (a + b) / curvature } else { 0.0 }
        };
        let squares: f64 = match &self.weighting.curvatures {
            Some(curvatures) => {
                curvatures.iter().enumerate().map(|(row, &curvature)| of_row(row, curvature)).sum()
            }
            None => (0..before.len()).map(|row| of_row(row, 1.0)).sum(),
        };
        0.5 * squares + penalty::total(self.penalties, from) - penalty::total(self.penalties, to)
    }
}
