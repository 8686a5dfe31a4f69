//! Allocation that fails with an error instead of an abort.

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
pub fn try_zeros<T: bytemuck::Zeroable>(what: &str, rows: usize, columns: usize) -> Result<Vec<T>> {
    rows.checked_mul(columns)
        .and_then(|length| bytemuck::try_zeroed_vec(length).ok())
        .ok_or_else(|| too_large(what, rows, columns, size_of::<T>()))
}

/// A matrix of zeros, or an error that states the size of `what`.
pub fn try_mat(what: &str, rows: usize, columns: usize) -> Result<Mat<f64>> {
    let mut matrix = Mat::new();
    matrix.try_reserve(rows, columns).map_err(|_| too_large(what, rows, columns, 8))?;
    matrix.resize_with(rows, columns, |_, _| 0.0);
    Ok(matrix)
}
