//! Anything that holds one value for each row.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

/// Targets or weights: a slice, an array, a `Vec`, a pointer to one of those or, with the feature
/// `ndarray`, an `Array1` or a view.
pub trait Series {
    /// The type of each value.
    type Item;

    /// The values, if they lie side by side in order.
    fn contiguous(&self) -> Option<&[Self::Item]>;

    /// Calls `read` on the values, which are copied if they do not lie side by side.
    fn with_slice<R>(&self, read: impl FnOnce(&[Self::Item]) -> R) -> R;
}

impl<T> Series for [T] {
    type Item = T;

    fn contiguous(&self) -> Option<&[T]> {
        Some(self)
    }

    fn with_slice<R>(&self, read: impl FnOnce(&[T]) -> R) -> R {
        read(self)
    }
}

/// Each line makes a type a series by way of the one that it holds.
macro_rules! series_through {
    ($([$($generics:tt)*] $outer:ty => $inner:ty;)+) => {$(
        impl<$($generics)*> Series for $outer {
            type Item = <$inner as Series>::Item;

            fn contiguous(&self) -> Option<&[Self::Item]> {
                <$inner as Series>::contiguous(self)
            }

            fn with_slice<R>(&self, read: impl FnOnce(&[Self::Item]) -> R) -> R {
                <$inner as Series>::with_slice(self, read)
            }
        }
    )+};
}

series_through! {
    [T, const N: usize] [T; N] => [T];
    [T] Vec<T> => [T];
    [S: Series + ?Sized] &S => S;
    [S: Series + ?Sized] &mut S => S;
    [S: Series + ?Sized] Box<S> => S;
    [S: Series + ?Sized] Rc<S> => S;
    [S: Series + ?Sized] Arc<S> => S;
    [S: Series + ToOwned + ?Sized] Cow<'_, S> => S;
}

#[cfg(feature = "ndarray")]
mod arrays {
    use ndarray::{ArrayBase, ArrayRef1, Data, Ix1};

    use super::Series;

    impl<T: Clone> Series for ArrayRef1<T> {
        type Item = T;

        fn contiguous(&self) -> Option<&[T]> {
            self.as_slice()
        }

        fn with_slice<R>(&self, read: impl FnOnce(&[T]) -> R) -> R {
            match self.as_slice() {
                Some(values) => read(values),
                None => read(&self.to_vec()),
            }
        }
    }

    series_through! {
        [T: Clone, S: Data<Elem = T>] ArrayBase<S, Ix1, T> => ArrayRef1<T>;
    }
}
