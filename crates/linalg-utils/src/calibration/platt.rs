//! Probabilities from decision values (Platt, 1999): a logistic regression on softened targets.

use statlearn_compute::selection::quantile;
use statlearn_compute::slices::dot;
use statlearn_core::faer::Mat;

use crate::{Cholesky, find_root};

/// A decision value counts as at most this many times the margin, or the size that [`MOST`] of them stay
/// within. Under softened targets even a rightly classified row costs more the farther out it lies, so one
/// wild row would flatten the sigmoid.
const FARTHEST: f64 = 5.0;
const MOST: f64 = 0.9;
/// Keeps the Hessian positive definite where all decision values are equal.
const RIDGE: f64 = 1e-14;
/// The Newton decrement that ends the fit: the rounding of a mean cross-entropy.
const TOLERANCE: f64 = 1e-15;
const MAX_ITERATIONS: usize = 100;

/// The log-odds of the positive class are `slope·f + intercept`.
#[derive(Debug, Clone, Copy)]
pub struct Sigmoid {
    pub slope: f64,
    pub intercept: f64,
}

#[inline]
pub fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// One row of the regression.
struct Case {
    /// The decision value, centered and scaled to at most 1.
    x: f64,
    target: f64,
    /// These sum to 1.
    weight: f64,
}

impl Sigmoid {
    #[inline]
    pub fn log_odds(&self, value: f64) -> f64 {
        self.slope * value + self.intercept
    }

    /// The slope is at least 0, so a larger value never means a smaller probability.
    pub fn fit(values: &[f64], is_positive: &[bool], weights: &[f64]) -> Self {
        let values = without_wild_values(values, weights);
        let class_size = |class: bool| -> f64 {
            weights
                .iter()
                .zip(is_positive)
                .filter(|&(_, &own)| own == class)
                .map(|(weight, _)| weight)
                .sum()
        };
        let n_positive = class_size(true);
        let n_negative = class_size(false);
        // Platt's targets, (N₊ + 1)/(N₊ + 2) and 1/(N₋ + 2), keep the optimum finite.
        let positive_target = 1.0 - 1.0 / (n_positive + 2.0);
        let negative_target = 1.0 / (n_negative + 2.0);

        let weights =
            Vec::from_iter(weights.iter().map(|weight| weight / (n_positive + n_negative)));
        let center = dot(&values, &weights);
        let scale =
            values.iter().map(|value| (value - center).abs()).fold(f64::MIN_POSITIVE, f64::max);
        let case = |row: usize| Case {
            x: (values[row] - center) / scale,
            target: if is_positive[row] { positive_target } else { negative_target },
            weight: weights[row],
        };
        let cases = Vec::from_iter((0..values.len()).map(case));

        let flat = Self::flat(&cases);
        let scaled = flat.minimize_cross_entropy(&cases);
        let slope = scaled.slope / scale;
        let intercept = scaled.intercept - slope * center;
        if slope > 0.0 && intercept.is_finite() { Self { slope, intercept } } else { flat }
    }

    /// The best sigmoid of slope 0.
    fn flat(cases: &[Case]) -> Self {
        let mean: f64 = cases.iter().map(|case| case.weight * case.target).sum();
        let mean = mean.clamp(f64::EPSILON, 1.0 - f64::EPSILON);
        Self { slope: 0.0, intercept: (mean / (1.0 - mean)).ln() }
    }

    /// Newton's method, with an exact line search wherever the full step passes the minimum.
    fn minimize_cross_entropy(mut self, cases: &[Case]) -> Self {
        for _ in 0..MAX_ITERATIONS {
            let gradient = self.gradient(cases);
            let Some(hessian) = Cholesky::new(self.hessian(cases).as_ref()) else { break };
            let mut step = gradient.map(|entry| -entry);
            hessian.solve(&mut step);
            let decrement = -dot(&gradient, &step);
            if decrement < TOLERANCE {
                break;
            }
            let moved = |length: f64| Self {
                slope: self.slope + length * step[0],
                intercept: self.intercept + length * step[1],
            };
            let derivative = |length: f64| dot(&moved(length).gradient(cases), &step);
            let at_full_step = derivative(1.0);
            self = if at_full_step > 0.0 {
                moved(find_root(derivative, (0.0, -decrement), (1.0, at_full_step)))
            } else {
                moved(1.0)
            };
        }
        self
    }

    /// In the slope, and in the intercept.
    fn gradient(&self, cases: &[Case]) -> [f64; 2] {
        let mut gradient = [0.0; 2];
        for case in cases {
            let error = case.weight * (logistic(self.log_odds(case.x)) - case.target);
            gradient[0] += error * case.x;
            gradient[1] += error;
        }
        gradient
    }

    /// Its lower triangle.
    fn hessian(&self, cases: &[Case]) -> Mat<f64> {
        let mut hessian = Mat::from_fn(2, 2, |i, j| if i == j { RIDGE } else { 0.0 });
        for case in cases {
            let p = logistic(self.log_odds(case.x));
            let curvature = case.weight * p * (1.0 - p);
            hessian[(0, 0)] += curvature * case.x * case.x;
            hessian[(1, 0)] += curvature * case.x;
            hessian[(1, 1)] += curvature;
        }
        hessian
    }
}

fn without_wild_values(values: &[f64], weights: &[f64]) -> Vec<f64> {
    let sizes = Vec::from_iter(values.iter().map(|value| value.abs()));
    let limit = FARTHEST * quantile(&sizes, Some(weights), MOST).unwrap_or(0.0).max(1.0);
    values.iter().map(|value| value.clamp(-limit, limit)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calibration::assert_close;

    #[test]
    fn two_distinct_values_get_platts_targets_exactly() {
        let sigmoid = Sigmoid::fit(&[-1.0, 2.0], &[false, true], &[3.0, 8.0]);
        let fitted = [-1.0, 2.0].map(|value| logistic(sigmoid.log_odds(value)));
        assert_close(&fitted, &[1.0 / 5.0, 9.0 / 10.0], 1e-7);
    }

    #[test]
    fn values_that_point_the_wrong_way_give_a_flat_sigmoid() {
        let sigmoid = Sigmoid::fit(&[1.0, -1.0], &[false, true], &[1.0, 1.0]);
        assert_close(&[sigmoid.slope, sigmoid.intercept], &[0.0, 0.0], 1e-15);
    }
}
