//! What the unit tests share.

use rand::RngExt;
use statlearn_core::faer::Mat;
use statlearn_core::random_stream;

/// Independent values from 0 to 1.
pub(crate) fn uniform(seed: u64, n_rows: usize, n_columns: usize) -> Mat<f64> {
    let mut random = random_stream(seed, 0);
    Mat::from_fn(n_rows, n_columns, |_, _| random.random())
}

/// The `tolerance` is relative for values above 1, and absolute below.
#[track_caller]
pub(crate) fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_close = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(is_close, "value {index} is {found}, not {expected}");
    }
}
