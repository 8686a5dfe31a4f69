//! The product of a sparse matrix with a few vectors.

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};
use statlearn_core::{Axis, Sparse};

use super::thin::{column, column_mut};
use crate::simd::Aligned;
use crate::{dispatch, parallel, slices};

/// Vectors are interleaved eight at a time, so that each entry touches one cache line.
const GROUP: usize = 8;

/// `output += X·input` if the output runs along the rows, and `Xᵀ·input` if along the columns.
pub(super) fn add_product(
    mut output: MatMut<'_, f64>,
    x: Sparse<'_>,
    along: Axis,
    input: MatRef<'_, f64>,
) {
    let gathers = x.axis() == along;
    for vectors in parallel::blocks(0..input.ncols(), GROUP) {
        let (first, count) = (vectors.start, vectors.len());
        let mut output = output.rb_mut().subcols_mut(first, count);
        if count == 1 {
            add_interleaved::<1>(column_mut(output, 0), x, gathers, column(input, first));
            continue;
        }
        let mut from = Aligned::zeros(GROUP * input.nrows());
        let mut to = Aligned::zeros(GROUP * output.nrows());
        let interleaved = MatMut::from_row_major_slice_mut(&mut from, input.nrows(), GROUP);
        interleaved.subcols_mut(0, count).copy_from(input.subcols(first, count));
        add_interleaved::<GROUP>(&mut to, x, gathers, &from);
        for c in 0..count {
            let target = column_mut(output.rb_mut(), c);
            target.iter_mut().zip(to.chunks_exact(GROUP)).for_each(|(sum, group)| *sum += group[c]);
        }
    }
}

fn add_interleaved<const N: usize>(
    output: &mut [f64],
    x: Sparse<'_>,
    gathers: bool,
    input: &[f64],
) {
    let (input, n_stored) = (input.as_chunks::<N>().0, x.n_stored());
    if gathers {
        let lines = parallel::block_length(8 * n_stored.div_ceil(x.n_lines().max(1)));
        return parallel::for_each_chunk(output.as_chunks_mut::<N>().0, lines, |first, sums| {
            dispatch!(|_simd| gather(sums, x, first, input));
        });
    }
    // Each task scatters into an output of its own, which must not outweigh its entries.
    let n_tasks = (n_stored / (2 * output.len()).max(1 << 16)).clamp(1, 4);
    if n_tasks == 1 {
        return dispatch!(|_simd| scatter(output.as_chunks_mut().0, x, 0..x.n_lines(), input));
    }
    let tasks = parallel::blocks(0..x.n_lines(), x.n_lines().div_ceil(n_tasks));
    let parts = parallel::map(tasks, |lines| {
        let mut sums = Aligned::zeros(output.len());
        dispatch!(|_simd| scatter(sums.as_chunks_mut().0, x, lines, input));
        sums
    });
    parts.iter().for_each(|part| slices::add_scaled(output, 1.0, part));
}

#[inline(always)]
fn add_multiple<const N: usize>(sums: &mut [f64; N], factor: f64, values: [f64; N]) {
    let mut updated = *sums;
    for c in 0..N {
        updated[c] += factor * values[c];
    }
    *sums = updated;
}

#[inline(always)]
fn gather<const N: usize>(
    output: &mut [[f64; N]],
    x: Sparse<'_>,
    first: usize,
    input: &[[f64; N]],
) {
    for (offset, target) in output.iter_mut().enumerate() {
        let mut sums = *target;
        x.for_each_in(
            first + offset,
            #[inline(always)]
            |at, value| add_multiple(&mut sums, value, input[at]),
        );
        *target = sums;
    }
}

#[inline(always)]
fn scatter<const N: usize>(
    output: &mut [[f64; N]],
    x: Sparse<'_>,
    lines: Range<usize>,
    input: &[[f64; N]],
) {
    for line in lines {
        let values = input[line];
        x.for_each_in(
            line,
            #[inline(always)]
            |at, value| add_multiple(&mut output[at], value, values),
        );
    }
}
