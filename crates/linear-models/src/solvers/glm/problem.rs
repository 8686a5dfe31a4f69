//! The objective, in coordinates where the columns are roughly centered.

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_compute::{Design, parallel};
use statlearn_core::faer::{MatMut, MatRef};
use statlearn_core::{Features, Monitor, Names, Report, Result, try_zeros};
use statlearn_linalg_utils::ColumnSummary;

use super::settings::Settings;
use crate::models::coefficients::{Coefficients, Origin};
use crate::objective::likelihood::{Likelihood, Point, Resolution};
use crate::objective::loss::Loss;
use crate::objective::typical::TypicalColumns;
use crate::settings::Stopping;

/// The tolerance is on the objective of at most this many of the lightest rows. Beside heavier
/// ones, a slope that only light rows decide would pass for converged wherever it stood.
const MOST_LIGHT_ROWS: f64 = 1e8;

/// About how many vectors the size of θ a fit holds, with its quasi-Newton corrections.
const COPIES_OF_THETA: usize = 32;

/// A looser tolerance would stop before separation shows.
const LOOSEST_UNDER_SEPARATION: f64 = 1e-7;

pub(crate) fn resolved_share(least_weight: f64, total_weight: f64) -> f64 {
    (MOST_LIGHT_ROWS * least_weight / total_weight).min(1.0)
}

/// A GLM's penalised half-deviance on rows in memory. Its θ holds, for each linear predictor, the
/// slopes and then the intercept at the shift.
pub(crate) struct Problem<'a> {
    pub x: Features<'a>,
    pub design: Design<'a>,
    pub loss: &'a Loss<'a>,
    pub intercept: bool,
    pub l2: f64,
    /// Where the intercept is measured, and roughly how far each column lies from there.
    pub shift: Vec<f64>,
    pub spread: Vec<f64>,
    pub has_wild_column: bool,
    pub constant_columns: Vec<usize>,
    /// The share of the objective that the decrement is measured against.
    pub resolved_share: f64,
    /// The user's numbers of the columns, if these are only some of them, and all the names.
    pub columns: Option<(Vec<usize>, Names)>,
    pub monitor: Monitor<'a>,
}

impl<'a> Problem<'a> {
    pub(crate) fn new(
        x: Features<'a>,
        loss: &'a Loss<'a>,
        settings: &Settings,
        summary: &ColumnSummary,
        monitor: Monitor<'a>,
    ) -> Result<Self> {
        let p = x.n_columns();
        let Settings { intercept, l2, .. } = settings;
        // Too many coefficients are refused before any work is done.
        try_zeros::<f64>("the coefficients", COPIES_OF_THETA * loss.n_outputs(), p + 1)?;
        let TypicalColumns { summary, has_wild_column } = TypicalColumns::new(x, loss, summary)?;
        let (shift, spread): (Vec<f64>, Vec<f64>) = match intercept {
            true => (summary.means.clone(), summary.deviations.clone()),
            false => (vec![0.0; p], (0..p).map(|j| summary.magnitude(j)).collect()),
        };
        Ok(Self {
            x,
            design: summary.design(x, *intercept)?.for_many_passes()?,
            loss,
            intercept: *intercept,
            l2: *l2,
            constant_columns: (0..p).filter(|&j| spread[j] == 0.0).collect(),
            resolved_share: resolved_share(loss.least_weight(), loss.total_weight()),
            columns: settings.columns.clone(),
            shift,
            spread,
            has_wild_column,
            monitor,
        })
    }

