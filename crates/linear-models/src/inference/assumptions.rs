//! What inference takes for granted.

use statlearn_core::{Error, ErrorKind, Result};

use crate::settings::setters;

/// How the covariance of the coefficients is estimated.
///
/// The robust kinds stay valid when the variance is not what the family says. They match R's
/// `sandwich::vcovHC`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum StandardErrors {
    /// From the family's variance and the dispersion.
    #[default]
    Classical,
    /// White's sandwich.
    Hc0,
    /// HC0 times n/(n − rank).
    Hc1,
    /// Each squared residual over 1 − leverage.
    Hc2,
    /// Each squared residual over (1 − leverage)².
    Hc3,
}

/// What sample weights mean. The coefficients are the same under each meaning, and their errors are
/// not. So inference on weighted data needs to be told.
///
/// ```
/// use statlearn_linear_models::{Data, Ols, WeightsAre};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [0.0, 2.0, 1.0, 3.0]);
/// let data = Data::new(&x, &y).weights(&[5.0, 1.0, 1.0, 3.0]);
/// let model = Ols::new().fit_with(data)?;
/// assert_eq!(model.inference_with(data, WeightsAre::Counts)?.n_observations(), 10.0);
/// assert_eq!(model.inference_with(data, WeightsAre::Precisions)?.n_observations(), 4.0);
/// assert!(model.inference(data).is_err());
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WeightsAre {
    /// Weight 3 is three observations, so n is the total weight. Leverages and residuals are those
    /// of one copy.
    Counts,
    /// Weight 3 is one observation with a third of the variance, so n is the number of rows of
    /// positive weight. This is R's meaning.
    Precisions,
    /// Weight 3 is one observation that stands for three in the population, as in a survey. The
    /// weights are scaled to average 1, and the standard errors are robust: HC1, unless set.
    Sampling,
}

/// The choices behind an [`Inference`](crate::Inference). A [`StandardErrors`] or a [`WeightsAre`]
/// can stand for the assumptions that set it alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Assumptions {
    errors: Option<StandardErrors>,
    weights: Option<WeightsAre>,
}

impl Assumptions {
    /// Classical standard errors, for data without weights.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets the kind of standard errors.
        standard_errors(kind: StandardErrors) => errors = Some(kind);
        /// Sets what the weights mean.
        weights_are(meaning: WeightsAre) => weights = Some(meaning);
    }

    /// What these weights mean. `None` if it was not stated and they only select rows.
    pub(super) fn meaning_of(&self, weights: Option<&[f64]>) -> Result<Option<WeightsAre>> {
        let only_select = weights.unwrap_or_default().iter().all(|&w| w == 0.0 || w == 1.0);
        if self.weights.is_some() || only_select {
            return Ok(self.weights);
        }
        let message = "the standard errors depend on what the weights mean; call inference_with and \
                       pass WeightsAre::Counts if weight 3 is three observations, \
                       WeightsAre::Precisions if it is one with a third of the variance, as in R, \
                       or WeightsAre::Sampling if it is one that stands for three in the population";
        Err(Error::new(ErrorKind::InvalidSetting, message))
    }

    pub(super) fn errors(&self) -> Result<StandardErrors> {
        match (self.errors, self.weights) {
            (None, Some(WeightsAre::Sampling)) => Ok(StandardErrors::Hc1),
            (Some(StandardErrors::Classical), Some(WeightsAre::Sampling)) => Err(Error::setting(
                "standard_errors",
                "Classical",
                "one of the robust kinds under sampling weights",
            )),
            (errors, _) => Ok(errors.unwrap_or_default()),
        }
    }
}

impl From<StandardErrors> for Assumptions {
    fn from(kind: StandardErrors) -> Self {
        Self::new().standard_errors(kind)
    }
}

impl From<WeightsAre> for Assumptions {
    fn from(meaning: WeightsAre) -> Self {
        Self::new().weights_are(meaning)
    }
}
