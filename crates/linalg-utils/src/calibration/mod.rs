//! From decision values to probabilities, for the SVMs and for any other classifier.

mod coupling;
mod platt;

pub use coupling::{Pair, couple, pairs, vote};
pub use platt::{Sigmoid, logistic};

#[cfg(test)]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance;
    assert!(actual.iter().zip(expected).all(is_close), "{actual:?} is not {expected:?}");
}
