//! Components from the rows' Gram matrix W^½AAᵀW^½, for wide data.
//!
//! It has the nonzero eigenvalues λ of AᵀWA, and its eigenvector u gives the axis AᵀW^½u/√λ.

use statlearn_core::Result;
use statlearn_linalg_utils::{SymmetricEigen, Weighted};

use super::accuracy::are_accurate;
use super::basis::pad_with_null_vectors;
use crate::fast::leading::leading_eigenpairs;
use crate::keep::Keep;

/// `None` if a kept component would be inaccurate.
pub(crate) fn solve(matrix: &Weighted<'_>, keep: Keep) -> Result<Option<SymmetricEigen>> {
    let eigen = leading_eigenpairs(matrix.row_gram()?.as_ref(), keep, matrix.monitor)?;
    to_axes(matrix, eigen)
}

/// Turns eigenpairs of the rows' Gram matrix into those of AᵀWA, if they are accurate enough.
pub(crate) fn to_axes(
    matrix: &Weighted<'_>,
    mut eigen: SymmetricEigen,
) -> Result<Option<SymmetricEigen>> {
    let count = eigen.values.len();
    // Centering takes one dimension from the rows, so a last eigenvalue can be known to be 0.
    eigen.values.truncate(matrix.most_rank().max(1));
    if !are_accurate(&eigen.values) {
        return Ok(None);
    }
    let spectrum = matrix.dual_spectrum(eigen);
    let vectors = spectrum.axes(&matrix.design)?;
    pad_with_null_vectors(SymmetricEigen { values: spectrum.squares, vectors }, count).map(Some)
}
