//! faer's products and decompositions, on one thread each, behind guards against their traps.

mod bisection;
mod cholesky;
mod eigen;
mod product;
mod qr;
mod small;
mod substitution;
mod svd;

pub use cholesky::Cholesky;
pub use eigen::SymmetricEigen;
pub use product::{add_product, product, set_product};
pub use qr::PivotedQr;
pub use substitution::{substitute_backward, substitute_forward};
pub use svd::Svd;

use faer::{Mat, MatMut, MatRef};
use statlearn_core::{Error, ErrorKind, Result};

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

/// The power of two nearest below the largest entry. faer's iterations lose accuracy far from 1.
fn unit_of(matrix: MatRef<'_, f64>) -> Result<f64> {
    if !matrix.is_all_finite() {
        let message = "a matrix to be decomposed overflowed; rescale the data";
        return Err(Error::new(ErrorKind::Numerical, message));
    }
    Ok(libm::scalbn(1.0, libm::ilogb(matrix.norm_max().max(f64::MIN_POSITIVE))))
}

fn divided(matrix: MatRef<'_, f64>, unit: f64) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)] / unit)
}
