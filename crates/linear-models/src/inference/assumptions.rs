//! What inference takes for granted.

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

/// What sample weights mean. The coefficients are the same either way; their errors are not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum WeightsAre {
    /// Weight 3 is three observations, so n is the total weight. Leverages and residuals are those
    /// of one copy.
    #[default]
    Counts,
    /// Weight 3 is one observation with a third of the variance, so n is the number of rows of
    /// positive weight. This is R's meaning.
    Precisions,
}

/// The choices behind an [`Inference`](crate::Inference).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Assumptions {
    pub(super) errors: StandardErrors,
    pub(super) weights: WeightsAre,
}

impl Assumptions {
    /// Classical standard errors, and weights that are counts.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets the kind of standard errors.
        standard_errors(kind: StandardErrors) => errors = kind;
        /// Sets what the weights mean.
        weights_are(meaning: WeightsAre) => weights = meaning;
    }
}
