//! The checks on a Gram matrix that the user computed.

use std::ops::Range;

use statlearn_compute::parallel;
use statlearn_core::faer::MatRef;
use statlearn_core::{Error, ErrorKind, Features, Float, Result, Storage, with_dense};

/// K(a, b) and K(b, a) may differ by this fraction of the largest K(x, x): the rounding of single precision.
const MAX_ASYMMETRY: f64 = 1e-5;
/// Rows are compared with columns this many at a time at least, so that both are read in runs.
const MIN_BLOCK_ROWS: usize = 64;
/// The cost of one comparison, in multiply-adds.
const COMPARISON_COST: usize = 4;

pub(crate) fn check_gram(x: Features<'_>) -> Result<()> {
    let (n_rows, n_columns) = x.shape();
    if n_rows != n_columns {
        let message =
            format!("a precomputed kernel needs a square x, but it is {n_rows} × {n_columns}");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let Storage::Dense(dense) = x.storage() else { return Ok(()) };
    with_dense!(dense, |matrix| check_symmetry(matrix))
}

fn check_symmetry<T: Float>(matrix: MatRef<'_, T>) -> Result<()> {
    let n_rows = matrix.nrows();
    let at = |row, column| matrix[(row, column)].to_f64();
    let allowed = MAX_ASYMMETRY * (0..n_rows).map(|row| at(row, row).abs()).fold(0.0, f64::max);
    let check_rows = |rows: Range<usize>| {
        for column in 0..rows.end {
            let differs = |&row: &usize| (at(row, column) - at(column, row)).abs() > allowed;
            if let Some(row) = rows.clone().find(differs) {
                let message = format!(
                    "a precomputed kernel must be symmetric, but is not at row {row}, column {column}"
                );
                return Err(Error::new(ErrorKind::InvalidData, message));
            }
        }
        Ok(())
    };
    let block = parallel::block_length(COMPARISON_COST * n_rows).max(MIN_BLOCK_ROWS);
    parallel::reduce(n_rows, block, check_rows, Result::and)
}
