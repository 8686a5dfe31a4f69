//! Components from QR and an SVD, which never square the data.

use statlearn_core::Result;
use statlearn_linalg_utils::{SymmetricEigen, Weighted};

use crate::keep::Keep;

pub(crate) fn solve(matrix: &Weighted<'_>, keep: Keep) -> Result<SymmetricEigen> {
    let spectrum = matrix.exact_spectrum()?;
    let vectors = spectrum.axes(&matrix.design)?;
    Ok(keep.truncate(SymmetricEigen { values: spectrum.squares, vectors }))
}
