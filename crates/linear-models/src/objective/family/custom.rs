//! Distributions that the user defines.

use std::fmt;

/// A distribution for a GLM, given by its variance function and its deviance (McCullagh and Nelder,
/// 1989, chapters 2 and 9). [`Family::custom`](crate::Family::custom) joins it to a link.
///
/// The solvers try means outside the domain, so its methods give NaN there, and do not panic.
///
/// ```
/// use statlearn_linear_models::{ExponentialFamily, Family, Glm, Link};
///
/// /// Tweedie's distribution of power 3/2: positive amounts, and exact zeros.
/// struct Tweedie;
///
/// impl ExponentialFamily for Tweedie {
///     fn name(&self) -> String {
///         "Tweedie".to_owned()
///     }
///
///     fn admits(&self, y: f64) -> bool {
///         y >= 0.0
///     }
///
///     fn variance(&self, mean: f64) -> f64 {
///         mean * mean.sqrt()
///     }
///
///     fn variance_slope(&self, mean: f64) -> f64 {
///         1.5 * mean.sqrt()
///     }
///
///     fn deviance(&self, y: f64, mean: f64) -> f64 {
///         4.0 * (y.sqrt() - mean.sqrt()).powi(2) / mean.sqrt()
///     }
/// }
///
/// let x = [[0.0], [0.0], [1.0], [1.0]];
/// let model = Glm::new(Family::custom(&Tweedie, Link::Log)).fit(&x, &[0.0, 4.0, 1.0, 11.0])?;
/// assert!((model.coefficients()[0].exp() - 3.0).abs() < 1e-9);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
pub trait ExponentialFamily: Sync {
    /// Its name in summaries, with any parameters. Two distributions of one name count as the same.
    fn name(&self) -> String;

    /// Whether a response can be y.
    fn admits(&self, y: f64) -> bool;

    /// The variance function V(μ).
    fn variance(&self, mean: f64) -> f64;

    /// V′(μ).
    fn variance_slope(&self, mean: f64) -> f64;

    /// The unit deviance: twice the integral of (y − t)/V(t) from μ to y.
    fn deviance(&self, y: f64, mean: f64) -> f64;

    /// Whether the dispersion φ is estimated, and not 1. The default is that it is.
    fn has_dispersion(&self) -> bool {
        true
    }

    /// θ at a mean. Only the log-likelihood and the AIC need this and the next two. By default they are
    /// NaN, as they are for a quasi-likelihood.
    fn natural_parameter(&self, _mean: f64) -> f64 {
        f64::NAN
    }

    /// b(θ).
    fn cumulant(&self, _theta: f64) -> f64 {
        f64::NAN
    }

    /// c(y, φ), for a y that is the mean of `weight` observations.
    fn log_base_measure(&self, _y: f64, _dispersion: f64, _weight: f64) -> f64 {
        f64::NAN
    }
}

/// An [`ExponentialFamily`] of the user's, as a [`Distribution`](crate::Distribution) holds it.
#[derive(Clone, Copy)]
pub struct CustomDistribution(pub(super) &'static dyn ExponentialFamily);

impl PartialEq for CustomDistribution {
    fn eq(&self, other: &Self) -> bool {
        self.0.name() == other.0.name()
    }
}

impl fmt::Debug for CustomDistribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.name().fmt(f)
    }
}
