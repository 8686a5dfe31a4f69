//! Half the unit deviance, and its derivatives in the linear predictor.
//!
//! The gradient is (μ − y)·μ′/V(μ), and Fisher's information is μ′²/V(μ): the weight of IRLS. Each
//! distribution has them in a form that stays finite far into its tails.

use statlearn_compute::simd::{SCALAR, Simd, Vector};

use super::custom::ExponentialFamily;
use super::exponential::{Distribution, Family};
use super::link::{Inverse, LARGE_ETA, Link};

/// Once the mean is e⁴⁰ times y and the shape, the loss is linear in η to the last bit.
const LINEAR_FROM: f64 = 40.0;

#[derive(Clone, Copy)]
pub(crate) struct Derivatives<S: Simd> {
    /// Not finite where the mean is outside its domain.
    pub loss: Vector<S, f64>,
    pub gradient: Vector<S, f64>,
    /// Fisher's information.
    pub expected: Vector<S, f64>,
    /// The second derivative.
    pub observed: Vector<S, f64>,
}

impl Family {
    /// The deviance of one observation of weight 1, for a mean inside its domain.
    pub fn deviance(&self, y: f64, mean: f64) -> f64 {
        let [y, mean] = [y, mean].map(|value| Vector::splat(SCALAR, value));
        2.0 * self.with_link(Link::Identity).derivatives(y, mean).loss.sum().max(0.0)
    }

    #[inline(always)]
    pub(crate) fn derivatives<S: Simd>(
        &self,
        y: Vector<S, f64>,
        eta: Vector<S, f64>,
    ) -> Derivatives<S> {
        let clamped = self.clamp_to_tail(y, eta);
        let at = self.link.inverse(clamped.unwrap_or(eta));
        let mut result = match self.distribution {
            Distribution::Gaussian => gaussian(y, at),
            Distribution::Binomial => binomial(y, at),
            Distribution::Poisson | Distribution::Tweedie { power: 1.0 } => poisson(y, at),
            Distribution::Gamma | Distribution::Tweedie { power: 2.0 } => gamma(y, at),
            Distribution::Tweedie { power } => tweedie(y, at, power),
            Distribution::InverseGaussian => inverse_gaussian(y, at),
            Distribution::NegativeBinomial { shape } => negative_binomial(y, at, shape),
            Distribution::Custom(distribution) => custom(y, at, distribution.0),
        };
        if let Some(clamped) = clamped {
            result.loss += result.gradient * (eta - clamped);
        }
        if self.is_canonical() {
            result.observed = result.expected;
        }
        result
    }

    /// Where the loss's linear tail starts, if η is so far along it that the mean could overflow.
    #[inline(always)]
    fn clamp_to_tail<S: Simd>(
        &self,
        y: Vector<S, f64>,
        eta: Vector<S, f64>,
    ) -> Option<Vector<S, f64>> {
        let shape = match self.distribution {
            Distribution::Gamma | Distribution::InverseGaussian => 0.0,
            Distribution::NegativeBinomial { shape } => shape,
            Distribution::Gaussian
            | Distribution::Binomial
            | Distribution::Poisson
            | Distribution::Tweedie { .. }
            | Distribution::Custom(_) => return None,
        };
        let is_large = y.constant(LARGE_ETA).lt(eta);
        if self.link != Link::Log || !is_large.any() {
            return None;
        }
        let tail = (y + y.constant(shape)).ln() + y.constant(LINEAR_FROM);
        Some(is_large.select(eta.min(tail), eta))
    }
}

#[inline(always)]
fn gaussian<S: Simd>(y: Vector<S, f64>, at: Inverse<S>) -> Derivatives<S> {
    let error = at.mean - y;
    let gradient = error * at.slope;
    let expected = at.slope * at.slope;
    Derivatives {
        loss: y.constant(0.5) * error * error,
        gradient,
        expected,
        observed: expected + gradient * at.slope_rate,
    }
}

#[inline(always)]
fn binomial<S: Simd>(y: Vector<S, f64>, at: Inverse<S>) -> Derivatives<S> {
    let success = at.part();
    let failure = at.complement();
    let rest = y.constant(1.0) - y;
    let of_successes = y * success.rate;
    let of_failures = rest * failure.rate;
    Derivatives {
        loss: log_ratio(y, success.log) + log_ratio(rest, failure.log),
        gradient: of_failures - of_successes,
        expected: success.rate * failure.rate,
        observed: of_successes * (success.rate - at.slope_rate)
            + of_failures * (failure.rate + at.slope_rate),
    }
}

#[inline(always)]
fn poisson<S: Simd>(y: Vector<S, f64>, at: Inverse<S>) -> Derivatives<S> {
    let one = y.constant(1.0);
    let loss = log_ratio(y, at.part().log) + (at.mean - y);
    Positive { loss, mean_over_variance: one, elasticity: one }.derivatives(y, at)
}

