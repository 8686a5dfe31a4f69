//! Helpers for the tests that cross crates.

use rand::RngExt;
use rand_distr::StandardNormal;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::random_stream;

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

/// Asserts that each entry is within a relative `tolerance` of the expected one.
#[track_caller]
pub fn assert_relative(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len(), "the lengths differ");
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let is_close = (actual - expected).abs() <= tolerance * expected.abs();
        assert!(is_close, "entry {index} is {actual:?}, and not {expected:?}");
    }
}

/// Asserts that there is an error, whose message has all the given words.
#[track_caller]
pub fn assert_error<T>(result: statlearn_core::Result<T>, words: &[&str]) {
    let Err(error) = result else { panic!("there was no error with {words:?}") };
    assert!(words.iter().all(|words| error.to_string().contains(words)), "{error}");
}

/// The numbers in a value of a reference file, however deeply they are nested.
pub fn numbers(value: &serde_json::Value) -> Vec<f64> {
    match value.as_array() {
        Some(values) => values.iter().flat_map(numbers).collect(),
        None => vec![value.as_f64().expect("the reference should hold a number here")],
    }
}

/// What R and scikit-learn give for density clustering, k-medoids and the decompositions by parts.
pub fn shapes_and_parts() -> [serde_json::Value; 2] {
    let r = include_str!("../reference/shapes_and_parts_r.json");
    let python = include_str!("../reference/shapes_and_parts.json");
    [r, python].map(|text| serde_json::from_str(text).expect("the reference should be JSON"))
}

/// Independent standard normal values.
pub fn normal(seed: u64, length: usize) -> Vec<f64> {
    random_stream(seed, 0).sample_iter(StandardNormal).take(length).collect()
}

/// A matrix of independent standard normal values.
pub fn normal_mat(seed: u64, n_rows: usize, n_columns: usize) -> Mat<f64> {
    MatRef::from_row_major_slice(&normal(seed, n_rows * n_columns), n_rows, n_columns).to_owned()
}

/// Compiles and runs the code in the README and the guides.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident = $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*};
    }

    pages! {
        readme = "README.md",
        clustering_readme = "crates/clustering/README.md",
        data_readme = "crates/data/README.md",
        decomposition_readme = "crates/decomposition/README.md",
        evaluation_readme = "crates/evaluation/README.md",
        formula_readme = "crates/formula/README.md",
        kernels_svm_readme = "crates/kernels-svm/README.md",
        linalg_utils_readme = "crates/linalg-utils/README.md",
        linear_models_readme = "crates/linear-models/README.md",
        plot_readme = "crates/plot/README.md",
        statlearn_readme = "crates/statlearn/README.md",
        tutorial = "docs/tutorial.md",
        basics = "docs/basics.md",
        clustering = "docs/clustering.md",
        clusters_of_any_shape = "docs/clusters-of-any-shape.md",
        data = "docs/data.md",
        decomposition = "docs/decomposition.md",
        evaluation = "docs/evaluation.md",
        extending = "docs/extending.md",
        formulas = "docs/formulas.md",
        inference = "docs/inference.md",
        kernels_svm = "docs/kernels-svm.md",
        linear_models = "docs/linear-models.md",
        parts_and_maps = "docs/parts-and-maps.md",
        plot = "docs/plot.md",
        regression = "docs/regression.md",
    }
}
