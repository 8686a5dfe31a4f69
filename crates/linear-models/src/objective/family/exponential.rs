//! The distributions of a GLM, each in the form of an exponential family.

use std::f64::consts::TAU;
use std::fmt;

use statlearn_core::{Error, Result, check};
use statlearn_linalg_utils::distributions::ln_gamma;

use super::custom::{CustomDistribution, ExponentialFamily};
use super::link::Link;

/// The distribution of a response about its mean μ.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Distribution {
    /// Any number; V(μ) = 1.
    Gaussian,
    /// The share of successes; V(μ) = μ(1 − μ).
    Binomial,
    /// Counts; V(μ) = μ.
    Poisson,
    /// Positive numbers; V(μ) = μ².
    Gamma,
    /// Positive numbers; V(μ) = μ³.
    InverseGaussian,
    /// Overdispersed counts; V(μ) = μ + μ²/shape.
    NegativeBinomial {
        /// R's `theta`.
        shape: f64,
    },
    /// Positive amounts and, under a power of 2, exact zeros; V(μ) = μ^power.
    Tweedie {
        /// At least 1.
        power: f64,
    },
    /// One that [`Family::custom`] was given.
    Custom(CustomDistribution),
}

/// A [`Distribution`] and a [`Link`]. Each constructor starts with the link that R does.
///
/// The density is exp((y·θ − b(θ))/a(φ) + c(y, φ)), for the dispersion φ. A binomial y is the share
/// of successes, and its weight is the number of trials.
///
/// ```
/// use statlearn_linear_models::{Family, Link};
///
/// let family = Family::gamma().with_link(Link::Log);
/// assert_eq!(family.variance(3.0), 9.0);
/// assert_eq!(family.natural_parameter(4.0), -0.25);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Family {
    pub(super) distribution: Distribution,
    pub(super) link: Link,
    /// Whether a dispersion is estimated although the distribution has none.
    is_quasi: bool,
}

impl Family {
    const fn new(distribution: Distribution, link: Link) -> Self {
        Self { distribution, link, is_quasi: false }
    }

    /// The Gaussian, with the identity link.
    pub const fn gaussian() -> Self {
        Self::new(Distribution::Gaussian, Link::Identity)
    }

    /// The binomial, with the logit link.
    pub const fn binomial() -> Self {
        Self::new(Distribution::Binomial, Link::Logit)
    }

    /// The Poisson, with the log link.
    pub const fn poisson() -> Self {
        Self::new(Distribution::Poisson, Link::Log)
    }

    /// The gamma, with the inverse link.
    pub const fn gamma() -> Self {
        Self::new(Distribution::Gamma, Link::Inverse)
    }

    /// The inverse Gaussian, with the inverse square link.
    pub const fn inverse_gaussian() -> Self {
        Self::new(Distribution::InverseGaussian, Link::InverseSquare)
    }

    /// The negative binomial of the given shape, with the log link.
    pub const fn negative_binomial(shape: f64) -> Self {
        Self::new(Distribution::NegativeBinomial { shape }, Link::Log)
    }

    /// The Poisson's fit, with an estimated dispersion: the variance is φ·μ. It has no likelihood.
    pub const fn quasi_poisson() -> Self {
        Self { is_quasi: true, ..Self::poisson() }
    }

    /// The binomial's fit, with an estimated dispersion. It has no likelihood.
    pub const fn quasi_binomial() -> Self {
        Self { is_quasi: true, ..Self::binomial() }
    }

    /// Tweedie's family, whose variance is φ·μ^power, with the log link. A power between 1 and 2 suits
    /// amounts that are often exactly 0. It matches `statmod::tweedie(power, link.power = 0)`, and
    /// like that has a deviance but no likelihood.
    pub const fn tweedie(power: f64) -> Self {
        Self::new(Distribution::Tweedie { power }, Link::Log)
    }

    /// A distribution of your own, with a link. Its models cannot be saved, since a file holds no code.
    ///
    /// A `Family` is `Copy`, so it borrows the distribution for good: write `&Yours { power: 1.5 }` for
    /// a constant, and `Box::leak` for a value that is known only at run time.
    pub const fn custom(distribution: &'static dyn ExponentialFamily, link: Link) -> Self {
        Self::new(Distribution::Custom(CustomDistribution(distribution)), link)
    }

    /// The same distribution with another link.
    #[must_use]
    pub const fn with_link(self, link: Link) -> Self {
        Self { link, ..self }
    }

