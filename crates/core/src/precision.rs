//! Values whose precision is a tag, and not a type parameter.

use faer::MatRef;

/// A dense matrix of either precision.
#[derive(Debug, Clone, Copy)]
pub enum Dense<'a> {
    /// Single precision.
    F32(MatRef<'a, f32>),
    /// Double precision.
    F64(MatRef<'a, f64>),
}

/// Evaluates one generic expression on the `MatRef` inside a [`Dense`]:
/// `with_dense!(dense, |matrix| matrix.nrows())`.
#[macro_export]
macro_rules! with_dense {
    ($dense:expr, |$matrix:ident| $body:expr) => {
        match $dense {
            $crate::Dense::F32($matrix) => $body,
            $crate::Dense::F64($matrix) => $body,
        }
    };
}

#[derive(Debug, Clone, Copy)]
pub enum Values<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
}

#[derive(Debug, Clone, PartialEq)]
pub enum OwnedValues {
    F32(Vec<f32>),
    F64(Vec<f64>),
}
