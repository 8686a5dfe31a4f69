//! The weighted form of every metric, and the sums that they share.

use std::ops::Range;

use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Error, ErrorKind, Result, check};

/// The rows in one parallel task of a cheap pass.
pub(crate) const TASK_ROWS: usize = 1 << 16;

/// Sample weights, with a method for each metric. Weight 3 means three copies of the row.
///
/// It converts from a slice, and from the `Option` that
/// [`Data::sample_weights`](crate::Data::sample_weights) returns.
#[derive(Debug, Clone, Copy, Default)]
pub struct Weighted<'a>(pub(crate) Option<&'a [f64]>);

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

    /// The weighted mean of a term for each row. `fill` writes the terms of a short run of rows.
    /// Rows of weight 0 count for nothing, whatever their term.
    pub(crate) fn mean(
        self,
        n_rows: usize,
        fill: &(dyn Fn(Range<usize>, &mut [f64]) + Sync),
    ) -> f64 {
        const RUN: usize = 512;
        // Weights of any size become shares, exactly, before they multiply anything.
        let total = self.0.map_or(n_rows as f64, |weights| weights.chunks(RUN).map(sum).sum());
        let scale = reciprocal_power_of_two(total);
        let sum_block = |rows: Range<usize>| -> f64 {
            let mut buffer = [0.0; RUN];
            let sum_run = |run: Range<usize>| {
                let terms = &mut buffer[..run.len()];
                fill(run.clone(), terms);
                match self.0 {
                    Some(weights) => terms.iter_mut().zip(&weights[run]).for_each(|(term, &w)| {
                        *term = if w > 0.0 { *term * (w * scale) } else { 0.0 };
                    }),
                    None => terms.iter_mut().for_each(|term| *term *= scale),
                }
                sum(terms)
            };
            parallel::blocks(rows, RUN).map(sum_run).sum()
        };
        parallel::reduce(n_rows, TASK_ROWS, sum_block, |a, b| a + b) / (total * scale)
    }
}

pub(crate) fn sum(values: &[f64]) -> f64 {
    let (runs, rest) = values.as_chunks::<16>();
    let lanes = dispatch!(|_simd| {
        let mut lanes = [0.0; 16];
        for run in runs {
            for (lane, value) in lanes.iter_mut().zip(run) {
                *lane += value;
            }
        }
        lanes
    });
    lanes.iter().chain(rest).sum()
}

/// The power of two that brings a magnitude to between 1 and 2, or as near as a float allows.
/// Multiplying by it is exact.
pub(crate) fn reciprocal_power_of_two(magnitude: f64) -> f64 {
    let exponent = (magnitude.abs().to_bits() >> 52).clamp(1, 2045);
    f64::from_bits((2046 - exponent) << 52)
}

/// The error for a value that these data do not define.
pub(crate) fn undefined(what: &str, because: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Degenerate, format!("{what} is undefined, because {because}"))
}

/// `part / whole`, which is undefined where `whole` is 0.
pub(crate) fn ratio(what: &str, part: f64, whole: f64, because: &str) -> Result<f64> {
    if whole > 0.0 { Ok(part / whole) } else { Err(undefined(what, because)) }
}

/// Declares the plain functions that call [`Weighted`]'s methods of the same names.
macro_rules! unweighted {
    ($($(#[$doc:meta])*
       fn $name:ident[$($generics:tt)*]($($argument:ident: $type:ty),*) -> $output:ty;)+) => {$(
        $(#[$doc])*
        pub fn $name<$($generics)*>($($argument: $type),*) -> statlearn_core::Result<$output> {
            $crate::Weighted::default().$name($($argument),*)
        }
    )+};
}

pub(crate) use unweighted;

/// Merges two blocks' sums.
pub(crate) fn add_all(mut sums: Vec<f64>, others: Vec<f64>) -> Vec<f64> {
    sums.iter_mut().zip(others).for_each(|(sum, other)| *sum += other);
    sums
}
