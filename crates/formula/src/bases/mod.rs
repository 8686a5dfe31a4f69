//! Bases of functions of one variable.

mod polynomials;
mod splines;

pub(crate) use polynomials::{Recurrence, orthonormal_polynomials, powers};
pub(crate) use splines::{BSplines, NaturalSplines};
use statlearn_compute::{parallel, try_huge_zeros};
use statlearn_core::Result;

/// What one function's value costs, in multiply-adds.
const VALUE_WORK: usize = 16;

/// A natural spline is made from this many more B-splines.
const SPARE_ROOM: usize = 2;

/// Calls `fill(x, row, scratch)` for each value with a row of zeros, and gives the rows one after another.
pub(crate) fn tabulate(
    x: &[f64],
    width: usize,
    fill: impl Fn(f64, &mut [f64], &mut [f64]) + Sync,
) -> Result<Vec<f64>> {
    let mut values = try_huge_zeros("a basis", x.len(), width)?;
    let block = parallel::block_length(VALUE_WORK * width).max(1) * width;
    parallel::for_each_chunk(&mut values, block, |start, rows| {
        let mut scratch = vec![0.0; width + SPARE_ROOM];
        for (row, &x) in rows.chunks_exact_mut(width).zip(&x[start / width..]) {
            fill(x, row, &mut scratch);
        }
    });
    Ok(values)
}