#[inline(always)]
fn gamma<S: Simd>(y: Vector<S, f64>, at: Inverse<S>) -> Derivatives<S> {
    let one = y.constant(1.0);
    let ratio = y / at.mean;
    let loss = (ratio - one) - ratio.ln();
    Positive { loss, mean_over_variance: one / at.mean, elasticity: y.constant(2.0) }
        .derivatives(y, at)
}

#[inline(always)]
fn inverse_gaussian<S: Simd>(y: Vector<S, f64>, at: Inverse<S>) -> Derivatives<S> {
    let relative = (at.mean - y) / at.mean;
    let loss = y.constant(0.5) * relative * relative / y + nan_unless_positive(at);
    let mean_over_variance = y.constant(1.0) / (at.mean * at.mean);
    Positive { loss, mean_over_variance, elasticity: y.constant(3.0) }.derivatives(y, at)
}

#[inline(always)]
fn negative_binomial<S: Simd>(y: Vector<S, f64>, at: Inverse<S>, shape: f64) -> Derivatives<S> {
    let zero = y.constant(0.0);
    let shape = y.constant(shape);
    // y·log(y/μ) − (y + θ)·log((y + θ)/(μ + θ)), arranged so that no terms of the size of y cancel.
    let relative = (at.mean - y) / (y + shape);
    let of_count = zero.lt(y).select(y * (-shape * relative / at.mean).ln_1p(), zero);
    let loss = of_count + shape * relative.ln_1p() + nan_unless_positive(at);
    let elasticity = y.constant(1.0) + at.mean / (shape + at.mean);
    Positive { loss, mean_over_variance: shape / (shape + at.mean), elasticity }.derivatives(y, at)
}

/// For a power p other than 1 and 2, where the loss is the integral of (t − y)/tᵖ from y to μ.
#[inline(always)]
fn tweedie<S: Simd>(y: Vector<S, f64>, at: Inverse<S>, power: f64) -> Derivatives<S> {
    let zero = y.constant(0.0);
    let [first, second] = [1.0 - power, 2.0 - power];
    let mean_over_variance = (y.constant(first) * at.part().log).exp();
    let is_positive = zero.lt(y);
    let y_to_second = (y.constant(second) * is_positive.select(y, y.constant(1.0)).ln()).exp();
    let of_y =
        y_to_second / y.constant(first * second) - y * mean_over_variance / y.constant(first);
    let loss = is_positive.select(of_y, zero) + at.mean * mean_over_variance / y.constant(second);
    Positive { loss, mean_over_variance, elasticity: y.constant(power) }.derivatives(y, at)
}

#[inline(always)]
fn custom<S: Simd>(
    y: Vector<S, f64>,
    at: Inverse<S>,
    distribution: &dyn ExponentialFamily,
) -> Derivatives<S> {
    let [mut loss, mut variance, mut variance_slope] = [y; 3];
    for (lane, (&y, &mean)) in y.lanes().iter().zip(at.mean.lanes()).enumerate() {
        loss.lanes_mut()[lane] = 0.5 * distribution.deviance(y, mean);
        variance.lanes_mut()[lane] = distribution.variance(mean);
        variance_slope.lanes_mut()[lane] = distribution.variance_slope(mean);
    }
    let slope_over_variance = at.slope / variance;
    let gradient = (at.mean - y) * slope_over_variance;
    let expected = at.slope * slope_over_variance;
    let observed = expected + gradient * (at.slope_rate - slope_over_variance * variance_slope);
    Derivatives { loss, gradient, expected, observed }
}

/// A distribution of positive means, at one of them.
struct Positive<S: Simd> {
    loss: Vector<S, f64>,
    /// μ/V(μ).
    mean_over_variance: Vector<S, f64>,
    /// μ·V′(μ)/V(μ).
    elasticity: Vector<S, f64>,
}

impl<S: Simd> Positive<S> {
    #[inline(always)]
    fn derivatives(self, y: Vector<S, f64>, at: Inverse<S>) -> Derivatives<S> {
        let rate = at.part().rate;
        let gradient = (at.mean - y) * self.mean_over_variance * rate;
        let expected = at.slope * self.mean_over_variance * rate;
        let observed = expected + gradient * (at.slope_rate - rate * self.elasticity);
        Derivatives { loss: self.loss, gradient, expected, observed }
    }
}

/// 0, but for a mean outside the domain.
#[inline(always)]
fn nan_unless_positive<S: Simd>(at: Inverse<S>) -> Vector<S, f64> {
    at.mean.constant(0.0) * at.part().log
}

/// y·(log y − `log_mean`), which is 0 at y = 0 unless the logarithm is not finite.
#[inline(always)]
fn log_ratio<S: Simd>(y: Vector<S, f64>, log_mean: Vector<S, f64>) -> Vector<S, f64> {
    let zero = y.constant(0.0);
    let one = y.constant(1.0);
    // Responses of 0 and 1 need no logarithm of their own.
    if (!(y.equals(zero) | y.equals(one))).any() {
        y * (zero.lt(y).select(y, one).ln() - log_mean)
    } else {
        -y * log_mean
    }
}
