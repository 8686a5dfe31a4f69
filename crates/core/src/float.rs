//! The two floating-point types.

use std::fmt::{Debug, Display};
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

use faer::MatRef;

use crate::Number;
use crate::precision::{Dense, OwnedValues, Values};

/// `f32` or `f64`. The trait is sealed.
pub trait Float:
    Sealed
    + Number
    + bytemuck::Pod
    + Default
    + PartialOrd
    + Debug
    + Display
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// The gap between 1 and the next number of this type.
    const EPSILON: f64;

    /// The nearest number of this type.
    fn from_f64(value: f64) -> Self;

    /// The same number as an `f64`.
    fn to_f64(self) -> f64;
}

/// Moves the precision from the type into a tag, so that no solver compiles in the user's crate.
pub trait Sealed: Sized {
    fn dense(matrix: MatRef<'_, Self>) -> Dense<'_>;
    fn from_dense(dense: Dense<'_>) -> Option<MatRef<'_, Self>>;
    fn values(values: &[Self]) -> Values<'_>;
    fn owned(values: Vec<Self>) -> OwnedValues;
}

macro_rules! float {
    ($float:ident, $tag:ident) => {
        impl Float for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const INFINITY: Self = $float::INFINITY;
            const EPSILON: f64 = $float::EPSILON as f64;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }

        impl Sealed for $float {
            #[inline]
            fn dense(matrix: MatRef<'_, Self>) -> Dense<'_> {
                Dense::$tag(matrix)
            }

            #[inline]
            fn from_dense(dense: Dense<'_>) -> Option<MatRef<'_, Self>> {
                if let Dense::$tag(matrix) = dense { Some(matrix) } else { None }
            }

            #[inline]
            fn values(values: &[Self]) -> Values<'_> {
                Values::$tag(values)
            }

            #[inline]
            fn owned(values: Vec<Self>) -> OwnedValues {
                OwnedValues::$tag(values)
            }
        }
    };
}

float!(f32, F32);
float!(f64, F64);

/// It has no early exit, so that it vectorises.
pub(crate) fn slice_is_finite<T: Float>(values: &[T]) -> bool {
    values.iter().fold(true, |all, &value| all & (value * T::ZERO == T::ZERO))
}
