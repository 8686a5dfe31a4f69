//! statlearn-evaluation, through its public API.

mod classification;
mod cluster_reports;
mod clusters;
mod interface;
mod ranking;
mod reference;
mod resampling;

use statlearn_evaluation::{ErrorKind, Result};

/// Asserts that a call failed in this way, with these words in its message.
#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
