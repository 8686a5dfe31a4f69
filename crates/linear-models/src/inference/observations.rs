//! The rows as observations, under one meaning of their weights.

use statlearn_compute::parallel;
use statlearn_core::{Data, Result};

use super::WeightsAre;
use crate::models::linear_model::invert_link;
use crate::objective::loss::{Loss, RowDerivatives};
use crate::solvers::least_squares::exact_residuals;
use crate::{Distribution, LinearModel};

/// About what one figure for one row costs, in multiply-adds.
const ROW_WORK: usize = 16;

/// Each row as `copies` observations, each with the variance of a mean of `prior` of them.
pub(super) struct Observations<'a> {
    pub loss: Loss<'a>,
    pub copies: Vec<f64>,
    pub prior: Vec<f64>,
    pub unit: RowDerivatives,
    pub residuals: Vec<f64>,
    pub pearson: Vec<f64>,
    /// The linear predictors, with the offsets.
    pub eta: Vec<f64>,
    trials: Option<&'a [f64]>,
}

impl<'a> Observations<'a> {
    pub fn new(
        model: &LinearModel,
        data: Data<'a, f64>,
        meaning: Option<WeightsAre>,
    ) -> Result<Self> {
        let x = data.x();
        let n = data.n_rows();
        let loss = Loss::new(model.family, data)?;
        let eta = model.linear_predictor(x)?;
        let mut unit = Loss { offsets: None, ..loss.clone() }.row_derivatives(&eta);
        let mut residuals = eta.clone();
        if loss.is_squared() {
            residuals = exact_residuals(
                x,
                &loss.shifted_targets(),
                model.coefficients(),
                model.intercept(),
            )?;
            for ((gradient, loss), r) in
                unit.gradient.iter_mut().zip(&mut unit.loss).zip(&residuals)
            {
                *gradient = -r;
                *loss = 0.5 * r * r;
            }
        } else {
            // A row of weight 0 may have no valid mean.
            (0..n)
                .filter(|&row| !unit.loss[row].is_finite() && loss.weight(row) == 0.0)
                .for_each(|row| residuals[row] = 1.0);
            invert_link(model.family.link(), &mut residuals);
            residuals.iter_mut().zip(&*loss.y).for_each(|(value, y)| *value = y - *value);
        }
        let count = |row: usize| match (meaning, data.sample_weights()) {
            _ if loss.weight(row) == 0.0 => 0.0,
            (Some(WeightsAre::Counts), Some(weights)) => weights[row],
            _ => 1.0,
        };
        let copies = parallel::from_fn(n, ROW_WORK, count);
        let prior = parallel::from_fn(n, ROW_WORK, |row| {
            if copies[row] > 0.0 { loss.weight(row) / copies[row] } else { 0.0 }
        });
        for field in [&mut unit.loss, &mut unit.gradient, &mut unit.expected] {
            field
                .iter_mut()
                .zip(&copies)
                .filter(|(_, copies)| **copies == 0.0)
                .for_each(|(value, _)| *value = 0.0);
        }
        let pearson = |row: usize| {
            let size = unit.gradient[row].abs() * (prior[row] / unit.expected[row]).sqrt();
            if unit.expected[row] > 0.0 { size.copysign(residuals[row]) } else { 0.0 }
        };
        Ok(Self {
            pearson: parallel::from_fn(n, ROW_WORK, pearson),
            loss,
            copies,
            prior,
            unit,
            residuals,
            eta,
            trials: data.trial_counts(),
        })
    }

    pub fn weighted(&self, values: &[f64]) -> Vec<f64> {
        parallel::from_fn(values.len(), ROW_WORK, |row| self.loss.weight(row) * values[row])
    }

    /// The log-likelihood, with the dispersion that R's `logLik` uses.
    pub fn log_likelihood(&self, deviance: f64) -> f64 {
        let family = self.loss.family();
        // A row is so many copies of the mean of so many observations. R reads weights as the latter
        // only for the Gaussian, and for a binomial that has no trials of its own.
        let trials = self.trials.filter(|trials| trials.iter().any(|&m| m > 1.0));
        let split = |row: usize| match (family.distribution(), trials) {
            (_, Some(trials)) => (self.loss.weight(row) / trials[row], trials[row]),
            (Distribution::Gaussian | Distribution::Binomial, None) => {
                (self.copies[row], self.prior[row])
            }
            (
                Distribution::Poisson
                | Distribution::Gamma
                | Distribution::InverseGaussian
                | Distribution::NegativeBinomial { .. }
                | Distribution::Tweedie { .. }
                | Distribution::Custom(_),
                None,
            ) => (self.loss.weight(row), 1.0),
        };
        let total = |term: &(dyn Fn(usize) -> f64 + Sync)| {
            let counted = |row: usize| [if self.copies[row] > 0.0 { term(row) } else { 0.0 }];
            parallel::sum(self.copies.len(), ROW_WORK, counted)[0]
        };
        let dispersion = deviance / total(&|row| split(row).0);
        if family.has_dispersion() && dispersion == 0.0 {
            return f64::INFINITY;
        }
        let saturated = |row: usize| {
            split(row).0 * family.saturated_log_density(self.loss.y[row], dispersion, split(row).1)
        };
        total(&saturated) - deviance / (2.0 * family.scale(dispersion, 1.0))
    }

    /// The signed root of each observation's deviance.
    pub fn deviance_residuals(&self) -> Vec<f64> {
        parallel::from_fn(self.eta.len(), ROW_WORK, |row| {
            let deviance = 2.0 * self.prior[row] * self.unit.loss[row].max(0.0);
            deviance.sqrt().copysign(self.residuals[row])
        })
    }

    /// For least squares, the sum of squares that the slopes explain. Under very large counts, a
    /// difference of deviances would cancel.
    pub fn explained_squares(&self, has_intercept: bool) -> f64 {
        let fitted = |row: usize| self.eta[row] - self.loss.offset(row);
        let null = if has_intercept { self.loss.weighted_mean(fitted) } else { 0.0 };
        let square = |row: usize| [self.loss.weight(row) * (fitted(row) - null).powi(2)];
        parallel::sum(self.eta.len(), ROW_WORK, square)[0]
    }

    /// Pearson's χ².
    pub fn pearson_squares(&self) -> f64 {
        self.pearson.iter().zip(&self.copies).map(|(r, copies)| copies * r * r).sum()
    }
}
