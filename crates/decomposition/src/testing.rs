//! What the unit tests share.

use statlearn_compute::slices::dot;
use statlearn_linalg_utils::SymmetricEigen;

/// The vectors may differ in sign.
pub(crate) fn assert_same_eigenpairs(found: &SymmetricEigen, expected: &SymmetricEigen) {
    assert_eq!(found.values.len(), expected.values.len());
    for k in 0..expected.values.len() {
        assert!((found.values[k] / expected.values[k] - 1.0).abs() < 1e-10, "value {k}");
        let cosine = dot(found.vectors.col_as_slice(k), expected.vectors.col_as_slice(k));
        assert!((cosine.abs() - 1.0).abs() < 1e-10, "vector {k}");
    }
}
