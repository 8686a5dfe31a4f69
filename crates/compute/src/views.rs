//! Slices as matrices, and matrices as slices.

use faer::{Mat, MatMut, MatRef};
use statlearn_core::Result;

/// A vector as a matrix of one column.
pub fn as_column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

/// The same, for writing.
pub fn as_column_mut(values: &mut [f64]) -> MatMut<'_, f64> {
    let length = values.len();
    MatMut::from_column_major_slice_mut(values, length, 1)
}

/// The entries of a matrix, one column after another.
pub fn flatten(matrix: MatRef<'_, f64>) -> Vec<f64> {
    let mut values = Vec::with_capacity(matrix.nrows() * matrix.ncols());
    matrix.col_iter().for_each(|column| values.extend(column.iter()));
    values
}

/// The matrix whose columns, one after another, are `values`. It is an error if their number is
/// wrong, so this can rebuild a matrix from a saved file.
pub fn unflatten(name: &str, values: &[f64], n_rows: usize, n_columns: usize) -> Result<Mat<f64>> {
    statlearn_core::check::length(name, values.len(), n_rows.saturating_mul(n_columns))?;
    statlearn_core::check::finite(name, values)?;
    Ok(MatRef::from_column_major_slice(values, n_rows, n_columns).to_owned())
}

/// Column `j` of a matrix whose columns are contiguous.
#[inline(always)]
pub fn column(matrix: MatRef<'_, f64>, j: usize) -> &[f64] {
    matrix.col(j).try_as_col_major().expect("columns are contiguous").as_slice()
}

/// The same, for writing.
#[inline(always)]
pub fn column_mut(matrix: MatMut<'_, f64>, j: usize) -> &mut [f64] {
    matrix.col_mut(j).try_as_col_major_mut().expect("columns are contiguous").as_slice_mut()
}