    /// The distribution.
    pub fn distribution(&self) -> Distribution {
        self.distribution
    }

    /// The link.
    pub fn link(&self) -> Link {
        self.link
    }

    /// V(μ), with which the variance of y is a(φ)·V(μ).
    pub fn variance(&self, mean: f64) -> f64 {
        match self.distribution {
            Distribution::Gaussian => 1.0,
            Distribution::Binomial => mean * (1.0 - mean),
            Distribution::Poisson => mean,
            Distribution::Gamma => mean.powi(2),
            Distribution::InverseGaussian => mean.powi(3),
            Distribution::NegativeBinomial { shape } => mean + mean * mean / shape,
            Distribution::Tweedie { power } => mean.powf(power),
            Distribution::Custom(custom) => custom.0.variance(mean),
        }
    }

    /// θ at a mean.
    pub fn natural_parameter(&self, mean: f64) -> f64 {
        match self.distribution {
            Distribution::Gaussian => mean,
            Distribution::Binomial => Link::Logit.predictor(mean),
            Distribution::Poisson => mean.ln(),
            Distribution::Gamma => -mean.recip(),
            Distribution::InverseGaussian => -0.5 * mean.powi(-2),
            Distribution::NegativeBinomial { shape } => -(shape / mean).ln_1p(),
            Distribution::Tweedie { power: 1.0 } => mean.ln(),
            Distribution::Tweedie { power } => mean.powf(1.0 - power) / (1.0 - power),
            Distribution::Custom(custom) => custom.0.natural_parameter(mean),
        }
    }

    /// b(θ), whose derivatives are μ and V(μ).
    pub fn cumulant(&self, theta: f64) -> f64 {
        match self.distribution {
            Distribution::Gaussian => theta * theta / 2.0,
            Distribution::Binomial => theta.max(0.0) + (-theta.abs()).exp().ln_1p(),
            Distribution::Poisson => theta.exp(),
            Distribution::Gamma => -(-theta).ln(),
            Distribution::InverseGaussian => -(-2.0 * theta).sqrt(),
            Distribution::NegativeBinomial { shape } => -shape * (-theta.exp_m1()).ln(),
            Distribution::Tweedie { power: 1.0 } => theta.exp(),
            Distribution::Tweedie { power: 2.0 } => -(-theta).ln(),
            Distribution::Tweedie { power } => {
                ((1.0 - power) * theta).powf((2.0 - power) / (1.0 - power)) / (2.0 - power)
            }
            Distribution::Custom(custom) => custom.0.cumulant(theta),
        }
    }

    /// a(φ) = φ/weight, where φ is 1 unless the family [has a dispersion](Self::has_dispersion).
    pub fn scale(&self, dispersion: f64, weight: f64) -> f64 {
        (if self.has_dispersion() { dispersion } else { 1.0 }) / weight
    }

    /// c(y, φ), for a y that is the mean of `weight` observations. Tweedie's has no closed form, and is NaN.
    pub fn log_base_measure(&self, y: f64, dispersion: f64, weight: f64) -> f64 {
        let a = self.scale(dispersion, weight);
        let count = weight * y;
        match self.distribution {
            Distribution::Gaussian => -0.5 * (y * y / a + (TAU * a).ln()),
            Distribution::Binomial => {
                ln_gamma(weight + 1.0) - ln_gamma(count + 1.0) - ln_gamma(weight - count + 1.0)
            }
            Distribution::Poisson => count * weight.ln() - ln_gamma(count + 1.0),
            Distribution::Gamma => (y / a).ln() / a - y.ln() - ln_gamma(1.0 / a),
            Distribution::InverseGaussian => -0.5 * (1.0 / (a * y) + (TAU * a * y.powi(3)).ln()),
            Distribution::NegativeBinomial { shape } => {
                ln_gamma(count + weight * shape) - ln_gamma(weight * shape) - ln_gamma(count + 1.0)
            }
            Distribution::Tweedie { .. } => f64::NAN,
            Distribution::Custom(custom) => custom.0.log_base_measure(y, dispersion, weight),
        }
    }

