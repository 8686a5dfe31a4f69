//! The objective, in coordinates where the columns are roughly centred.

use statlearn_core::faer::{MatMut, MatRef};
use statlearn_core::{Features, Monitor, Report, Result, check, try_zeros};
use statlearn_linalg_utils::slices::{add_scaled, dot, sum};
use statlearn_linalg_utils::{ColumnSummary, Design, Factor};

use super::Settings;
use crate::coefficients::{Coefficients, Origin};
use crate::loss::Loss;

pub(super) struct Problem<'a> {
    pub x: Features<'a>,
    pub design: Design<'a>,
    pub loss: &'a Loss<'a>,
    pub intercept: bool,
    pub l2: f64,
    /// Where the intercept is measured, and roughly how far each column lies from there.
    pub shift: Vec<f64>,
    pub spread: Vec<f64>,
    pub monitor: Monitor<'a>,
}

/// The objective at θ, which holds for each output its slopes and then its intercept at the shift.
pub(super) struct Point {
    pub theta: Vec<f64>,
    pub value: f64,
    pub gradient: Vec<f64>,
    n_saturated: f64,
}

impl<'a> Problem<'a> {
    pub(super) fn new(
        x: Features<'a>,
        loss: &'a Loss<'a>,
        settings: &Settings,
        summary: &ColumnSummary,
        monitor: Monitor<'a>,
    ) -> Result<Self> {
        let (p, Settings { intercept, l2, .. }) = (x.n_columns(), settings);
        try_zeros::<f64>("the coefficients", 32 * loss.n_outputs(), p + 1)?;
        let (shift, spread) = match intercept {
            true => (summary.means.clone(), summary.deviations.clone()),
            false => (vec![0.0; p], (0..p).map(|j| summary.magnitude(j)).collect()),
        };
        Ok(Self {
            x,
            design: summary.design(x, *intercept)?,
            loss,
            intercept: *intercept,
            l2: *l2,
            shift,
            spread,
            monitor,
        })
    }

    pub(super) fn n_columns(&self) -> usize {
        self.shift.len()
    }

    fn slopes<'t>(&self, theta: &'t [f64]) -> MatRef<'t, f64> {
        let p = self.n_columns();
        MatRef::from_column_major_slice(theta, p + 1, self.loss.n_outputs()).subrows(0, p)
    }

    fn intercepts<'t>(&self, theta: &'t [f64]) -> impl Iterator<Item = f64> + 't {
        theta.iter().skip(self.n_columns()).step_by(self.n_columns() + 1).copied()
    }

    /// θ from the user's layout: each output's intercept at 0, and then its slopes.
    pub(super) fn theta_from(&self, given: &[f64]) -> Result<Vec<f64>> {
        let p = self.n_columns();
        check::length("start", given.len(), (p + 1) * self.loss.n_outputs())?;
        check::finite("start", given)?;
        let intercept =
            |output: &[f64]| f64::from(self.intercept) * output[0] + dot(&self.shift, &output[1..]);
        Ok(given
            .chunks(p + 1)
            .flat_map(|output| output[1..].iter().copied().chain([intercept(output)]))
            .collect())
    }

    /// The linear predictors without offsets, one output after another.
    pub(super) fn predictors(&self, theta: &[f64]) -> Result<Vec<f64>> {
        let (n, m) = (self.loss.n_rows(), self.loss.n_outputs());
        let mut eta = try_zeros("the linear predictors", n, m)?;
        eta.chunks_mut(n)
            .zip(self.intercepts(theta))
            .for_each(|(values, intercept)| values.fill(intercept));
        if self.slopes(theta).norm_max() > 0.0 {
            self.design
                .add_times(MatMut::from_column_major_slice_mut(&mut eta, n, m), self.slopes(theta));
        }
        Ok(eta)
    }

    /// One pass over the data.
    pub(super) fn evaluate(&self, theta: Vec<f64>) -> Result<Point> {
        let p = self.n_columns();
        let sums = self.design.pass(self.slopes(&theta), &|rows, eta| {
            for (values, intercept) in eta.chunks_mut(rows.len()).zip(self.intercepts(&theta)) {
                values.iter_mut().for_each(|value| *value += intercept);
            }
            self.loss.differentiate(rows, eta)
        })?;
        let ([mut value, n_saturated], mut gradient) = (sums.values, vec![0.0; theta.len()]);
        for (output, (gradient, theta)) in
            gradient.chunks_mut(p + 1).zip(theta.chunks(p + 1)).enumerate()
        {
            gradient[..p].copy_from_slice(sums.product.col_as_slice(output));
            add_scaled(&mut gradient[..p], self.l2, theta);
            gradient[p] = f64::from(self.intercept) * sums.totals[output];
            value += 0.5 * self.l2 * dot(&theta[..p], theta);
        }
        Ok(Point { theta, value, gradient, n_saturated })
    }

    pub(super) fn can_be_separated(&self) -> bool {
        self.l2 == 0.0 && self.loss.family().escape(0.0) != 0.0
    }

    pub(super) fn may_be_separated(&self, point: &Point) -> bool {
        self.can_be_separated() && point.n_saturated > 0.0
    }

    /// The decrement that rounding in the linear predictors alone would give.
    pub(super) fn rounding_floor(&self, point: &Point, total_curvature: f64) -> f64 {
        let size = |output: &[f64]| {
            output
                .iter()
                .zip(self.spread.iter().chain([&1.0]))
                .map(|(value, spread)| value.abs() * spread)
                .sum()
        };
        let largest = point.theta.chunks(self.n_columns() + 1).map(size).fold(0.0, f64::max);
        let unit = f64::from(self.loss.family().link().is_logarithmic());
        total_curvature * (32.0 * f64::EPSILON * (unit + largest)).powi(2)
    }

    /// θ in the columns' own coordinates, at its least norm among the equivalent fits.
    pub(super) fn coefficients(
        &self,
        theta: &[f64],
        basis: Option<&Factor>,
        report: Report,
    ) -> Result<Coefficients> {
        let (p, m) = (self.n_columns(), self.loss.n_outputs());
        let mut theta = theta.to_vec();
        for j in (0..=p).filter(|_| m > 1) {
            let mean =
                sum(&theta[j..].iter().step_by(p + 1).copied().collect::<Vec<_>>()) / m as f64;
            theta[j..].iter_mut().step_by(p + 1).for_each(|value| *value -= mean);
        }
        let mut fitted = Coefficients::new(Vec::new(), Vec::new(), self.intercept);
        for output in theta.chunks_mut(p + 1) {
            let (slopes, intercept) = output.split_at_mut(p);
            intercept[0] -= dot(&self.shift, slopes);
            if let Some(basis) = basis.filter(|basis| !basis.dependent().is_empty()) {
                intercept[0] += basis.concentrate(slopes);
                intercept[0] += basis.shorten(slopes);
            }
            fitted.intercepts.push(intercept[0]);
            fitted.slopes.extend_from_slice(slopes);
        }
        Coefficients {
            needs_offsets: self.loss.offsets.is_some(),
            origin: if self.l2 == 0.0 { Origin::Likelihood } else { Origin::Other },
            dependent: basis.map_or(Vec::new(), |basis| basis.dependent().to_vec()),
            report,
            ..fitted
        }
        .checked()
        .map_err(|_| self.x.non_finite_error())
    }
}
