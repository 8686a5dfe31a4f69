//! Everything that converts into [`Features`] without a copy.

use faer::sparse::{SparseColMat, SparseColMatRef, SparseRowMat, SparseRowMatRef};
use faer::{Index, Mat, MatRef};

use super::{Compressed, Features, OwnedFeatures, Sparse, Storage};
use crate::Float;

impl<'a, T: Float> From<MatRef<'a, T>> for Features<'a> {
    #[inline]
    fn from(matrix: MatRef<'a, T>) -> Self {
        Self::bare(Storage::Dense(T::dense(matrix)))
    }
}

impl<'a> From<Sparse<'a>> for Features<'a> {
    fn from(sparse: Sparse<'a>) -> Self {
        Self::bare(Storage::Sparse(sparse))
    }
}

impl<'a, T: Float, const N: usize> From<&'a [[T; N]]> for Features<'a> {
    fn from(rows: &'a [[T; N]]) -> Self {
        MatRef::from_row_major_slice(rows.as_flattened(), rows.len(), N).into()
    }
}

/// Each line converts a source by way of another that already converts.
macro_rules! convert_through {
    ($([$($generics:tt)*] $source:ty => |$value:ident| $via:expr;)+) => {$(
        impl<'a, $($generics)*> From<$source> for Features<'a> {
            #[inline]
            fn from($value: $source) -> Self {
                Features::from($via)
            }
        }
    )+};
}

convert_through! {
    [] &Features<'a> => |features| *features;
    [] &'a OwnedFeatures => |owned| owned.view();
    [] &'a Compressed => |compressed| compressed.view();
    [T: Float] &'a Mat<T> => |matrix| matrix.as_ref();
    [T: Float] &MatRef<'a, T> => |matrix| *matrix;
    [T: Float, const N: usize] &'a Vec<[T; N]> => |rows| rows.as_slice();
    [T: Float, const N: usize, const M: usize] &'a [[T; N]; M] => |rows| rows.as_slice();
    [I: Index, T: Float] SparseColMatRef<'a, I, T> => |matrix| Sparse::from_faer(matrix);
    [I: Index, T: Float] SparseRowMatRef<'a, I, T> => |matrix| Sparse::from_faer(matrix.transpose()).transpose();
    [I: Index, T: Float] &'a SparseColMat<I, T> => |matrix| matrix.as_ref();
    [I: Index, T: Float] &'a SparseRowMat<I, T> => |matrix| matrix.as_ref();
}

#[cfg(feature = "ndarray")]
mod arrays {
    use faer_ext::IntoFaer;
    use ndarray::{ArrayBase, ArrayView2, Data, Ix2};

    use super::{Features, Float};

    convert_through! {
        [T: Float] ArrayView2<'a, T> => |view| view.into_faer();
        [T: Float, S: Data<Elem = T>] &'a ArrayBase<S, Ix2> => |array| array.view();
    }
}
