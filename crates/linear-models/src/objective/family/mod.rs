//! Exponential families.

mod derivatives;
mod link;

use std::f64::consts::TAU;
use std::fmt;

use statlearn_compute::simd::{SCALAR, Vector};
use statlearn_core::{Error, Result, check};
use statlearn_linalg_utils::distributions::ln_gamma;

pub use link::Link;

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
    distribution: Distribution,
    link: Link,
}

impl Family {
    /// The Gaussian, with the identity link.
    pub const fn gaussian() -> Self {
        Self { distribution: Distribution::Gaussian, link: Link::Identity }
    }

    /// The binomial, with the logit link.
    pub const fn binomial() -> Self {
        Self { distribution: Distribution::Binomial, link: Link::Logit }
    }

    /// The Poisson, with the log link.
    pub const fn poisson() -> Self {
        Self { distribution: Distribution::Poisson, link: Link::Log }
    }

    /// The gamma, with the inverse link.
    pub const fn gamma() -> Self {
        Self { distribution: Distribution::Gamma, link: Link::Inverse }
    }

    /// The inverse Gaussian, with the inverse square link.
    pub const fn inverse_gaussian() -> Self {
        Self { distribution: Distribution::InverseGaussian, link: Link::InverseSquare }
    }

    /// The negative binomial of the given shape, with the log link.
    pub const fn negative_binomial(shape: f64) -> Self {
        Self { distribution: Distribution::NegativeBinomial { shape }, link: Link::Log }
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
        }
    }

    /// The deviance of one observation of weight 1, for a mean inside its domain.
    pub fn deviance(&self, y: f64, mean: f64) -> f64 {
        let [y, mean] = [y, mean].map(|value| Vector::splat(SCALAR, value));
        2.0 * self.with_link(Link::Identity).derivatives(y, mean).loss.sum().max(0.0)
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
        }
    }

    /// a(φ) = φ/weight, where φ is 1 unless the family [has a dispersion](Self::has_dispersion).
    pub fn scale(&self, dispersion: f64, weight: f64) -> f64 {
        (if self.has_dispersion() { dispersion } else { 1.0 }) / weight
    }

    /// c(y, φ), for a y that is the mean of `weight` observations.
    pub fn log_base_measure(&self, y: f64, dispersion: f64, weight: f64) -> f64 {
        let (a, count) = (self.scale(dispersion, weight), weight * y);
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
        }
    }

    /// The log-density of y where the mean is y. Less the deviance over 2·a(φ), it is that at any mean.
    pub(crate) fn saturated_log_density(&self, y: f64, dispersion: f64, weight: f64) -> f64 {
        let a = self.scale(dispersion, weight);
        match self.distribution {
            Distribution::Gaussian => -0.5 * (TAU * a).ln(),
            Distribution::InverseGaussian => -0.5 * (TAU * a * y.powi(3)).ln(),
            _ if y == 0.0 || (y == 1.0 && self.distribution == Distribution::Binomial) => 0.0,
            _ => {
                let theta = self.natural_parameter(y);
                (y * theta - self.cumulant(theta)) / a
                    + self.log_base_measure(y, dispersion, weight)
            }
        }
    }

    /// Whether φ is a free parameter, and not 1.
    pub fn has_dispersion(&self) -> bool {
        matches!(
            self.distribution,
            Distribution::Gaussian | Distribution::Gamma | Distribution::InverseGaussian
        )
    }

    /// Whether the linear predictor is θ, up to the constant factor of R's links.
    #[inline(always)]
    pub fn is_canonical(&self) -> bool {
        [
            Self::gaussian(),
            Self::binomial(),
            Self::poisson(),
            Self::gamma(),
            Self::inverse_gaussian(),
        ]
        .contains(self)
    }

    /// Whether the loss is convex in η, whatever y is.
    #[inline(always)]
    pub(crate) fn is_convex(&self) -> bool {
        match self.distribution {
            Distribution::Gaussian | Distribution::InverseGaussian => self.is_canonical(),
            Distribution::Binomial => self.link.is_logarithmic() || self.link == Link::Identity,
            Distribution::Poisson => matches!(self.link, Link::Log | Link::Identity),
            Distribution::Gamma => matches!(self.link, Link::Log | Link::Inverse),
            Distribution::NegativeBinomial { .. } => self.link == Link::Log,
        }
    }

    /// The direction in which η can go for ever with the loss at `y` falling; 0 if there is none.
    pub(crate) fn escape(&self, y: f64) -> f64 {
        let is_discrete = !self.has_dispersion() && self.link.is_logarithmic();
        f64::from(is_discrete && y == 1.0 && self.link.is_sigmoid())
            - f64::from(is_discrete && y == 0.0)
    }

    /// The η at which the mean reaches `y`, if `y` is on the edge of its range and that η is finite.
    pub(crate) fn edge(&self, y: f64) -> Option<f64> {
        let is_edge = match self.distribution {
            Distribution::Binomial => y == 0.0 || y == 1.0,
            Distribution::Poisson | Distribution::NegativeBinomial { .. } => y == 0.0,
            Distribution::Gaussian | Distribution::Gamma | Distribution::InverseGaussian => false,
        };
        is_edge.then(|| self.link.predictor(y)).filter(|eta| eta.is_finite())
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Distribution::NegativeBinomial { shape } = self.distribution {
            check::positive("the negative binomial's shape", shape)?;
        }
        if self.link.is_sigmoid()
            && !matches!(self.distribution, Distribution::Binomial | Distribution::Gaussian)
        {
            return Err(Error::setting("the link", self, "one whose mean can pass 1"));
        }
        Ok(())
    }

    pub(crate) fn check_targets(&self, y: &[f64]) -> Result<()> {
        check::finite("y", y)?;
        match self.distribution {
            Distribution::Gaussian => Ok(()),
            Distribution::Binomial => {
                check::each("y", y, "from 0 to its number of trials, which is 1 unless set", |y| {
                    (0.0..=1.0).contains(&y)
                })
            }
            Distribution::Gamma | Distribution::InverseGaussian => {
                check::each("y", y, "positive for this family", |y| y > 0.0)
            }
            _ => check::each("y", y, "at least 0, as a count is", |y| y >= 0.0),
        }
    }
}

