//! A copy of a GLM's data, as observations under one meaning of their weights.

use std::sync::OnceLock;

use statlearn_compute::parallel;
use statlearn_compute::slices::sum;
use statlearn_core::{Data, OwnedFeatures, Result};

use super::assumptions::WeightsAre;
use super::refits::{Held, Refits, Submodel};
use crate::fast::join::join_sized;
use crate::models::coefficients::Coefficients;
use crate::models::linear_model::{LinearModel, invert_link};
use crate::objective::family::{Distribution, Family};
use crate::objective::loss::{Loss, RowDerivatives};
use crate::solvers::least_squares::exact_residuals;

/// About what one figure for one row costs, in multiply-adds.
pub(super) const ROW_WORK: usize = 16;

/// Each row as `copies` observations, each with the variance of a mean of `prior` of them.
pub(super) struct Observations {
    pub x: OwnedFeatures,
    pub fitted: Coefficients,
    /// The rows of separated levels have a weight of 0 in it.
    pub loss: Loss<'static>,
    /// The linear predictors, with the offsets.
    pub eta: Vec<f64>,
    pub deviance: f64,
    /// For least squares, only the gradients.
    unit: RowDerivatives,
    /// The weights, if they count observations or members of a population, and whether it is the former.
    counts: Option<(Vec<f64>, bool)>,
    trials: Option<Vec<f64>>,
    log_likelihood: OnceLock<f64>,
}

/// The predictors, and each row's derivatives there.
fn at_fit(
    model: &LinearModel,
    data: Data<'_, f64>,
    loss: &Loss<'_>,
) -> Result<(Vec<f64>, RowDerivatives)> {
    let eta = model.linear_predictor(data.x())?;
    if !loss.is_squared() {
        let unit = Loss { offsets: None, ..loss.borrowed() }.row_derivatives(&eta);
        return Ok((eta, unit));
    }
    let gradient = if model.fitted.effects.is_some() || model.n_features() == 0 {
        parallel::from_fn(eta.len(), ROW_WORK, |row| eta[row] - loss.y[row])
    } else {
        let residuals = exact_residuals(
            data.x(),
            &loss.shifted_targets(),
            model.coefficients(),
            model.intercept(),
        )?;
        residuals.into_iter().map(|residual| -residual).collect()
    };
    Ok((eta, RowDerivatives { gradient, ..RowDerivatives::default() }))
}

impl Observations {
    pub fn new(
        model: &LinearModel,
        data: Data<'_, f64>,
        meaning: Option<WeightsAre>,
    ) -> Result<Self> {
        let n = data.n_rows();
        let loss = Loss::new(model.family, data)?;
        let (x, at_fit) = join_sized(
            ROW_WORK * n,
            || data.x().select(&Vec::from_iter(0..n)),
            || at_fit(model, data, &loss).map(|at_fit| (at_fit, loss.borrowed().into_owned())),
        );
        let ((eta, mut unit), mut loss) = at_fit?;
        let is_separated = |row: usize| {
            eta[row].is_infinite()
                && loss.family().direction_of_recession(loss.y[row]) == eta[row].signum()
        };
        if (0..n).any(is_separated) {
            let weights =
                (0..n).map(|row| if is_separated(row) { 0.0 } else { loss.weight(row) }).collect();
            loss.weights = Some(weights);
        }
        // A row of weight 0 may have no valid mean.
        if let Some(weights) = &loss.weights {
            for field in [&mut unit.loss, &mut unit.gradient, &mut unit.expected] {
                field
                    .iter_mut()
                    .zip(&**weights)
                    .filter(|pair| *pair.1 == 0.0)
                    .for_each(|pair| *pair.0 = 0.0);
            }
        }
        unit.observed = Vec::new();
        let counted = data.sample_weights().filter(|_| meaning != Some(WeightsAre::Precisions));
        let mut rows = Self {
            x: x?,
            fitted: model.fitted.clone(),
            loss,
            eta,
            deviance: 0.0,
            unit,
            counts: counted.map(|weights| (weights.to_vec(), meaning == Some(WeightsAre::Counts))),
            trials: data.trial_counts().map(<[f64]>::to_vec),
            log_likelihood: OnceLock::new(),
        };
        // Unlike `max`, `clamp` keeps a NaN.
        rows.deviance = rows
            .total(|row| rows.loss.weight(row) * rows.unit_deviance(row))
            .clamp(0.0, f64::INFINITY);
        Ok(rows)
    }

    pub fn len(&self) -> usize {
        self.eta.len()
    }

    pub fn each(&self, figure: impl Fn(usize) -> f64 + Sync) -> Vec<f64> {
        parallel::from_fn(self.len(), ROW_WORK, figure)
    }

    pub fn total(&self, figure: impl Fn(usize) -> f64 + Sync) -> f64 {
        parallel::sum(self.len(), ROW_WORK, |row| [figure(row)])[0]
    }

