//! Link functions.

use statlearn_compute::simd::{SCALAR, Simd, Vector};
use statlearn_linalg_utils::distributions::{normal_cdf, normal_density, normal_quantile};

/// The square of e^η overflows at an η of 355.
pub(super) const LARGE_ETA: f64 = 300.0;
/// Under this η, e^η is lost beside 1.
const NEGLIGIBLE_ETA: f64 = -40.0;
/// The normal tail underflows at 38. From here, so many terms of its continued fraction give every digit.
const NORMAL_TAIL: f64 = 30.0;
const FRACTION_TERMS: u8 = 8;

/// The function g that ties a mean μ to its linear predictor: η = g(μ).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Link {
    /// μ.
    Identity,
    /// log μ.
    Log,
    /// log(μ/(1 − μ)).
    Logit,
    /// Φ⁻¹(μ).
    Probit,
    /// log(−log(1 − μ)).
    ComplementaryLogLog,
    /// 1/μ.
    Inverse,
    /// 1/μ².
    InverseSquare,
}

/// A probability or mean m, in the forms that stay finite far into its tails.
#[derive(Clone, Copy)]
pub(crate) struct Part<S: Simd> {
    /// log m.
    pub log: Vector<S, f64>,
    /// |dm/dη|/m, with the sign of dμ/dη.
    pub rate: Vector<S, f64>,
}

/// The mean at a linear predictor, with its derivatives.
#[derive(Clone, Copy)]
pub(crate) struct Inverse<S: Simd> {
    pub mean: Vector<S, f64>,
    /// dμ/dη.
    pub slope: Vector<S, f64>,
    /// d log|dμ/dη|/dη: the second derivative of μ over the first.
    pub slope_rate: Vector<S, f64>,
    /// μ and 1 − μ, where the link knows them better than the mean would give them.
    part: Option<Part<S>>,
    complement: Option<Part<S>>,
}

impl<S: Simd> Inverse<S> {
    #[inline(always)]
    pub(crate) fn part(&self) -> Part<S> {
        match self.part {
            Some(part) => part,
            None => Part { log: self.mean.ln(), rate: self.slope / self.mean },
        }
    }

    #[inline(always)]
    pub(crate) fn complement(&self) -> Part<S> {
        let rest = self.mean.constant(1.0) - self.mean;
        match self.complement {
            Some(complement) => complement,
            None => Part { log: rest.ln(), rate: self.slope / rest },
        }
    }
}

impl Link {
    #[cfg(feature = "serde")]
    pub(crate) const ALL: [Self; 7] = [
        Self::Identity,
        Self::Log,
        Self::Logit,
        Self::Probit,
        Self::ComplementaryLogLog,
        Self::Inverse,
        Self::InverseSquare,
    ];

    /// η = g(μ).
    pub fn predictor(self, mean: f64) -> f64 {
        match self {
            Self::Identity => mean,
            Self::Log => mean.ln(),
            Self::Logit => mean.ln() - (-mean).ln_1p(),
            Self::Probit => normal_quantile(mean),
            Self::ComplementaryLogLog => (-(-mean).ln_1p()).ln(),
            Self::Inverse => mean.recip(),
            Self::InverseSquare => mean.powi(-2),
        }
    }

    /// μ = g⁻¹(η).
    pub fn mean(self, predictor: f64) -> f64 {
        self.inverse(Vector::splat(SCALAR, predictor)).mean.sum()
    }