    /// The log-density of y where the mean is y. Less the deviance over 2·a(φ), it is that at any mean.
    pub(crate) fn saturated_log_density(&self, y: f64, dispersion: f64, weight: f64) -> f64 {
        let a = self.scale(dispersion, weight);
        match self.distribution {
            _ if self.is_quasi => f64::NAN,
            Distribution::Tweedie { .. } => f64::NAN,
            Distribution::Gaussian => -0.5 * (TAU * a).ln(),
            Distribution::InverseGaussian => -0.5 * (TAU * a * y.powi(3)).ln(),
            Distribution::Binomial
            | Distribution::Poisson
            | Distribution::Gamma
            | Distribution::NegativeBinomial { .. }
            | Distribution::Custom(_) => {
                // A mean on the edge makes y certain.
                if self.is_on_edge(y) {
                    return 0.0;
                }
                let theta = self.natural_parameter(y);
                (y * theta - self.cumulant(theta)) / a
                    + self.log_base_measure(y, dispersion, weight)
            }
        }
    }

    /// Whether φ is a free parameter, and not 1.
    pub fn has_dispersion(&self) -> bool {
        match self.distribution {
            Distribution::Gaussian
            | Distribution::Gamma
            | Distribution::InverseGaussian
            | Distribution::Tweedie { .. } => true,
            Distribution::Binomial
            | Distribution::Poisson
            | Distribution::NegativeBinomial { .. } => self.is_quasi,
            Distribution::Custom(custom) => custom.0.has_dispersion(),
        }
    }

    /// Whether the linear predictor is known to be θ, up to the constant factor of R's links.
    #[inline(always)]
    pub fn is_canonical(&self) -> bool {
        match self.distribution {
            Distribution::Gaussian => self.link == Link::Identity,
            Distribution::Binomial => self.link == Link::Logit,
            Distribution::Poisson => self.link == Link::Log,
            Distribution::Gamma => self.link == Link::Inverse,
            Distribution::InverseGaussian => self.link == Link::InverseSquare,
            Distribution::NegativeBinomial { .. }
            | Distribution::Tweedie { .. }
            | Distribution::Custom(_) => false,
        }
    }

    /// Whether the loss is known to be convex in η, whatever y is.
    #[inline(always)]
    pub(crate) fn is_convex(&self) -> bool {
        match self.distribution {
            Distribution::Gaussian | Distribution::InverseGaussian => self.is_canonical(),
            Distribution::Binomial => self.link.is_logarithmic() || self.link == Link::Identity,
            Distribution::Poisson => matches!(self.link, Link::Log | Link::Identity),
            Distribution::Gamma => matches!(self.link, Link::Log | Link::Inverse),
            Distribution::NegativeBinomial { .. } => self.link == Link::Log,
            Distribution::Tweedie { power } => self.link == Link::Log && power <= 2.0,
            Distribution::Custom(_) => false,
        }
    }

    /// Whether a response can be y.
    #[inline(always)]
    pub(crate) fn admits(&self, y: f64) -> bool {
        match self.distribution {
            Distribution::Gaussian => true,
            Distribution::Binomial => (0.0..=1.0).contains(&y),
            Distribution::Poisson | Distribution::NegativeBinomial { .. } => y >= 0.0,
            Distribution::Gamma | Distribution::InverseGaussian => y > 0.0,
            Distribution::Tweedie { power } => y > 0.0 || (y == 0.0 && power < 2.0),
            Distribution::Custom(custom) => custom.0.admits(y),
        }
    }

    /// Whether y is a response of 0 or 1 on the edge of the means' domain, where the variance is 0.
    pub(crate) fn is_on_edge(&self, y: f64) -> bool {
        (y == 0.0 || y == 1.0) && self.admits(y) && self.variance(y) == 0.0
    }

    /// The sign of the direction in which η can go for ever with the loss at `y` falling; 0 if there is none.
    pub(crate) fn direction_of_recession(&self, y: f64) -> f64 {
        if y == 0.0 && self.link.is_logarithmic() && self.is_on_edge(y) {
            -1.0
        } else if y == 1.0 && self.link.is_sigmoid() && self.is_on_edge(y) {
            1.0
        } else {
            0.0
        }
    }

    /// Whether some data have no finite fit.
    pub(crate) fn can_be_separated(&self) -> bool {
        self.direction_of_recession(0.0) != 0.0
    }

