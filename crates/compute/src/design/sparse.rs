//! The product of a sparse matrix with a few vectors.

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};
use statlearn_core::{Axis, Sparse};

use super::{PassSums, Visitor, add_pairs};
use crate::simd::{Aligned, padded};
use crate::{Frame, column, column_mut, dispatch, parallel, slices};

/// The values in a cache line.
pub(super) const LINE: usize = 8;

/// Dense vectors, interleaved so that a sparse entry meets them all in adjacent cache lines.
#[derive(Debug, Clone)]
pub struct Interleaved {
    pub(super) values: Aligned<f64>,
    stride: usize,
}

impl Interleaved {
    /// Copies the columns of `vectors`.
    pub fn new(vectors: MatRef<'_, f64>) -> Self {
        let frame = Frame::identity(vectors.ncols());
        let stride = padded::<f64>(vectors.ncols());
        let mut values = Aligned::zeros(vectors.nrows() * stride);
        let chunk = stride * parallel::block_length(8 * stride);
        parallel::for_each_chunk(&mut values, chunk, |start, lines| {
            let rows = start / stride..(start + lines.len()) / stride;
            frame.pack_rows(vectors.into(), rows, lines, stride);
        });
        Self { values, stride }
    }

    /// The number of vectors, rounded up to whole cache lines.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Sets each [`stride`](Self::stride) of `products` to those of a line of `x`, from `first` on.
    pub fn multiply(&self, x: Sparse<'_>, first: usize, products: &mut [f64]) {
        let stride = self.stride;
        let lines = first..first + products.len() / stride.max(1);
        if lines.is_empty() {
            return;
        }
        for start in (0..stride).step_by(4 * LINE) {
            let output = &mut products[start..];
            let lines = lines.clone();
            let input = self.values.get(start..).unwrap_or_default();
            dispatch!(|_simd| match (stride - start) / LINE {
                1 => gather::<LINE>(output, x, lines, input, stride),
                2 => gather::<{ 2 * LINE }>(output, x, lines, input, stride),
                3 => gather::<{ 3 * LINE }>(output, x, lines, input, stride),
                _ => gather::<{ 4 * LINE }>(output, x, lines, input, stride),
            });
        }
    }
}

/// `output += X·input` if the output runs along the rows, and `Xᵀ·input` if along the columns.
pub(super) fn add_product(
    mut output: MatMut<'_, f64>,
    x: Sparse<'_>,
    along: Axis,
    input: MatRef<'_, f64>,
) {
    // A few entries, such as those of one new row, do not pay for interleaving.
    let group = if x.n_stored() < input.nrows() { 1 } else { 3 * LINE };
    for vectors in parallel::blocks(0..input.ncols(), group) {
        let output = output.rb_mut().subcols_mut(vectors.start, vectors.len());
        let input = input.subcols(vectors.start, vectors.len());
        if vectors.len() == 1 {
            add_interleaved::<1>(output, x, along, column(input, 0));
            continue;
        }
        let input = Interleaved::new(input).values;
        match vectors.len().div_ceil(LINE) {
            1 => add_interleaved::<LINE>(output, x, along, &input),
            2 => add_interleaved::<{ 2 * LINE }>(output, x, along, &input),
            _ => add_interleaved::<{ 3 * LINE }>(output, x, along, &input),
        }
    }
}

fn add_interleaved<const N: usize>(
    output: MatMut<'_, f64>,
    x: Sparse<'_>,
    along: Axis,
    input: &[f64],
) {
    let n_stored = x.n_stored();
    if x.axis() == along {
        let task =
            parallel::block_length(8 * N.div_ceil(LINE) * n_stored.div_ceil(x.n_lines().max(1)));
        return for_each_band(output, 0, task, &|lines, band| {
            let mut sums = Aligned::zeros(N * lines.len());
            dispatch!(|_simd| gather::<N>(&mut sums, x, lines, input, N));
            add_apart::<N>(band, &sums);
        });
    }
    let length = N * output.nrows();
    let scatter_lines = |lines: Range<usize>| {
        let mut sums = Aligned::zeros(length);
        let input = &input.as_chunks().0[lines.clone()];
        dispatch!(|_simd| scatter::<N>(sums.as_chunks_mut().0, x, lines, input));
        sums
    };
    let parts = parallel::map(balanced_lines(x, n_scattering_tasks(x, length, N)), scatter_lines);
    let task = parallel::block_length(8 * N * parts.len());
    for_each_band(output, 0, task, &|rows, mut band| {
        for sums in &parts {
            add_apart::<N>(band.rb_mut(), &sums[N * rows.start..N * rows.end]);
        }
    });
}

