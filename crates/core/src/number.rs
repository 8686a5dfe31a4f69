//! The types that a regression's targets may have.

use std::borrow::Cow;

/// A float or an integer, such as a count. Solvers see it as the nearest `f64`.
///
/// ```
/// use statlearn_core::Number;
///
/// assert_eq!(*u32::widen(&[3, 0]), [3.0, 0.0]);
/// ```
pub trait Number: Copy + Send + Sync {
    /// The same numbers as `f64`, borrowed where they already are.
    fn widen(values: &[Self]) -> Cow<'_, [f64]>;
}

impl Number for f64 {
    fn widen(values: &[f64]) -> Cow<'_, [f64]> {
        Cow::Borrowed(values)
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            fn widen(values: &[Self]) -> Cow<'_, [f64]> {
                values.iter().map(|&value| value as f64).collect()
            }
        }
    )*};
}

numbers!(f32, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
