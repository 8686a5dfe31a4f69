//! statlearn-kernels-svm, through its public API.

mod examples;
mod interface;
mod kernels;
mod nystrom;
mod optimality;
mod reference;
mod unscaled;

use statlearn_kernels_svm::faer::Mat;
use statlearn_kernels_svm::{ErrorKind, Result};

#[track_caller]
fn only_column(values: Mat<f64>) -> Vec<f64> {
    assert_eq!(values.ncols(), 1);
    values.col_as_slice(0).to_vec()
}

/// Asserts that a call failed in this way, with these words in its message.
#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
