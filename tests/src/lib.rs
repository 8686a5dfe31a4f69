//! Helpers for the tests that cross crates.

/// Asserts that `actual` is within `tolerance` of `expected`, relatively where that is above 1.
#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    let allowed = tolerance * expected.abs().max(1.0);
    assert!((actual - expected).abs() <= allowed, "{actual:?} is not {expected:?} ± {allowed:e}");
}

/// [`assert_close`] for each pair of entries.
#[track_caller]
pub fn assert_all_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len(), "the lengths differ");
    for (&actual, &expected) in actual.iter().zip(expected) {
        assert_close(actual, expected, tolerance);
    }
}