    pub(crate) fn n_columns(&self) -> usize {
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
    pub(crate) fn theta_from(&self, given: &[f64]) -> Vec<f64> {
        let intercept =
            |output: &[f64]| f64::from(self.intercept) * output[0] + dot(&self.shift, &output[1..]);
        let mut theta: Vec<f64> = given
            .chunks(self.n_columns() + 1)
            .flat_map(|output| output[1..].iter().copied().chain([intercept(output)]))
            .collect();
        center_over_classes(&mut theta, self.loss.n_outputs());
        theta
    }

    /// The linear predictors without offsets, one output after another.
    pub(crate) fn predictors(&self, theta: &[f64]) -> Result<Vec<f64>> {
        let n = self.loss.n_rows();
        let m = self.loss.n_outputs();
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

    pub(crate) fn can_be_separated(&self) -> bool {
        self.l2 == 0.0 && self.loss.family().can_be_separated()
    }

    pub(crate) fn stopping_for(&self, mut wanted: Stopping) -> Stopping {
        if self.can_be_separated() {
            wanted.tolerance = wanted.tolerance.min(LOOSEST_UNDER_SEPARATION);
        }
        wanted
    }

    /// Adds the penalty to a point of the loss.
    pub(crate) fn penalised(&self, mut point: Point) -> Point {
        let p = self.n_columns();
        for (gradient, theta) in point.gradient.chunks_mut(p + 1).zip(point.theta.chunks(p + 1)) {
            add_scaled(&mut gradient[..p], self.l2, theta);
            point.value += 0.5 * self.l2 * dot(&theta[..p], theta);
        }
        point
    }

    pub(crate) fn may_be_separated(&self, point: &Point) -> bool {
        self.can_be_separated() && point.has_saturated_row
    }

    /// About how large the terms of a linear predictor are.
    fn predictor_size(&self, point: &Point) -> f64 {
        let p = self.n_columns();
        let size = |output: &[f64]| {
            let terms = output.iter().zip(&self.spread).map(|(slope, spread)| slope.abs() * spread);
            terms.sum::<f64>() + output[p].abs()
        };
        let sizes = parallel::map_sized(point.theta.chunks(p + 1), p, size);
        let largest = sizes.into_iter().fold(0.0, f64::max);
        let unit = f64::from(self.loss.family().link().is_logarithmic());
        unit + largest
    }

    /// θ in the columns' own coordinates.
    pub(crate) fn coefficients(&self, theta: &[f64], report: Report) -> Result<Coefficients> {
        let p = self.n_columns();
        let m = self.loss.n_outputs();
        let mut theta = theta.to_vec();
        center_over_classes(&mut theta, m);
        let mut fitted = Coefficients::new(Vec::new(), Vec::new(), self.intercept);
        for output in theta.chunks_mut(p + 1) {
            let (slopes, intercept) = output.split_at_mut(p);
            intercept[0] -= dot(&self.shift, slopes);
            fitted.intercepts.push(intercept[0]);
            fitted.slopes.extend_from_slice(slopes);
        }
        Coefficients {
            needs_offsets: self.loss.offsets.is_some(),
            origin: if self.l2 == 0.0 { Origin::Likelihood } else { Origin::Other },
            report,
            ..fitted
        }
        .checked()
        .map_err(|_| self.x.non_finite_error())
    }
}

impl Likelihood for Problem<'_> {
    fn evaluate(&self, theta: Vec<f64>) -> Result<Point> {
        let p = self.n_columns();
        let sums = self.design.pass(self.slopes(&theta), &|rows, eta| {
            for (values, intercept) in eta.chunks_mut(rows.len()).zip(self.intercepts(&theta)) {
                values.iter_mut().for_each(|value| *value += intercept);
            }
            self.loss.differentiate(rows, eta)
        })?;
        let [value, n_saturated] = sums.values;
        let mut gradient = vec![0.0; theta.len()];
        for (output, gradient) in gradient.chunks_mut(p + 1).enumerate() {
            gradient[..p].copy_from_slice(sums.product.col_as_slice(output));
            gradient[p] = f64::from(self.intercept) * sums.totals[output];
        }
        Ok(self.penalised(Point { theta, value, gradient, has_saturated_row: n_saturated > 0.0 }))
    }

    fn resolution(&self, at: &Point, total_curvature: f64) -> Resolution {
        let whole = Resolution::new(at.value.abs(), total_curvature, self.predictor_size(at));
        Resolution { objective: self.resolved_share * whole.objective, ..whole }
    }
}

/// Makes each coefficient sum to 0 over the classes. That changes no probability of the softmax,
/// and gives the least ridge penalty. One linear predictor is left as it is.
pub(crate) fn center_over_classes(theta: &mut [f64], n_outputs: usize) {
    if n_outputs == 1 {
        return;
    }
    let mut mean = vec![0.0; theta.len() / n_outputs];
    for class in theta.chunks(mean.len()) {
        add_scaled(&mut mean, (n_outputs as f64).recip(), class);
    }
    for class in theta.chunks_mut(mean.len()) {
        add_scaled(class, -1.0, &mean);
    }
}
