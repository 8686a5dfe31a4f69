//! Distribution functions that stay accurate in their tails.
//!
//! Degrees of freedom must be positive. No function here panics: bad input gives NaN.

mod incomplete_beta;

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2, TAU};

use incomplete_beta::IncompleteBeta;
use statrs::function::{erf, gamma};

use crate::least_where;

/// log Γ(x).
pub fn ln_gamma(x: f64) -> f64 {
    libm::lgamma(x)
}

/// The derivative of log Γ(x).
pub fn digamma(x: f64) -> f64 {
    gamma::digamma(x)
}

/// The standard normal density.
pub fn normal_density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

/// P(Z ≤ z) for a standard normal Z. For the upper tail, pass −z.
pub fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}

/// The z with P(Z ≤ z) = `probability`.
pub fn normal_quantile(probability: f64) -> f64 {
    if !(0.0..=1.0).contains(&probability) {
        return f64::NAN;
    }
    -SQRT_2 * erf::erfc_inv(2.0 * probability)
}

/// P(X > x) for χ² with `df` degrees of freedom.
pub fn chi_squared_tail(x: f64, df: f64) -> f64 {
    match x {
        ..=0.0 => 1.0,
        f64::INFINITY => 0.0,
        _ => gamma::checked_gamma_ur(df / 2.0, x / 2.0).unwrap_or(f64::NAN),
    }
}

/// P(X ≤ x) for χ² with `df` degrees of freedom.
pub fn chi_squared_cdf(x: f64, df: f64) -> f64 {
    match x {
        ..=0.0 => 0.0,
        f64::INFINITY => 1.0,
        _ => gamma::checked_gamma_lr(df / 2.0, x / 2.0).unwrap_or(f64::NAN),
    }
}

/// The x with P(X ≤ x) = `probability` for χ² with `df` degrees of freedom.
pub fn chi_squared_quantile(probability: f64, df: f64) -> f64 {
    match probability {
        0.0 => 0.0,
        1.0 => f64::INFINITY,
        0.0..0.5 => least_where(|x| chi_squared_cdf(x, df) >= probability),
        0.5..1.0 => least_where(|x| chi_squared_tail(x, df) <= 1.0 - probability),
        _ => f64::NAN,
    }
}

/// P(F > f) for Fisher's F with those degrees of freedom.
pub fn f_tail(f: f64, numerator_df: f64, denominator_df: f64) -> f64 {
    if f.is_nan() || !(numerator_df > 0.0 && denominator_df > 0.0) {
        return f64::NAN;
    }
    if denominator_df == f64::INFINITY {
        return chi_squared_tail(f * numerator_df, numerator_df);
    }
    let odds = f.max(0.0) * (numerator_df / denominator_df);
    let a = denominator_df / 2.0;
    let b = numerator_df / 2.0;
    let x = 1.0 / (1.0 + odds);
    let y = 1.0 / (1.0 + odds.recip());
    if x == 0.0 {
        return 0.0;
    }
    IncompleteBeta { a, b, x, y, lambda: b * x * (f.max(0.0) - 1.0) }.value()
}

/// P(|T| > |t|) for Student's T; with infinite `df`, for the normal.
pub fn t_two_sided(t: f64, df: f64) -> f64 {
    if df == f64::INFINITY { 2.0 * normal_cdf(-t.abs()) } else { f_tail(t * t, 1.0, df) }
}

/// The t with P(|T| ≤ t) = `level`: an interval's half-width in standard errors.
pub fn t_critical(level: f64, df: f64) -> f64 {
    least_where(|t| t_two_sided(t, df) <= 1.0 - level)
}
