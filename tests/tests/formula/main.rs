//! Formulas and pipelines on tables, against R and scikit-learn.

mod errors;
mod labs;
mod model_matrix;
mod pipelines;
mod steps;
mod tuning;

use std::path::PathBuf;

use serde_json::Value;
use statlearn::data::{Table, TableReader};
use statlearn::{OwnedFeatures, Splits};

fn reference_path(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("reference").join(name)
}

fn reference(name: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(reference_path(name)).unwrap()).unwrap()
}

fn islr(name: &str) -> Table {
    Table::read(reference_path(&format!("islr/{name}.csv"))).unwrap()
}

fn table(text: &str) -> Table {
    TableReader::new().parse(text).unwrap()
}

/// Folds that take the rows in turn.
fn folds_in_turn(table: &Table, n_folds: usize) -> Splits {
    Splits::from_folds(&Vec::from_iter((0..table.n_rows()).map(|row| row % n_folds))).unwrap()
}

/// The first rows, one after another.
fn first_rows(x: &OwnedFeatures, n_rows: usize) -> Vec<f64> {
    let x = x.to_mat().unwrap();
    x.row_iter().take(n_rows).flat_map(|row| row.iter().copied()).collect()
}
