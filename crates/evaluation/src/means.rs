//! Weighted means and mean squares that neither overflow nor underflow.

use std::ops::Range;

use crate::fast::blocked_mean::blocked_mean;
use crate::scaling::reciprocal_power_of_two;
use crate::weighted::Weighted;

/// A mean square in this range has lost no term that matters to underflow, and none to overflow.
const SAFE_MEAN_SQUARES: Range<f64> = 1e-200..1e300;

/// The mean square of terms that were multiplied by `scale`, to keep their squares in range.
pub(crate) struct MeanSquare {
    scaled: f64,
    scale: f64,
}

impl MeanSquare {
    pub fn value(&self) -> f64 {
        self.scaled / self.scale / self.scale
    }

    pub fn root(&self) -> f64 {
        self.scaled.sqrt() / self.scale
    }
}

impl Weighted<'_> {
    pub(crate) fn mean(self, values: &[f64]) -> f64 {
        blocked_mean(values.len(), self.0, &|rows, terms| terms.copy_from_slice(&values[rows]))
    }

    /// The mean of `term(aᵢ, bᵢ)`.
    pub(crate) fn mean_of_pairs<T: Sync>(
        self,
        a: &[T],
        b: &[T],
        term: impl Fn(&T, &T) -> f64 + Sync,
    ) -> f64 {
        blocked_mean(a.len(), self.0, &|rows, terms| {
            for ((to, a), b) in terms.iter_mut().zip(&a[rows.clone()]).zip(&b[rows]) {
                *to = term(a, b);
            }
        })
    }

    /// The mean of `term(aᵢ, bᵢ)²`.
    pub(crate) fn mean_square_of_pairs(
        self,
        a: &[f64],
        b: &[f64],
        term: impl Fn(f64, f64) -> f64 + Sync,
    ) -> MeanSquare {
        let at_scale = |scale: f64| {
            let scaled = self.mean_of_pairs(a, b, |&a, &b| (term(a, b) * scale).powi(2));
            MeanSquare { scaled, scale }
        };
        let unscaled = at_scale(1.0);
        if SAFE_MEAN_SQUARES.contains(&unscaled.scaled) {
            return unscaled;
        }
        let rows = (0..a.len()).filter(|&row| self.of(row) > 0.0);
        let largest = rows.map(|row| term(a[row], b[row]).abs()).fold(0.0, f64::max);
        at_scale(reciprocal_power_of_two(largest))
    }

    /// The mean, and the standard deviation with divisor Σw.
    pub(crate) fn mean_and_deviation(self, values: &[f64]) -> (f64, f64) {
        // Sums are taken about the first value that counts, so equal values have a deviation of exactly 0.
        let origin = values[(0..values.len()).find(|&row| self.of(row) > 0.0).unwrap_or(0)];
        let offset = self.mean_of_pairs(values, values, |value, _| value - origin);
        let variance =
            self.mean_square_of_pairs(values, values, |value, _| value - origin - offset);
        (origin + offset, variance.root())
    }
}
