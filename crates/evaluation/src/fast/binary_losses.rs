//! The log loss and the squared error of probabilities of one class, a vector at a time.

use statlearn_compute::dispatch;
use statlearn_compute::simd::{Simd, Vector};

/// A proper scoring rule.
#[derive(Clone, Copy)]
pub(crate) enum ScoringRule {
    Logarithmic,
    Quadratic,
}

/// Replaces each 0 or 1 of the truth with its loss.
pub(crate) fn binary_losses(truth: &mut [f64], probabilities: &[f64], rule: ScoringRule) {
    dispatch!(|simd| losses_in(simd, truth, probabilities, rule));
}

#[inline(always)]
fn losses_in<S: Simd>(simd: S, truth: &mut [f64], probabilities: &[f64], rule: ScoringRule) {
    let lanes = Vector::<S, f64>::LANES;
    for (terms, probabilities) in truth.chunks_mut(lanes).zip(probabilities.chunks(lanes)) {
        let y = Vector::load_partial(simd, terms);
        let p = Vector::load_partial(simd, probabilities);
        let loss = match rule {
            ScoringRule::Quadratic => (y - p) * (y - p),
            ScoringRule::Logarithmic => -log_probability(y, p),
        };
        loss.store_partial(terms);
    }
}

/// ln p where y is 1, and ln(1 − p) where it is 0.
#[inline(always)]
fn log_probability<S: Simd>(y: Vector<S, f64>, p: Vector<S, f64>) -> Vector<S, f64> {
    let zero = y.constant(0.0);
    let one = y.constant(1.0);
    let is_positive = zero.lt(y);
    let q = one - p;
    // ln(q + e) ≈ ln q + e/q puts back the e that rounding dropped from q, which matters when p is tiny.
    // Where q < ½, it is exact and e is 0.
    let dropped = is_positive.select(zero, (one - q) - p);
    is_positive.select(p, q).ln() + dropped / q.max(y.constant(0.5))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_give_the_scalar_logarithms_even_of_tiny_probabilities() {
        let probabilities = [1e-300, 1e-17, 1e-9, 0.3, 0.5, 0.7, 1.0 - 1e-12, 0.1, 0.9];
        for y in [0.0, 1.0] {
            let mut losses = [y; 9];
            binary_losses(&mut losses, &probabilities, ScoringRule::Logarithmic);
            for (loss, p) in losses.into_iter().zip(probabilities) {
                let expected = if y == 1.0 { -p.ln() } else { -(-p).ln_1p() };
                assert!((loss / expected - 1.0).abs() < 1e-14, "{y} {p}");
            }
        }
    }
}
