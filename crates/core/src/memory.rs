//! Allocation that fails with an error instead of an abort.

use bytemuck::Zeroable;
use faer::Mat;

use crate::{Error, ErrorKind, Result};

fn too_large(what: &str, rows: usize, columns: usize, entry_bytes: usize) -> Error {
    let gigabytes = rows as f64 * columns as f64 * entry_bytes as f64 / 1e9;
    let message = format!(
        "{what} ({rows} × {columns}) needs {gigabytes:.1} GB, which cannot be allocated; \
         use fewer rows or columns"
    );
    Error::new(ErrorKind::TooLarge, message)
}

/// `rows × columns` zeros, or an error that states the size of `what`.
#[inline]
pub fn try_zeros<T: Zeroable>(what: &str, rows: usize, columns: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(rows.saturating_mul(columns))
        .map_err(|()| too_large(what, rows, columns, size_of::<T>()))
}

/// An empty vector with room for `length` items, or an error that states the size of `what`.
pub(crate) fn try_room<T>(what: &str, length: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(length).map_err(|_| too_large(what, length, 1, size_of::<T>()))?;
    Ok(values)
}

/// A matrix without columns but with room for them, or an error that states the size of `what`.
pub fn try_reserve_mat(what: &str, rows: usize, columns: usize) -> Result<Mat<f64>> {
    let mut matrix = Mat::zeros(rows, 0);
    matrix.try_reserve(rows, columns).map_err(|_| too_large(what, rows, columns, 8))?;
    Ok(matrix)
}

/// A matrix of zeros, or an error that states the size of `what`.
pub fn try_mat(what: &str, rows: usize, columns: usize) -> Result<Mat<f64>> {
    let mut matrix = try_reserve_mat(what, rows, columns)?;
    matrix.resize_with(rows, columns, |_, _| 0.0);
    Ok(matrix)
}