/// XᵀR, where `visit` makes R from X·b − `shift`. The rows of X are read from memory once.
pub(super) fn pass(x: Sparse<'_>, b: &[f64], shift: f64, visit: Visitor<'_>) -> PassSums {
    /// The entries of a band of rows, which stay in the second-level cache between its two products.
    const BAND_ENTRIES: usize = 1 << 11;
    let height = (BAND_ENTRIES * x.n_lines()).div_ceil(x.n_stored().max(1)).min(BAND_ENTRIES);
    let height = height.next_multiple_of(LINE).max(LINE);
    let sum_rows = |rows: Range<usize>| {
        let mut sums = PassSums::zeros(b.len(), 1);
        let mut band = vec![0.0; height];
        for rows in parallel::blocks(rows, height) {
            let band = &mut band[..rows.len()];
            dispatch!(|_simd| gather::<1>(band, x, rows.clone(), b, 1));
            band.iter_mut().for_each(|value| *value -= shift);
            sums.values = add_pairs(sums.values, visit(rows.clone(), band));
            sums.totals[0] += slices::sum(band);
            let product = sums.product.col_as_slice_mut(0).as_chunks_mut().0;
            dispatch!(|_simd| scatter::<1>(product, x, rows, band.as_chunks().0));
        }
        sums
    };
    let parts = parallel::map(balanced_lines(x, n_scattering_tasks(x, b.len(), 1)), sum_rows);
    parts.into_iter().reduce(PassSums::merged).expect("there is a task")
}

type VisitBand<'a> = &'a (dyn Fn(Range<usize>, MatMut<'_, f64>) + Sync);

/// Visits bands of up to `height` rows, which are numbered from `first`.
pub(super) fn for_each_band(
    matrix: MatMut<'_, f64>,
    first: usize,
    height: usize,
    visit: VisitBand<'_>,
) {
    let length = matrix.nrows();
    if length <= height {
        return visit(first..first + length, matrix);
    }
    let (top, bottom) = matrix.split_at_row_mut(length / 2);
    parallel::join(
        || for_each_band(top, first, height, visit),
        || for_each_band(bottom, first + length / 2, height, visit),
    );
}

/// Adds interleaved sums to the output's columns.
pub(super) fn add_apart<const N: usize>(mut output: MatMut<'_, f64>, sums: &[f64]) {
    /// The rows whose sums stay in the first-level cache.
    const BAND: usize = 128;
    for rows in parallel::blocks(0..output.nrows(), BAND) {
        let groups = sums[N * rows.start..N * rows.end].as_chunks::<N>().0;
        for c in 0..output.ncols().min(N) {
            let target = &mut column_mut(output.rb_mut(), c)[rows.clone()];
            target.iter_mut().zip(groups).for_each(|(sum, group)| *sum += group[c]);
        }
    }
}

/// So many runs of lines with about equal numbers of entries. In text, a few columns hold most.
pub(crate) fn balanced_lines(x: Sparse<'_>, count: usize) -> Vec<Range<usize>> {
    let share = x.n_stored().div_ceil(count);
    let mut runs = Vec::new();
    let mut end = 0;
    for _ in 1..count {
        let start = end;
        let mut entries = 0;
        while entries < share && end < x.n_lines() {
            entries += x.n_stored_in(end);
            end += 1;
        }
        runs.push(start..end);
    }
    runs.push(end..x.n_lines());
    runs
}

/// The number of tasks that each scatter into `length` sums of their own, which must not outweigh their
/// entries' `width` products each.
fn n_scattering_tasks(x: Sparse<'_>, length: usize, width: usize) -> usize {
    const FEWEST_ENTRIES: usize = 1 << 16;
    const MOST_TASKS: usize = 4;
    let n_tasks = x.n_stored() / (2 * length / width.div_ceil(LINE)).max(FEWEST_ENTRIES);
    1 << n_tasks.clamp(1, MOST_TASKS).ilog2()
}

/// The lines in a task that scatters into `length` sums of its own, which must not outweigh its entries.
pub fn scattering_task(x: Sparse<'_>, length: usize) -> usize {
    x.n_lines().div_ceil(n_scattering_tasks(x, length, 1))
}

#[inline(always)]
fn add_multiple<const N: usize>(sums: &mut [f64; N], factor: f64, values: &[f64]) {
    let mut updated = *sums;
    let values = &values[..N];
    for c in 0..N {
        updated[c] += factor * values[c];
    }
    *sums = updated;
}

/// Sets the first `N` of each `stride` outputs to a line's products with those of the inputs.
#[inline(always)]
fn gather<const N: usize>(
    output: &mut [f64],
    x: Sparse<'_>,
    lines: Range<usize>,
    input: &[f64],
    stride: usize,
) {
    for (line, target) in lines.zip(output.chunks_mut(stride)) {
        if N == 1 {
            // Four sums take turns, so that no addition waits for the last.
            let mut sums = [0.0; 4];
            x.for_each_in(
                line,
                #[inline(always)]
                |at, value| {
                    sums = [sums[1], sums[2], sums[3], sums[0] + value * input[at * stride]]
                },
            );
            target[0] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
            continue;
        }
        let mut sums = [0.0; N];
        x.for_each_in(
            line,
            #[inline(always)]
            |at, value| add_multiple(&mut sums, value, &input[at * stride..]),
        );
        target[..N].copy_from_slice(&sums);
    }
}

/// Adds each line's entries, times that line's `input`, to the output.
#[inline(always)]
fn scatter<const N: usize>(
    output: &mut [[f64; N]],
    x: Sparse<'_>,
    lines: Range<usize>,
    input: &[[f64; N]],
) {
    for (line, &values) in lines.zip(input) {
        x.for_each_in(
            line,
            #[inline(always)]
            |at, value| add_multiple(&mut output[at], value, &values),
        );
    }
}
