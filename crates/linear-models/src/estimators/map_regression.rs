//! The posterior mode under a stated prior.

use statlearn_core::{Accepts, Data, Number, Result, check, impl_fit};

use crate::settings::{intercept_setter, linear_step};
use crate::{Lasso, LinearModel, Ridge};

/// The prior of each slope, about 0.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize),
    serde(rename_all = "snake_case", deny_unknown_fields)
)]
pub enum Prior {
    /// N(0, deviation²).
    Gaussian {
        /// The standard deviation τ.
        deviation: f64,
    },
    /// The density exp(−|β|/scale)/(2·scale).
    Laplace {
        /// The scale s.
        scale: f64,
    },
}

/// The posterior mode under a stated prior and Gaussian noise of deviation σ. The intercept's
/// prior is flat.
///
/// That is [`Ridge`] with λ = σ²/τ² for a Gaussian prior, and the [`Lasso`] with λ = σ²/(n·s) for a
/// Laplace one, at their costs and with their counterparts elsewhere.
///
/// ```
/// use statlearn_linear_models::{MapRegression, Prior};
///
/// let map = MapRegression::new(Prior::Gaussian { deviation: 0.5 }, 1.0);
/// let slope = map.fit(&[[-1.0], [1.0]], &[-3.0, 3.0])?.coefficients()[0];
/// assert!((slope - 1.0).abs() < 1e-12);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MapRegression {
    prior: Prior,
    noise_deviation: f64,
    intercept: bool,
}

impl MapRegression {
    /// From the slopes' prior and the noise's standard deviation.
    pub fn new(prior: Prior, noise_deviation: f64) -> Self {
        Self { prior, noise_deviation, intercept: true }
    }

    intercept_setter!(intercept);

    /// Fits data with weights or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        check::positive("noise_deviation", self.noise_deviation)?;
        Accepts::any_layout("MapRegression").with_offsets().supervised(&data)?;
        let variance = self.noise_deviation.powi(2);
        match self.prior {
            Prior::Gaussian { deviation } => {
                check::positive("the prior's deviation", deviation)?;
                Ridge::new(variance / deviation.powi(2)).intercept(self.intercept).fit_with(data)
            }
            Prior::Laplace { scale } => {
                check::positive("the prior's scale", scale)?;
                Lasso::new(variance / (data.total_weight() * scale))
                    .intercept(self.intercept)
                    .fit_with(data)
            }
        }
    }
}

impl_fit!(MapRegression, Y: Number => LinearModel);
linear_step!(MapRegression: f64, intercept);
