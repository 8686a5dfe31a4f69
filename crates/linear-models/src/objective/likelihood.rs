//! What Newton's method needs to know of the function that it minimises.

use statlearn_core::Result;

/// The relative error of a long sum of losses.
const SUM_ERROR: f64 = 1e-10;

/// The roundings in a linear predictor, relative to the size of its terms.
const ROUNDINGS: f64 = 32.0;

/// The objective at one θ.
#[derive(Clone)]
pub(crate) struct Point {
    pub theta: Vec<f64>,
    pub value: f64,
    /// Minus the score.
    pub gradient: Vec<f64>,
    /// Whether some row is fitted all but exactly.
    pub has_saturated_row: bool,
}

impl Point {
    /// Whether every mean is inside its domain, and nothing has overflowed.
    pub(crate) fn is_valid(&self) -> bool {
        self.value.is_finite() && self.gradient.iter().all(|gradient| gradient.is_finite())
    }
}

/// How finely the objective can be told apart near one point.
#[derive(Clone, Copy)]
pub(crate) struct Resolution {
    /// The size of objective that a tolerance is relative to.
    pub objective: f64,
    /// The Newton decrement that rounding alone would give.
    pub least_decrement: f64,
    /// The change in the objective that may be rounding.
    pub least_change: f64,
}

impl Resolution {
    /// For an objective of this size, whose linear predictors have terms of up to `predictor_size`.
    pub(crate) fn new(objective: f64, total_curvature: f64, predictor_size: f64) -> Self {
        let least_decrement = total_curvature * (ROUNDINGS * f64::EPSILON * predictor_size).powi(2);
        let least_change = SUM_ERROR * objective + least_decrement / f64::EPSILON;
        Self { objective, least_decrement, least_change }
    }
}

/// A negative log-likelihood with a smooth penalty. Its value and gradient are sums over the rows.
pub(crate) trait Likelihood {
    /// One pass over the rows.
    fn evaluate(&self, theta: Vec<f64>) -> Result<Point>;

    /// The resolution at a point where the rows' curvatures sum to `total_curvature`.
    fn resolution(&self, at: &Point, total_curvature: f64) -> Resolution;

    /// A bound on the share of the decrement's root that Newton's full step leaves, if one is known.
    fn contraction(&self, _step: &[f64]) -> Option<f64> {
        None
    }
}
