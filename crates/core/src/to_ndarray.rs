//! Results as ndarray's arrays (feature `ndarray`).

use faer::{Mat, MatRef};
use ndarray::{Array1, Array2};

/// Copies a result into an ndarray: a matrix into an `Array2`, and a list into an `Array1`.
///
/// ```
/// use ndarray::array;
/// use statlearn_core::{OwnedFeatures, ToNdarray};
///
/// let scores = OwnedFeatures::from_rows(&[[1.0, 2.0], [3.0, 4.0]])?;
/// assert_eq!(scores.to_mat()?.to_ndarray(), array![[1.0, 2.0], [3.0, 4.0]]);
/// assert_eq!(vec!["no", "yes"].to_ndarray(), array!["no", "yes"]);
/// # Ok::<(), statlearn_core::Error>(())
/// ```
pub trait ToNdarray {
    /// The array's type.
    type Array;

    /// A copy in ndarray's standard, row-major, layout.
    fn to_ndarray(&self) -> Self::Array;
}

impl<T: Clone> ToNdarray for [T] {
    type Array = Array1<T>;

    fn to_ndarray(&self) -> Array1<T> {
        Array1::from(self.to_vec())
    }
}

impl<T: Clone> ToNdarray for MatRef<'_, T> {
    type Array = Array2<T>;

    fn to_ndarray(&self) -> Array2<T> {
        Array2::from_shape_fn(self.shape(), |at| self[at].clone())
    }
}

impl<T: Clone> ToNdarray for Mat<T> {
    type Array = Array2<T>;

    fn to_ndarray(&self) -> Array2<T> {
        self.as_ref().to_ndarray()
    }
}
