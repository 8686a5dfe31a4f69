//! Brings a matrix near 1 in size, exactly, since faer's iterations lose accuracy far from there.

use faer::{Mat, MatRef};
use statlearn_core::{Error, ErrorKind, Result};

/// The power of two nearest below the largest entry.
pub(super) fn unit_of(matrix: MatRef<'_, f64>) -> Result<f64> {
    if !matrix.is_all_finite() {
        let message = "a matrix to be decomposed overflowed; rescale the data";
        return Err(Error::new(ErrorKind::Numerical, message));
    }
    Ok(libm::scalbn(1.0, libm::ilogb(matrix.norm_max().max(f64::MIN_POSITIVE))))
}

pub(super) fn divided(matrix: MatRef<'_, f64>, unit: f64) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)] / unit)
}
