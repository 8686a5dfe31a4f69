//! Logistic regression under Jeffreys's prior (Firth, 1993; Heinze and Schemper, 2002).
//!
//! It minimises −log-likelihood − ½·log det(XᵀWX). The gradient is the plain one with h/2 successes
//! and h/2 failures added to each row, where h is the row's leverage.

use statlearn_compute::Design;
use statlearn_compute::slices::sum;
use statlearn_core::{Error, ErrorKind, Features, Monitor, Report, Result};
use statlearn_linalg_utils::Cholesky;

use super::basis::{
    Basis, least_squares, nearest_to_constant, squared_lengths, times, transpose_times,
    weighted_gram,
};
use super::glm::settings::Settings;
use super::smooth::{self, DenseFactor, Smooth};
use crate::models::coefficients::{Coefficients, Origin};
use crate::objective::likelihood::{Likelihood, Point, Resolution};
use crate::objective::loss::Loss;
use crate::settings::Stopping;

/// The penalised likelihood in the coefficients of the `free` columns. The penalty is always that of
/// `all` the columns, as a test of some of them needs.
pub(crate) struct Firth<'a> {
    pub free: Features<'a>,
    pub all: Features<'a>,
    pub loss: &'a Loss<'a>,
}

/// The objective, and each row's gradient and curvature with its added successes and failures.
struct Augmented {
    value: f64,
    gradients: Vec<f64>,
    curvatures: Vec<f64>,
}

/// What the penalty adds to the gradient of a row with this leverage and mean.
pub(crate) fn adjustment(leverage: f64, mean: f64) -> f64 {
    leverage * (mean - 0.5)
}

impl Firth<'_> {
    fn augmented(&self, gamma: &[f64]) -> Result<Option<Augmented>> {
        let loss = self.loss;
        let unit = loss.row_derivatives(&times(self.free, gamma));
        let weighted = |values: &[f64]| {
            Vec::from_iter((0..values.len()).map(|row| loss.weight(row) * values[row]))
        };
        let mut curvatures = weighted(&unit.expected);
        let Some(information) = Cholesky::new(weighted_gram(self.all, &curvatures)?.as_ref())
        else {
            return Ok(None);
        };
        let whitening = information.inverse_lower().transpose().to_owned();
        let lengths = squared_lengths(&Design::plain(self.all), whitening.as_ref())?;
        let mut gradients = weighted(&unit.gradient);
        for row in 0..lengths.len() {
            let leverage = curvatures[row] * lengths[row];
            gradients[row] += adjustment(leverage, unit.gradient[row] + loss.y[row]);
            curvatures[row] += leverage * unit.expected[row];
        }
        let value = sum(&weighted(&unit.loss)) - 0.5 * information.log_determinant();
        Ok(Some(Augmented { value, gradients, curvatures }))
    }

    /// Starts as near as it can to the model of the intercept alone, which has half a success and half a
    /// failure added.
    pub(crate) fn minimise(
        &self,
        stopping: Stopping,
        monitor: Monitor<'_>,
    ) -> Result<(Point, Report)> {
        let loss = self.loss;
        let total = loss.total_weight();
        let share = (total * loss.weighted_mean(|row| loss.y[row]) + 0.5) / (total + 1.0);
        let start = nearest_to_constant(self.free, loss, loss.family().link().predictor(share))?;
        smooth::minimise(self, start, None, stopping, monitor)
    }

    /// The least value. With coefficients held far from the fit there can be several minima, so it
    /// also starts from the predictors nearest to the fit's own, `eta`.
    pub(crate) fn least_near(&self, eta: &[f64]) -> Result<f64> {
        let loss = self.loss;
        let monitor = Monitor::default();
        let targets =
            Vec::from_iter(eta.iter().enumerate().map(|(row, eta)| eta - loss.offset(row)));
        let start = least_squares(self.free, &targets, &loss.curvatures(&targets))?;
        let from_fit = smooth::minimise(self, start, None, Stopping::NEWTON, monitor);
        match (from_fit, self.minimise(Stopping::NEWTON, monitor)) {
            (Ok((first, _)), Ok((second, _))) => Ok(first.value.min(second.value)),
            (first, second) => Ok(first.or(second)?.0.value),
        }
    }
}

impl Likelihood for Firth<'_> {
    fn evaluate(&self, theta: Vec<f64>) -> Result<Point> {
        let (value, gradient) = match self.augmented(&theta)? {
            Some(at) => (at.value, transpose_times(self.free, &at.gradients)?),
            None => (f64::INFINITY, theta.clone()),
        };
        Ok(Point { theta, value, gradient, has_saturated_row: false })
    }

    fn resolution(&self, at: &Point, total_curvature: f64) -> Resolution {
        // The two parts of the objective can cancel, and the penalty weighs as much as a row a column.
        let objective = total_curvature + self.all.n_columns() as f64;
        let size = 1.0 + at.theta.iter().map(|gamma| gamma.abs()).sum::<f64>();
        let rounding = Resolution::new(at.value.abs() + objective, total_curvature, size);
        Resolution { objective, ..rounding }
    }
}

impl Smooth for Firth<'_> {
    type Factor = DenseFactor;

    /// The Hessian at fixed leverages.
    fn factor(&self, theta: &[f64], _last: Option<&DenseFactor>) -> Result<Option<DenseFactor>> {
        let Some(Augmented { curvatures, .. }) = self.augmented(theta)? else { return Ok(None) };
        Ok(DenseFactor::new(&weighted_gram(self.free, &curvatures)?, sum(&curvatures)))
    }
}

pub(crate) fn fit(
    x: Features<'_>,
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    if !loss.is_logistic() || settings.l2 > 0.0 || settings.start.is_some() {
        let message = "firth(true) needs two classes, or the binomial family with the logit link, and takes neither l2 nor a start";
        return Err(Error::new(ErrorKind::InvalidSetting, message));
    }
    let basis = Basis::new(x, loss.weights.as_deref(), settings.intercept.into(), monitor)?;
    let problem = Firth { free: basis.z(), all: basis.z(), loss };
    let (minimum, report) = problem.minimise(settings.stopping, monitor)?;
    let fitted = basis.coefficients(&minimum.theta, report)?;
    Ok(Coefficients { needs_offsets: loss.offsets.is_some(), origin: Origin::Firth, ..fitted })
}
