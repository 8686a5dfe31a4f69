//! Half the unit deviance, and its derivatives in the linear predictor.

use statlearn_compute::simd::{Simd, Vector};

use super::{Distribution, Family, Link};

/// Under the log link, the square of a mean overflows at an η of 355.
const LARGE_ETA: f64 = 300.0;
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

/// y·(log y − `log_mean`), which is 0 at y = 0 unless the logarithm is not finite.
#[inline(always)]
fn log_ratio<S: Simd>(y: Vector<S, f64>, log_mean: Vector<S, f64>) -> Vector<S, f64> {
    let (zero, one) = (y.constant(0.0), y.constant(1.0));
    if (!(y.equals(zero) | y.equals(one))).any() {
        y * (zero.lt(y).select(y, one).ln() - log_mean)
    } else {
        -y * log_mean
    }
}

impl Family {
    /// η, or where the loss's linear tail starts if η is so far along it that the mean could overflow.
    #[inline(always)]
    fn clamp_to_tail<S: Simd>(
        &self,
        y: Vector<S, f64>,
        eta: Vector<S, f64>,
    ) -> Option<Vector<S, f64>> {
        let shape = match (self.link, self.distribution) {
            (Link::Log, Distribution::Gamma | Distribution::InverseGaussian) => 0.0,
            (Link::Log, Distribution::NegativeBinomial { shape }) => shape,
            _ => return None,
        };
        let is_large = y.constant(LARGE_ETA).lt(eta);
        if !is_large.any() {
            return None;
        }
        let tail = (y + y.constant(shape)).ln() + y.constant(LINEAR_FROM);
        Some(is_large.select(eta.min(tail), eta))
    }

    #[inline(always)]
    pub(crate) fn derivatives<S: Simd>(
        &self,
        y: Vector<S, f64>,
        eta: Vector<S, f64>,
    ) -> Derivatives<S> {
        let clamped = self.clamp_to_tail(y, eta);
        let at = self.link.inverse(clamped.unwrap_or(eta));
        let (mean, one, half) = (at.mean, y.constant(1.0), y.constant(0.5));
        let error = mean - y;
        let mut result = match self.distribution {
            Distribution::Gaussian => {
                let (gradient, expected) = (error * at.slope, at.slope * at.slope);
                Derivatives {
                    loss: half * error * error,
                    gradient,
                    expected,
                    observed: expected + gradient * at.bend,
                }
            }
            Distribution::Binomial => {
                let (success, failure, rest) = (at.part(), at.complement(), one - y);
                let (down, up) = (y * success.rate, rest * failure.rate);
                Derivatives {
                    loss: log_ratio(y, success.log) + log_ratio(rest, failure.log),
                    gradient: up - down,
                    expected: success.rate * failure.rate,
                    observed: down * (success.rate - at.bend) + up * (failure.rate + at.bend),
                }
            }
            positive => {
                let part = at.part();
                // With the variance function V: the loss, μ/V and μV′/V.
                let (loss, precision, elasticity) = match positive {
                    Distribution::Gamma => {
                        ((y / mean - one) - (y / mean).ln(), one / mean, y.constant(2.0))
                    }
                    Distribution::InverseGaussian => {
                        let loss = half * (error / mean) * (error / mean) / y;
                        (
                            part.log.mul_add(y.constant(0.0), loss),
                            one / (mean * mean),
                            y.constant(3.0),
                        )
                    }
                    Distribution::NegativeBinomial { shape } => {
                        let shape = y.constant(shape);
                        // y·log(y/μ) − (y + θ)·log((y + θ)/(μ + θ)), arranged so that no terms of
                        // the size of y cancel. The last term keeps a negative mean invalid.
                        let relative = error / (y + shape);
                        let of_count = y * (-shape * relative / mean).ln_1p();
                        let zero = y.constant(0.0);
                        let loss = zero.lt(y).select(of_count, zero)
                            + shape * relative.ln_1p()
                            + zero * part.log;
                        (loss, shape / (shape + mean), one + mean / (shape + mean))
                    }
                    _ => (log_ratio(y, part.log) + error, one, one),
                };
                let (gradient, expected) =
                    (error * precision * part.rate, at.slope * precision * part.rate);
                let observed = expected + gradient * (at.bend - part.rate * elasticity);
                Derivatives { loss, gradient, expected, observed }
            }
        };
        if let Some(clamped) = clamped {
            result.loss += result.gradient * (eta - clamped);
        }
        if self.is_canonical() {
            result.observed = result.expected;
        }
        result
    }
}
