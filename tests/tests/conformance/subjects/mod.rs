//! Everything under test. A new estimator or metric is added here.

mod clustering;
mod decomposition;
mod evaluation;
mod linear_models;
mod steps;
mod svm;

use statlearn::faer::Mat;
use statlearn::{OwnedFeatures, Result};
use statlearn_compute::flatten;

use crate::subject::Subject;

pub fn all() -> Vec<Subject> {
    [linear_models::all, decomposition::all, clustering::all, steps::all, svm::all, evaluation::all]
        .iter()
        .flat_map(|all| all())
        .collect()
}

/// Each entry over `unit`, one row after another.
fn by_rows(x: Result<OwnedFeatures>, unit: f64) -> Result<Vec<f64>> {
    Ok(over(flatten(x?.to_mat()?.transpose()), unit))
}

fn over(values: Vec<f64>, unit: f64) -> Vec<f64> {
    values.into_iter().map(|value| value / unit).collect()
}

/// Probabilities row by row, with the classes in their order before any renaming.
fn by_class(probabilities: Result<Mat<f64>>, renamed: bool) -> Result<Vec<f64>> {
    let probabilities = probabilities?;
    Ok(flatten(
        if renamed { probabilities.as_ref().reverse_cols() } else { probabilities.as_ref() }
            .transpose(),
    ))
}