    pub fn copies(&self, row: usize) -> f64 {
        match &self.counts {
            _ if self.loss.weight(row) == 0.0 => 0.0,
            Some((counts, true)) => counts[row],
            _ => 1.0,
        }
    }

    pub fn prior(&self, row: usize) -> f64 {
        let copies = self.copies(row);
        if copies > 0.0 { self.loss.weight(row) / copies } else { 0.0 }
    }

    /// Each row's share of the population: by its weight, unless that is a precision, and by its trials.
    pub fn shares(&self) -> Vec<f64> {
        let sizes = self.each(|row| {
            let count = self.counts.as_ref().map_or(self.copies(row), |(counts, _)| counts[row]);
            count * self.trials.as_ref().map_or(1.0, |trials| trials[row])
        });
        let total = sum(&sizes);
        sizes.iter().map(|size| size / total).collect()
    }

    /// The derivative of half the unit deviance in η.
    pub fn gradient(&self, row: usize) -> f64 {
        self.unit.gradient[row]
    }

    /// Fisher's information in η, for a weight of 1.
    pub fn expected(&self, row: usize) -> f64 {
        self.unit.expected.get(row).copied().unwrap_or(1.0)
    }

    fn unit_deviance(&self, row: usize) -> f64 {
        self.unit.loss.get(row).map_or(self.gradient(row).powi(2), |loss| 2.0 * loss)
    }

    /// The weights of IRLS; `None` where all are 1.
    pub fn curvatures(&self) -> Option<Vec<f64>> {
        let is_plain = self.loss.is_squared() && self.loss.weights.is_none();
        (!is_plain).then(|| self.each(|row| self.loss.weight(row) * self.expected(row)))
    }

    /// y − μ.
    pub fn residuals(&self) -> Vec<f64> {
        let mut means = self.eta.clone();
        invert_link(self.loss.family().link(), &mut means);
        self.each(|row| match self.loss.is_squared() && self.loss.weight(row) > 0.0 {
            true => -self.gradient(row),
            false => self.loss.y[row] - means[row],
        })
    }

    /// The square of one observation's Pearson residual.
    pub fn pearson_square(&self, row: usize) -> f64 {
        let expected = self.expected(row);
        if expected > 0.0 {
            self.prior(row) * self.gradient(row) * (self.gradient(row) / expected)
        } else {
            0.0
        }
    }

    /// One observation's part of the deviance.
    pub fn deviance_of(&self, row: usize) -> f64 {
        self.prior(row) * self.unit_deviance(row).max(0.0)
    }

    /// Pearson's χ².
    pub fn pearson_squares(&self) -> f64 {
        self.total(|row| self.copies(row) * self.pearson_square(row))
    }

    /// A row as so many copies of the mean of so many observations. R reads weights as the latter
    /// only for the Gaussian, and for a binomial that has no trials of its own.
    fn split(&self) -> impl Fn(usize) -> (f64, f64) + Sync {
        let trials = self.trials.as_ref().filter(|trials| trials.iter().any(|&m| m > 1.0));
        move |row: usize| match (self.loss.family().distribution(), trials) {
            (_, Some(trials)) => (self.loss.weight(row) / trials[row], trials[row]),
            (Distribution::Gaussian | Distribution::Binomial, None) => {
                (self.copies(row), self.prior(row))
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
        }
    }

    fn total_of_counted(&self, term: impl Fn(usize) -> f64 + Sync) -> f64 {
        self.total(|row| if self.copies(row) > 0.0 { term(row) } else { 0.0 })
    }

    /// The number of densities in the likelihood, by which R's `logLik` divides the deviance.
    pub fn n_densities(&self) -> f64 {
        let split = self.split();
        self.total_of_counted(|row| split(row).0)
    }

    /// The log-likelihood of a fit in which each mean is its y.
    pub fn saturated_log_likelihood(&self, dispersion: f64) -> f64 {
        let split = self.split();
        self.total_of_counted(|row| {
            let (copies, size) = split(row);
            copies * self.loss.family().saturated_log_density(self.loss.y[row], dispersion, size)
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
}

pub(super) fn log_likelihood(
    family: Family,
    deviance: f64,
    dispersion: f64,
    saturated: impl FnOnce() -> f64,
) -> f64 {
    if family.has_dispersion() && dispersion == 0.0 {
        return f64::INFINITY;
    }
    saturated() - deviance / (2.0 * family.scale(dispersion, 1.0))
}

impl Refits for Observations {
    fn log_likelihood(&self) -> f64 {
        *parallel::cached(&self.log_likelihood, || {
            let dispersion = self.deviance / self.n_densities();
            log_likelihood(self.loss.family(), self.deviance, dispersion, || {
                self.saturated_log_likelihood(dispersion)
            })
        })
    }

    fn refit(&self, held: Held<'_>) -> Result<Submodel> {
        held.refit(self.x.view(), &self.loss, &self.fitted)
    }
}
