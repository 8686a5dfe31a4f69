//! The weighted form of every metric.

use std::fmt;

use statlearn_core::{Brief, Error, ErrorKind, Result, check};

/// Sample weights, with a method for each metric. Weight 3 means three copies of the row.
///
/// It converts from a slice, and from the `Option` that
/// [`Data::sample_weights`](crate::Data::sample_weights) returns.
#[derive(Clone, Copy, Default)]
pub struct Weighted<'a>(pub(crate) Option<&'a [f64]>);

impl fmt::Debug for Weighted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Weighted").field(&Brief(&self.0)).finish()
    }
}

/// The weighted form of any metric.
///
/// ```
/// use statlearn_evaluation::weighted;
///
/// assert_eq!(weighted(&[3.0, 1.0]).accuracy(&["a", "b"], &["a", "a"])?, 0.75);
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
pub fn weighted<'a>(weights: impl Into<Weighted<'a>>) -> Weighted<'a> {
    weights.into()
}

impl<'a> From<Option<&'a [f64]>> for Weighted<'a> {
    fn from(weights: Option<&'a [f64]>) -> Self {
        Self(weights)
    }
}

impl<'a, W: AsRef<[f64]> + ?Sized> From<&'a W> for Weighted<'a> {
    fn from(weights: &'a W) -> Self {
        Self(Some(weights.as_ref()))
    }
}

impl Weighted<'_> {
    /// The weight of a row.
    #[inline(always)]
    pub(crate) fn of(self, row: usize) -> f64 {
        self.0.map_or(1.0, |weights| weights[row])
    }

    /// Requires some rows, and as many entries in the slice called `name` and in the weights.
    pub(crate) fn check(self, n_rows: usize, name: &str, length: usize) -> Result<()> {
        if n_rows == 0 {
            return Err(Error::new(ErrorKind::Shape, "there are no rows to score"));
        }
        check::length(name, length, n_rows)?;
        self.0.map_or(Ok(()), |weights| check::weights(weights, n_rows))
    }
}

/// Declares the plain functions that call [`Weighted`]'s methods of the same names.
macro_rules! unweighted {
    ($($(#[$doc:meta])*
       fn $name:ident[$($generics:tt)*]($($argument:ident: $type:ty),*) -> $output:ty;)+) => {$(
        $(#[$doc])*
        pub fn $name<$($generics)*>($($argument: $type),*) -> statlearn_core::Result<$output> {
            $crate::weighted::Weighted::default().$name($($argument),*)
        }
    )+};
}

pub(crate) use unweighted;