    /// The η at which the mean reaches `y`, if `y` is on the edge and that η is finite.
    pub(crate) fn edge(&self, y: f64) -> Option<f64> {
        self.is_on_edge(y).then(|| self.link.predictor(y)).filter(|eta| eta.is_finite())
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Distribution::NegativeBinomial { shape } = self.distribution {
            check::positive("the negative binomial's shape", shape)?;
        }
        if let Distribution::Tweedie { power } = self.distribution
            && !(1.0..f64::INFINITY).contains(&power)
        {
            return Err(Error::setting("Tweedie's power", power, "finite and at least 1"));
        }
        let suits_shares = match self.distribution {
            Distribution::Binomial | Distribution::Gaussian | Distribution::Custom(_) => true,
            Distribution::Poisson
            | Distribution::Gamma
            | Distribution::InverseGaussian
            | Distribution::Tweedie { .. }
            | Distribution::NegativeBinomial { .. } => false,
        };
        if self.link.is_sigmoid() && !suits_shares {
            return Err(Error::setting("the link", self, "one whose mean can pass 1"));
        }
        Ok(())
    }

    pub(crate) fn check_targets(&self, y: &[f64]) -> Result<()> {
        check::finite("y", y)?;
        let must_be = match self.distribution {
            Distribution::Gaussian => return Ok(()),
            Distribution::Binomial => "from 0 to its number of trials, which is 1 unless set",
            Distribution::Gamma | Distribution::InverseGaussian => "positive for this family",
            Distribution::Poisson | Distribution::NegativeBinomial { .. } => {
                "at least 0, as a count is"
            }
            Distribution::Tweedie { .. } => "positive, or 0 under a power below 2",
            Distribution::Custom(_) => "a response that this family admits",
        };
        check::each("y", y, must_be, |y| self.admits(y))
    }

    /// The negative binomial's shape.
    pub fn shape(&self) -> Option<f64> {
        let Distribution::NegativeBinomial { shape } = self.distribution else { return None };
        Some(shape)
    }

    /// The negative binomial's shape, or Tweedie's power.
    pub(crate) fn parameter(&self) -> Option<(&'static str, f64)> {
        if let Distribution::Tweedie { power } = self.distribution {
            return Some(("power", power));
        }
        self.shape().map(|shape| ("shape", shape))
    }

    /// The distribution's name in summaries and in saved files.
    pub(crate) fn name(&self) -> String {
        let name = match self.distribution {
            Distribution::Gaussian => "Gaussian",
            Distribution::Binomial => "binomial",
            Distribution::Poisson => "Poisson",
            Distribution::Gamma => "gamma",
            Distribution::InverseGaussian => "inverse Gaussian",
            Distribution::NegativeBinomial { .. } => "negative binomial",
            Distribution::Tweedie { .. } => "Tweedie",
            Distribution::Custom(custom) => return custom.0.name(),
        };
        format!("{}{name}", if self.is_quasi { "quasi-" } else { "" })
    }

    /// The library's own families, with this shape or power where they have one.
    #[cfg(feature = "serde")]
    pub(crate) fn all(parameter: f64) -> [Self; 9] {
        [
            Self::gaussian(),
            Self::binomial(),
            Self::poisson(),
            Self::gamma(),
            Self::inverse_gaussian(),
            Self::negative_binomial(parameter),
            Self::quasi_binomial(),
            Self::quasi_poisson(),
            Self::tweedie(parameter),
        ]
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameter = self.parameter().map(|(name, value)| format!(" ({name} {value:.4})"));
        write!(
            f,
            "{}{} family, {} link",
            self.name(),
            parameter.unwrap_or_default(),
            self.link.name()
        )
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::saved::Saveable;

    use super::{Distribution, Error, Family, Link, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        distribution: String,
        /// Or the power.
        shape: Option<f64>,
        link: String,
    }

    impl Family {
        fn to_wire(self) -> Saveable<V1> {
            if let Distribution::Custom(_) = self.distribution {
                return Saveable::No(format!(
                    "the {self} is defined by your code, which a file cannot hold; LinearModel::of_family with \
                     these coefficients and Family::gaussian().with_link(..) predicts the same, and can be saved"
                ));
            }
            Saveable::Yes(V1 {
                distribution: self.name(),
                shape: self.parameter().map(|(_, value)| value),
                link: self.link.name().into(),
            })
        }

        fn from_wire(wire: V1) -> Result<Self> {
            let unknown = |name: &str| Error::setting("the family", name, "a known one");
            let mut families = Self::all(wire.shape.unwrap_or(0.0)).into_iter();
            let family = families.find(|known| known.name() == wire.distribution);
            let link = Link::ALL.into_iter().find(|known| known.name() == wire.link);
            let family = family
                .ok_or_else(|| unknown(&wire.distribution))?
                .with_link(link.ok_or_else(|| unknown(&wire.link))?);
            family.check().map(|()| family)
        }
    }

    statlearn_core::saved_model!(Family as "Family", version 1 as V1);
}
