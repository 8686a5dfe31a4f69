//! Bayesian linear regression.

use statlearn_core::{Accepts, Data, Number, Result, check, impl_fit};
use statlearn_linalg_utils::Rows;

use crate::models::coefficients::Coefficients;
use crate::objective::loss::Loss;
use crate::settings::{intercept_setter, linear_step, setters};
use crate::solvers::evidence::{Evidence, Settings};
use crate::solvers::spectral::SpectralFit;
use crate::{BayesianModel, Family, LinearModel};

/// The whole posterior of a linear model with slopes N(0, 1/α), noise N(0, 1/β), and a flat prior on
/// the intercept.
///
/// A precision that is not set is chosen to maximise the evidence, the likelihood with the
/// coefficients integrated out. With r = min(n, p) it takes O(npr) time, and the model holds a p × r
/// matrix. It matches scikit-learn's `BayesianRidge` without its hyperpriors, except that the
/// intercept here uses up a degree of freedom and adds to the predictive spread.
///
/// ```
/// use statlearn_linear_models::BayesianRidge;
///
/// let model = BayesianRidge::new().fit(&[[0.0], [1.0], [2.0], [3.0]], &[0.0, 1.1, 1.9, 3.0])?;
/// let spread = model.predictive_deviations(&[[1.5], [10.0]])?;
/// assert!(spread[0] < spread[1]);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BayesianRidge {
    settings: Settings,
}

impl Default for BayesianRidge {
    fn default() -> Self {
        Self::new()
    }
}

impl BayesianRidge {
    /// Chooses both precisions by the evidence.
    pub fn new() -> Self {
        Self {
            settings: Settings { prior_precision: None, noise_precision: None, intercept: true },
        }
    }

    setters! {
        /// Fixes α, one over the prior variance of each slope.
        prior_precision(precision: f64) => settings.prior_precision = Some(precision);
        /// Fixes β, one over the variance of the noise.
        noise_precision(precision: f64) => settings.noise_precision = Some(precision);
    }
    intercept_setter!(settings.intercept);

    /// Fits data with weights or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<BayesianModel> {
        self.fit_widened(data.with_y(&Y::widen(data.y())))
    }

    fn fit_widened(&self, data: Data<'_, f64>) -> Result<BayesianModel> {
        if let Some(precision) = self.settings.prior_precision {
            check::positive("prior_precision", precision)?;
        }
        if let Some(precision) = self.settings.noise_precision {
            check::positive("noise_precision", precision)?;
        }
        Accepts::any_layout("BayesianRidge").with_offsets().supervised(&data)?;
        let loss = Loss::new(Family::gaussian(), data)?;
        let total = data.total_weight();
        let y = loss.shifted_targets();
        let rows = Rows {
            x: data.x(),
            y: Some(&y),
            weights: data.sample_weights(),
            monitor: data.monitor(),
        };
        let fixed = self
            .settings
            .prior_precision
            .zip(self.settings.noise_precision)
            .map(|(prior, noise)| prior / noise);
        let fit = SpectralFit::new(rows, self.settings.intercept, fixed.unwrap_or(0.0))?;
        let evidence = Evidence::new(&self.settings, &fit, &y)?;
        let lambda = fixed.unwrap_or_else(|| evidence.best_lambda());
        let noise_precision = evidence.noise_precision(lambda);

        let fitted = Coefficients {
            needs_offsets: loss.offsets.is_some(),
            ..fit.ridge(&[lambda])?.remove(0)
        };
        let log_evidence =
            evidence.log(lambda) - 0.5 * f64::from(self.settings.intercept) * total.ln();
        BayesianModel {
            mean: LinearModel::gaussian(fitted.named(data.x())),
            prior_precision: self.settings.prior_precision.unwrap_or(lambda * noise_precision),
            noise_precision,
            log_evidence,
            center_variance: f64::from(self.settings.intercept) / (noise_precision * total),
            variances: fit
                .spectrum
                .squares
                .iter()
                .map(|square| 1.0 / (noise_precision * (square + lambda)))
                .collect(),
            axes: fit.spectrum.axes(&fit.weighted.design)?,
            center: fit.center.clone(),
        }
        .checked()
        .map_err(|_| data.x().non_finite_error())
    }
}

impl_fit!(BayesianRidge, Y: Number => BayesianModel);
linear_step!(BayesianRidge: f64, settings.intercept);
