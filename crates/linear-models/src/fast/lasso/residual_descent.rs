//! Coordinate descent that keeps the residuals: the "naive updates" of Friedman, Hastie and
//! Tibshirani (2010, section 2.1). It serves working sets too large for a Gram matrix.

use std::ops::Range;

use statlearn_compute::dispatch;
use statlearn_compute::simd::Simd;
use statlearn_compute::slices::sum;
use statlearn_core::Result;

use super::anderson::Anderson;
use super::weighting::Weighting;
use super::working_set::WorkingSet;
use crate::objective::penalty::{self, Penalty};
use crate::solvers::coordinate_descent::{self, Acceleration, Limits, Quadratic};

/// An over-relaxed update goes this far past its coordinate's minimum, which speeds up convergence on
/// columns that are only weakly correlated.
const OVER_RELAXATION: f64 = 1.2;

pub(crate) struct ResidualDescent<'a, P: ?Sized> {
    pub(super) columns: &'a WorkingSet<'a>,
    pub(super) weighting: &'a Weighting,
    pub penalty: &'a P,
    over_relaxes: bool,
    /// How many members on a sweep reads next, while it updates one: the size of a group.
    ahead: usize,
}

impl<'a, P: Penalty + ?Sized> ResidualDescent<'a, P> {
    pub(crate) fn new(
        columns: &'a WorkingSet<'a>,
        weighting: &'a Weighting,
        penalty: &'a P,
    ) -> Self {
        let ahead = penalty::groups(penalty, columns.len()).next().map_or(1, |group| group.len());
        Self { columns, weighting, penalty, over_relaxes: false, ahead }
    }

    /// Only for a penalty that is smooth away from 0.
    pub(crate) fn over_relaxed(self) -> Self {
        Self { over_relaxes: true, ..self }
    }

    /// Minimises the quadratic that has these derivatives in the rows' η, with the intercept kept at
    /// its best. Returns the number of sweeps.
    pub(crate) fn minimise(
        &self,
        slopes: &mut [f64],
        row_gradients: &[f64],
        limits: Limits<'_>,
    ) -> Result<usize> {
        dispatch!(|simd| {
            let mut residuals = self.residuals(simd, row_gradients, limits.goal);
            coordinate_descent::minimise(&mut residuals, self.penalty, slopes, limits)
        })
    }

    /// That quadratic, for a descent to this goal.
    #[inline(always)]
    pub(crate) fn residuals<S: Simd>(
        &self,
        simd: S,
        row_gradients: &[f64],
        goal: f64,
    ) -> Residuals<'_, S, P> {
        let intercept_change = self.weighting.intercept_step(sum(row_gradients), &[]);
        let point = Point { row_gradients: row_gradients.to_vec(), intercept_change };
        self.residuals_of(simd, 0..self.columns.len(), point, goal)
    }

    /// The quadratic in a run of the members alone, which it numbers from 0.
    #[inline(always)]
    pub(super) fn residuals_of<S: Simd>(
        &self,
        simd: S,
        run: Range<usize>,
        point: Point,
        goal: f64,
    ) -> Residuals<'_, S, P> {
        let changes = vec![0.0; run.len()];
        Residuals {
            simd,
            descent: self,
            first: run.start,
            point,
            changes,
            anderson: Anderson::default(),
            goal,
        }
    }

    /// How much lower the objective is at `to` than at `from`. Each holds the slopes, the rows'
    /// gradients, and the change in the intercept.
    fn gain(&self, from: &[f64], to: &[f64]) -> f64 {
        let n_slopes = self.columns.len();
        let last = from.len() - 1;
        let gradients_before = &from[n_slopes..last];
        let gradients_after = &to[n_slopes..last];
        let of_row = |row: usize, curvature: f64| {
            let before = gradients_before[row] + curvature * from[last];
            let after = gradients_after[row] + curvature * to[last];
            if curvature > 0.0 { (before - after) * (before + after) / curvature } else { 0.0 }
        };
        let squares: f64 = match &self.weighting.curvatures {
            Some(curvatures) => {
                curvatures.iter().enumerate().map(|(row, &curvature)| of_row(row, curvature)).sum()
            }
            None => (0..gradients_before.len()).map(|row| of_row(row, 1.0)).sum(),
        };
        0.5 * squares + penalty::total(self.penalty, &from[..n_slopes])
            - penalty::total(self.penalty, &to[..n_slopes])
    }
}

#[derive(Clone)]
pub(super) struct Point {
    /// Minus the weighted residuals, but for the change in the intercept. Keeping that apart lets an
    /// update touch only the rows that its column stores.
    pub row_gradients: Vec<f64>,
    pub intercept_change: f64,
}

pub(crate) struct Residuals<'a, S, P: ?Sized> {
    simd: S,
    descent: &'a ResidualDescent<'a, P>,
    /// The member whose slope has the number 0.
    first: usize,
    pub(super) point: Point,
    /// How far each slope has moved in this sweep.
    pub(super) changes: Vec<f64>,
    anderson: Anderson,
    goal: f64,
}

impl<S: Simd, P: ?Sized> Quadratic for Residuals<'_, S, P> {
    #[inline(always)]
    fn gradient(&self, j: usize) -> f64 {
        let j = self.first + j;
        self.descent.columns.column(j).dot(self.simd, &self.point.row_gradients)
            + self.descent.weighting.sums[j] * self.point.intercept_change
    }

    #[inline(always)]
    fn curvature(&self, j: usize) -> f64 {
        self.descent.weighting.diagonal[self.first + j]
    }

    #[inline(always)]
    fn shift(&mut self, j: usize, change: f64) {
        let ResidualDescent { columns, weighting, .. } = *self.descent;
        self.changes[j] = change;
        let j = self.first + j;
        let column = columns.column(j);
        let target = &mut self.point.row_gradients;
        let next = j + self.descent.ahead;
        if column.rows.is_none() && weighting.curvatures.is_none() && next < columns.len() {
            column.add_before(self.simd, target, change, columns.column(next));
        } else {
            column.add_to(self.simd, target, change, weighting.curvatures.as_deref());
        }
        self.point.intercept_change -= change * weighting.sums[j] * weighting.per_total();
    }
}

impl<S: Simd, P: Penalty + ?Sized> Acceleration for Residuals<'_, S, P> {
    #[inline(always)]
    fn relax(&self, slope: f64, target: f64) -> f64 {
        let beyond = slope + OVER_RELAXATION * (target - slope);
        let keeps_sign = slope * target > 0.0 && beyond * target > 0.0;
        if self.descent.over_relaxes && keeps_sign { beyond } else { target }
    }

    fn extrapolate(&mut self, slopes: &mut [f64], sweep_decrement: f64) -> f64 {
        if sweep_decrement > self.goal {
            let in_units_of_eta =
                |(change, curvature): (&mut f64, &f64)| std::mem::take(change) * curvature.sqrt();
            let changes = self
                .changes
                .iter_mut()
                .zip(&self.descent.weighting.diagonal)
                .map(in_units_of_eta)
                .collect();
            let state =
                [slopes, &self.point.row_gradients[..], &[self.point.intercept_change]].concat();
            if let Some(mixed) = self.anderson.extrapolate(state.clone(), changes)
                && self.descent.gain(&state, &mixed) > 0.0
            {
                let last = mixed.len() - 1;
                slopes.copy_from_slice(&mixed[..slopes.len()]);
                self.point.row_gradients.copy_from_slice(&mixed[slopes.len()..last]);
                self.point.intercept_change = mixed[last];
            }
        }
        sweep_decrement
    }
}
