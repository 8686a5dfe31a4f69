//! faer's decompositions, on one thread each, behind guards against their traps.

mod bisection;
mod cholesky;
mod eigen;
mod qr;
mod small;
mod svd;

pub use cholesky::Cholesky;
pub use eigen::SymmetricEigen;
pub use qr::PivotedQr;
pub use svd::Svd;

use faer::{Mat, MatRef};
use statlearn_core::{Error, ErrorKind, Result};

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
