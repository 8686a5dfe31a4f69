//! The softmax, and the multinomial loss −log p of a row's own class.

use std::ops::Range;

use statlearn_compute::simd::{Simd, Vector, lanes};
use statlearn_compute::{dispatch, parallel};

/// Replaces one vector's `part` of each class's predictors with exp(η − the largest η), and returns
/// that largest.
#[inline(always)]
fn exponentiate<S: Simd>(
    simd: S,
    eta: &mut [f64],
    length: usize,
    part: Range<usize>,
) -> Vector<S, f64> {
    let mut largest = Vector::splat(simd, f64::NEG_INFINITY);
    for class in eta.chunks_exact(length) {
        largest = largest.max(Vector::load_partial(simd, &class[part.clone()]));
    }
    for class in eta.chunks_exact_mut(length) {
        let values = &mut class[part.clone()];
        (Vector::load_partial(simd, values) - largest).exp().store_partial(values);
    }
    largest
}

/// Differentiates the multinomial loss on one vector of rows. Returns the loss, and the least
/// probability of a wrong class.
#[inline(always)]
pub(crate) fn differentiate<S: Simd>(
    simd: S,
    eta: &mut [f64],
    length: usize,
    part: Range<usize>,
    y: Vector<S, f64>,
    weight: Vector<S, f64>,
) -> (Vector<S, f64>, Vector<S, f64>) {
    let zero = y.constant(0.0);
    let one = y.constant(1.0);
    let mut own_eta = zero;
    for (code, class) in eta.chunks_exact(length).enumerate() {
        own_eta = y
            .equals(y.constant(code as f64))
            .select(Vector::load_partial(simd, &class[part.clone()]), own_eta);
    }
    let largest = exponentiate(simd, eta, length, part.clone());
    // The wrong classes are summed apart, since 1 − p would cancel where the fit is good.
    let mut own = zero;
    let mut others = zero;
    let mut least = one;
    for (code, class) in eta.chunks_exact(length).enumerate() {
        let is_own = y.equals(y.constant(code as f64));
        let value = Vector::load_partial(simd, &class[part.clone()]);
        own = is_own.select(value, own);
        others += is_own.select(zero, value);
        least = least.min(is_own.select(one, value));
    }
    let scale = weight / (own + others);
    for (code, class) in eta.chunks_exact_mut(length).enumerate() {
        let values = &mut class[part.clone()];
        let numerator =
            y.equals(y.constant(code as f64)).select(-others, Vector::load_partial(simd, values));
        (numerator * scale).store_partial(values);
    }
    ((largest - own_eta) + ((own - one) + others).ln_1p(), least)
}

/// Replaces the predictors of `length` rows, one class after another, with their probabilities.
pub(crate) fn to_probabilities(eta: &mut [f64], length: usize) {
    dispatch!(|simd| for part in parallel::blocks(0..length, lanes(simd)) {
        exponentiate(simd, eta, length, part.clone());
        let mut total = Vector::zero(simd);
        for class in eta.chunks_exact(length) {
            total += Vector::load_partial(simd, &class[part.clone()]);
        }
        for class in eta.chunks_exact_mut(length) {
            let values = &mut class[part.clone()];
            (Vector::load_partial(simd, values) / total).store_partial(values);
        }
    });
}