    /// Its name in summaries and in saved files.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Log => "log",
            Self::Logit => "logit",
            Self::Probit => "probit",
            Self::ComplementaryLogLog => "complementary log-log",
            Self::Inverse => "inverse",
            Self::InverseSquare => "inverse square",
        }
    }

    /// Whether it maps every η into (0, 1).
    pub(crate) fn is_sigmoid(self) -> bool {
        matches!(self, Self::Logit | Self::Probit | Self::ComplementaryLogLog)
    }

    /// Whether η is a pure number, and the mean tends to 0 as it falls.
    pub(crate) fn is_logarithmic(self) -> bool {
        self == Self::Log || self.is_sigmoid()
    }

    #[inline(always)]
    pub(crate) fn inverse<S: Simd>(self, eta: Vector<S, f64>) -> Inverse<S> {
        let zero = eta.constant(0.0);
        let one = eta.constant(1.0);
        let plain =
            Inverse { mean: eta, slope: one, slope_rate: zero, part: None, complement: None };
        match self {
            Self::Identity => plain,
            Self::Log => {
                let mean = eta.exp();
                Inverse {
                    mean,
                    slope: mean,
                    slope_rate: one,
                    part: Some(Part { log: eta, rate: one }),
                    ..plain
                }
            }
            Self::Inverse => {
                let mean = one / eta;
                Inverse {
                    mean,
                    slope: -mean * mean,
                    slope_rate: eta.constant(-2.0) * mean,
                    ..plain
                }
            }
            Self::InverseSquare => {
                let mean = one / eta.sqrt();
                Inverse {
                    mean,
                    slope: eta.constant(-0.5) * mean / eta,
                    slope_rate: eta.constant(-1.5) / eta,
                    ..plain
                }
            }
            Self::Logit => {
                // The odds of the less likely outcome, and the probability of the other.
                let odds = (-eta.abs()).exp();
                let large = one / (one + odds);
                let log_large = -odds.ln_1p();
                let is_positive = zero.le(eta);
                let mean = is_positive.select(large, odds * large);
                let rest = is_positive.select(odds * large, large);
                let part = Some(Part { log: log_large + eta.min(zero), rate: rest });
                let complement = Some(Part { log: log_large - eta.max(zero), rate: mean });
                Inverse { mean, slope: mean * rest, slope_rate: rest - mean, part, complement }
            }
            Self::Probit | Self::ComplementaryLogLog => {
                let mut fields = [zero; 6];
                for (lane, &eta) in eta.lanes().iter().enumerate() {
                    let values = if self == Self::Probit { probit(eta) } else { log_log(eta) };
                    for (field, value) in fields.iter_mut().zip(values) {
                        field.lanes_mut()[lane] = value;
                    }
                }
                let [mean, slope_rate, log, rate, log_rest, rest_rate] = fields;
                let complement = Some(Part { log: log_rest, rate: rest_rate });
                Inverse {
                    mean,
                    slope: mean * rate,
                    slope_rate,
                    part: Some(Part { log, rate }),
                    complement,
                }
            }
        }
    }
}

/// μ, its `slope_rate`, and the `log` and `rate` of μ and of 1 − μ.
type SigmoidValues = [f64; 6];

fn probit(eta: f64) -> SigmoidValues {
    let z = eta.abs();
    let density = normal_density(eta);
    let tail = normal_cdf(-z);
    let far = if z < NORMAL_TAIL {
        (tail.ln(), density / tail)
    } else {
        // The tail underflows; Laplace's continued fraction gives the density over the tail.
        let hazard = (1..=FRACTION_TERMS).rev().fold(z, |rest, k| z + f64::from(k) / rest);
        (-0.5 * (z * z + std::f64::consts::TAU.ln()) - hazard.ln(), hazard)
    };
    let near = ((-tail).ln_1p(), density / (1.0 - tail));
    let (mean, part, rest) = if eta < 0.0 { (tail, far, near) } else { (1.0 - tail, near, far) };
    [mean, -eta, part.0, part.1, rest.0, rest.1]
}

fn log_log(eta: f64) -> SigmoidValues {
    let hazard = eta.min(LARGE_ETA).exp();
    let mean = -(-hazard).exp_m1();
    let rest = (-hazard).exp();
    let (log, rate) = match eta {
        ..NEGLIGIBLE_ETA => (eta, 1.0),
        ..0.0 => (mean.ln(), hazard * rest / mean),
        _ => ((-rest).ln_1p(), hazard * rest / mean),
    };
    [mean, 1.0 - hazard, log, rate, -hazard, hazard]
}