/// The names in summaries and in saved files.
const LINKS: [(Link, &str); 7] = [
    (Link::Identity, "identity"),
    (Link::Log, "log"),
    (Link::Logit, "logit"),
    (Link::Probit, "probit"),
    (Link::ComplementaryLogLog, "complementary log-log"),
    (Link::Inverse, "inverse"),
    (Link::InverseSquare, "inverse square"),
];

fn distributions(shape: f64) -> [(Distribution, &'static str); 6] {
    [
        (Distribution::Gaussian, "Gaussian"),
        (Distribution::Binomial, "binomial"),
        (Distribution::Poisson, "Poisson"),
        (Distribution::Gamma, "gamma"),
        (Distribution::InverseGaussian, "inverse Gaussian"),
        (Distribution::NegativeBinomial { shape }, "negative binomial"),
    ]
}

fn name_of<T>(names: &[(T, &'static str)], value: &T) -> &'static str {
    let is_same =
        |(other, _): &&(T, _)| std::mem::discriminant(other) == std::mem::discriminant(value);
    names.iter().find(is_same).map_or("", |(_, name)| name)
}

impl Family {
    /// The negative binomial's shape.
    pub fn shape(&self) -> Option<f64> {
        if let Distribution::NegativeBinomial { shape } = self.distribution {
            Some(shape)
        } else {
            None
        }
    }

    fn names(&self) -> (&'static str, &'static str) {
        (name_of(&distributions(1.0), &self.distribution), name_of(&LINKS, &self.link))
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = self.shape().map_or(String::new(), |shape| format!(" (shape {shape:.4})"));
        write!(f, "{}{shape} family, {} link", self.names().0, self.names().1)
    }
}

#[cfg(feature = "serde")]
mod wire {
    use super::{Error, Family, LINKS, Result, distributions};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        distribution: String,
        shape: Option<f64>,
        link: String,
    }

    fn named<T: Copy>(names: &[(T, &str)], name: &str) -> Result<T> {
        let found = names.iter().find(|(_, other)| *other == name);
        found
            .map(|(value, _)| *value)
            .ok_or_else(|| Error::setting("the family", name, "a known one"))
    }

    impl Family {
        fn to_wire(self) -> V1 {
            V1 {
                distribution: self.names().0.into(),
                shape: self.shape(),
                link: self.names().1.into(),
            }
        }

        fn from_wire(wire: V1) -> Result<Self> {
            let distribution =
                named(&distributions(wire.shape.unwrap_or(0.0)), &wire.distribution)?;
            let family = Self { distribution, link: named(&LINKS, &wire.link)? };
            family.check().map(|()| family)
        }
    }

    statlearn_core::saved_model!(Family as "Family", version 1 as V1);
}
