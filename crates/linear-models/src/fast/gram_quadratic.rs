//! Descent under any penalty on a quadratic that is held as a Gram matrix, with Anderson's extrapolation.

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::Result;

use super::lasso::anderson::Anderson;
use super::lasso::gram::Gram;
use super::lasso::weighting::Weighting;
use super::lasso::working_set::WorkingSet;
use crate::objective::penalty::{Penalty, total};
use crate::solvers::coordinate_descent::{Acceleration, Limits, Quadratic};

/// A quadratic, with its gradient at the current slopes.
pub(crate) struct GramQuadratic<'a> {
    pub gram: &'a Gram,
    pub gradient: Vec<f64>,
}

impl Quadratic for GramQuadratic<'_> {
    fn gradient(&self, j: usize) -> f64 {
        self.gradient[j]
    }

    fn curvature(&self, j: usize) -> f64 {
        self.gram.row(j)[j]
    }

    fn shift(&mut self, j: usize, change: f64) {
        add_scaled(&mut self.gradient, change, self.gram.row(j));
    }
}

impl Acceleration for GramQuadratic<'_> {}

/// Extends a Gram matrix to all the members, centered with the weighting's curvatures.
pub(crate) fn extend(
    gram: &mut Gram,
    columns: &WorkingSet<'_>,
    weighting: &Weighting,
) -> Result<()> {
    let first = gram.len();
    if first == columns.len() {
        return Ok(());
    }
    let Weighting { curvatures, sums, diagonal, .. } = weighting;
    let products = columns.cross_products(first, curvatures.as_deref())?;
    let per_total = weighting.per_total();
    gram.grow(columns.len(), |i, j| {
        if i == j { diagonal[i] } else { products[(j, i - first)] - sums[i] * sums[j] * per_total }
    })
}

impl GramQuadratic<'_> {
    /// Sweeps until the decrement that `sweep` returns meets the goal. Returns the number of sweeps.
    pub(crate) fn minimise(
        &mut self,
        penalty: &(impl Penalty + ?Sized),
        slopes: &mut [f64],
        limits: Limits<'_>,
        sweep: impl Fn(&mut Self, &mut [f64]) -> f64,
    ) -> Result<usize> {
        let mut anderson = Anderson::default();
        for number in 0..limits.most_sweeps {
            limits.monitor.step("sweep", number, None)?;
            let before = slopes.to_vec();
            let decrement = sweep(self, slopes);
            if decrement <= limits.goal || decrement.is_nan() {
                return Ok(number + 1);
            }
            let scaled_change = |j: usize| (slopes[j] - before[j]) * self.curvature(j).sqrt();
            let change = (0..slopes.len()).map(scaled_change).collect();
            // The gradient is linear in the slopes, so it is mixed with them.
            let Some(mixed) = anderson.extrapolate([slopes, &self.gradient[..]].concat(), change)
            else {
                continue;
            };
            let (there, gradient) = mixed.split_at(slopes.len());
            let mut step = there.to_vec();
            add_scaled(&mut step, -1.0, slopes);
            let rise = 0.5 * (dot(&step, gradient) + dot(&step, &self.gradient));
            if rise + total(penalty, there) < total(penalty, slopes) {
                slopes.copy_from_slice(there);
                self.gradient.copy_from_slice(gradient);
            }
        }
        Ok(limits.most_sweeps)
    }
}
