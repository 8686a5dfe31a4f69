//! The regularised incomplete beta function, for shapes of any size (DiDonato and Morris, 1992).

use std::f64::consts::TAU;

use libm::lgamma as ln_gamma;

/// At the mean, the continued fraction needs about as many terms as the cube root of the lesser
/// shape. So this covers any shape that a count can be.
const MOST_TERMS: u32 = 10_000_000;

/// From this argument on, five terms of Stirling's series are exact to rounding.
const STIRLING_FROM: f64 = 15.0;

/// Iₓ(a, b). With a large shape, `y` and `lambda` would cancel if they were computed from `x`.
#[derive(Clone, Copy)]
pub(super) struct IncompleteBeta {
    pub a: f64,
    pub b: f64,
    pub x: f64,
    /// 1 − x.
    pub y: f64,
    /// a − (a + b)·x, which is positive where x is below the mean.
    pub lambda: f64,
}

impl IncompleteBeta {
    pub fn value(self) -> f64 {
        let Self { a, b, x, y, lambda } = self;
        if lambda < 0.0 {
            return 1.0 - Self { a: b, b: a, x: y, y: x, lambda: -lambda }.value();
        }
        if x == 0.0 { 0.0 } else { self.leading_factor() / self.continued_fraction() }
    }

    /// xᵃyᵇ/B(a, b), as a saddle point with its corrections, in which no large terms cancel.
    fn leading_factor(self) -> f64 {
        let Self { a, b, x, y, lambda } = self;
        let half_deviance = a * log_excess(x * (1.0 + b / a), -lambda / a)
            + b * log_excess(y * (1.0 + a / b), lambda / b);
        let correction = stirling_error(a + b) - stirling_error(a) - stirling_error(b);
        (a / (a + b) * b / TAU).sqrt() * (correction - half_deviance).exp()
    }

    /// β₁ + α₂/(β₂ + α₃/(β₃ + …)), by Lentz's method.
    fn continued_fraction(self) -> f64 {
        let Self { a, b, x, y, lambda } = self;
        let mut value = a / (a + 1.0) * (lambda + 1.0);
        let mut numerator_ratio = value;
        let mut denominator_ratio = 0.0;
        for n in (1..MOST_TERMS).map(f64::from) {
            let shared = n * (b - n) * x / (a + 2.0 * n - 1.0);
            let alpha = (a + n - 1.0) / (a + 2.0 * n - 1.0) * (a + b + n - 1.0) * x * shared;
            let beta = n + shared + (a + n) / (a + 2.0 * n + 1.0) * (lambda + 1.0 + n * (1.0 + y));
            numerator_ratio = beta + alpha / numerator_ratio;
            denominator_ratio = (beta + alpha * denominator_ratio).recip();
            let change = numerator_ratio * denominator_ratio;
            value *= change;
            if (change - 1.0).abs() <= f64::EPSILON || change.is_nan() {
                return value;
            }
        }
        f64::NAN
    }
}

/// u − log(1 + u), given both 1 + u and u, of which the smaller has more correct digits.
fn log_excess(one_plus_u: f64, u: f64) -> f64 {
    u - if u > -0.5 { u.ln_1p() } else { one_plus_u.ln() }
}

/// log Γ(z), less Stirling's approximation to it.
fn stirling_error(z: f64) -> f64 {
    if z < STIRLING_FROM {
        return ln_gamma(z) - ((z - 0.5) * z.ln() - z + 0.5 * TAU.ln());
    }
    let series = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0];
    series.iter().rev().fold(0.0, |rest, term| term + rest / (z * z)) / z
}
