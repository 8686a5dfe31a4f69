//! The product of a large dense matrix with a cache line's worth of vectors, which are interleaved.
//!
//! Each entry of the matrix is then read once and in order, and meets all the vectors in registers.

use std::ops::Range;

use faer::{MatMut, MatRef};

use super::sparse::{Interleaved, LINE, add_apart, for_each_band};
use super::{PassSums, Visitor, add_pairs};
use crate::simd::{Aligned, Simd, Vector};
use crate::{column, dispatch, parallel, slices};

/// With two registers for each, this many lines and their operands fill AVX2's sixteen.
const LINES: usize = 6;
/// The interleaved vectors of this many positions stay in the second-level cache.
const RUN: usize = 2048;
/// A task's sums, or its reading of the vectors, cost little beside this many lines.
const FEWEST_TASK_LINES: usize = 32 * LINES;

/// `output += linesᵀ·input`, where the columns of `lines` are contiguous.
pub(super) fn add_gathered(
    output: MatMut<'_, f64>,
    lines: MatRef<'_, f64>,
    input: MatRef<'_, f64>,
) {
    let input = Interleaved::new(input);
    let task = parallel::block_length(lines.nrows() * LINE).max(FEWEST_TASK_LINES);
    for_each_band(output, 0, task, &|own, band| {
        let mut sums = Aligned::zeros(own.len().next_multiple_of(LINES) * LINE);
        gather_lines(&mut sums, lines.get(.., own), &input.values);
        add_apart::<LINE>(band, &sums);
    });
}

/// `output += lines·input`, likewise.
pub(super) fn add_scattered(
    output: MatMut<'_, f64>,
    lines: MatRef<'_, f64>,
    input: MatRef<'_, f64>,
) {
    let input = Interleaved::new(input);
    for_each_band(output, 0, RUN, &|run, band| {
        let sum_lines = |own: Range<usize>| {
            let mut sums = Aligned::zeros(run.len() * LINE);
            scatter_lines(
                &mut sums,
                lines.get(run.clone(), own.clone()),
                &input.values[own.start * LINE..],
            );
            sums
        };
        let sums =
            parallel::reduce(lines.ncols(), task_lines(lines), sum_lines, |mut left, right| {
                slices::add_scaled(&mut left, 1.0, &right);
                left
            });
        add_apart::<LINE>(band, &sums);
    });
}

/// XᵀR, where the `lines` are the rows of X, and `visit` makes R from X·b − `shifts`. They are read
/// from memory once.
pub(super) fn pass(
    lines: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
    shifts: &[f64],
    visit: Visitor<'_>,
) -> PassSums {
    /// The entries of a band of rows, which stay in the second-level cache between its two products.
    const BAND_ENTRIES: usize = 1 << 14;
    let (p, m) = b.shape();
    let b = Interleaved::new(b);
    let height = BAND_ENTRIES.div_ceil(p).next_multiple_of(LINES);
    let sum_rows = |rows: Range<usize>| {
        let mut sums = PassSums::zeros(p, m);
        let mut product = Aligned::zeros(p * LINE);
        let mut by_rows = Aligned::zeros(height * LINE);
        let mut by_columns = Vec::with_capacity(height * m);
        for rows in parallel::blocks(rows, height) {
            let band = lines.get(.., rows.clone());
            by_rows.fill(0.0);
            gather_lines(&mut by_rows, band, &b.values);
            by_columns.clear();
            for (c, shift) in shifts.iter().enumerate() {
                by_columns.extend((0..rows.len()).map(|row| by_rows[row * LINE + c] - shift));
            }
            sums.values = add_pairs(sums.values, visit(rows.clone(), &mut by_columns));
            for (c, values) in by_columns.chunks(rows.len()).enumerate() {
                sums.totals[c] += values.iter().sum::<f64>();
                values.iter().enumerate().for_each(|(row, &value)| by_rows[row * LINE + c] = value);
            }
            scatter_lines(&mut product, band, &by_rows);
        }
        add_apart::<LINE>(sums.product.as_mut(), &product);
        sums
    };
    parallel::reduce(lines.ncols(), task_lines(lines), sum_rows, PassSums::merged)
}

/// The lines of a task that scatters into sums of its own.
fn task_lines(lines: MatRef<'_, f64>) -> usize {
    const MOST_TASKS: usize = 16;
    lines.ncols().div_ceil(MOST_TASKS).max(FEWEST_TASK_LINES).next_multiple_of(LINES)
}

/// Adds each line's products with the inputs to its sums, of which there are a multiple of [`LINES`].
fn gather_lines(sums: &mut [f64], lines: MatRef<'_, f64>, input: &[f64]) {
    let groups = sums.as_chunks_mut::<LINE>().0.as_chunks_mut::<LINES>().0;
    dispatch!(|simd| for run in parallel::blocks(0..lines.nrows(), RUN) {
        let input = &input.as_chunks().0[run.clone()];
        for (first, sums) in (0..lines.ncols()).step_by(LINES).zip(&mut *groups) {
            gather(simd, sums, take(lines, first, run.clone()), input);
        }
    });
}

/// Adds each line, times its inputs, to the sums.
fn scatter_lines(sums: &mut [f64], lines: MatRef<'_, f64>, input: &[f64]) {
    dispatch!(|simd| for group in parallel::blocks(0..lines.ncols(), LINES) {
        let mut factors = [[0.0; LINE]; LINES];
        factors[..group.len()].copy_from_slice(&input.as_chunks().0[group.clone()]);
        scatter(simd, sums.as_chunks_mut().0, take(lines, group.start, 0..lines.nrows()), &factors);
    });
}

/// A run of each line from `first` on. The last line fills any spare places.
#[inline(always)]
fn take(lines: MatRef<'_, f64>, first: usize, run: Range<usize>) -> [&[f64]; LINES] {
    let mut taken: [&[f64]; LINES] = [&[]; LINES];
    for l in 0..LINES {
        taken[l] = &column(lines, (first + l).min(lines.ncols() - 1))[run.clone()];
    }
    taken
}

/// [`gather_lines`] for one group, in registers.
#[inline(always)]
fn gather<S: Simd>(
    simd: S,
    output: &mut [[f64; LINE]; LINES],
    mut lines: [&[f64]; LINES],
    input: &[[f64; LINE]],
) {
    let lanes = Vector::<S, f64>::LANES;
    for line in &mut lines {
        *line = &line[..input.len()];
    }
    let mut sums = [[Vector::zero(simd); LINE]; LINES];
    for at in 0..input.len() {
        for l in 0..LINES {
            let entry = Vector::splat(simd, lines[l][at]);
            for v in 0..LINE / lanes {
                sums[l][v] = entry.mul_add(Vector::load(simd, &input[at][v * lanes..]), sums[l][v]);
            }
        }
    }
    for l in 0..LINES {
        for v in 0..LINE / lanes {
            sums[l][v].add_to(&mut output[l][v * lanes..]);
        }
    }
}

/// [`scatter_lines`] for one group, whose inputs are the `factors`.
#[inline(always)]
fn scatter<S: Simd>(
    simd: S,
    output: &mut [[f64; LINE]],
    mut lines: [&[f64]; LINES],
    factors: &[[f64; LINE]; LINES],
) {
    let lanes = Vector::<S, f64>::LANES;
    for line in &mut lines {
        *line = &line[..output.len()];
    }
    let mut held = [[Vector::zero(simd); LINE]; LINES];
    for l in 0..LINES {
        for v in 0..LINE / lanes {
            held[l][v] = Vector::load(simd, &factors[l][v * lanes..]);
        }
    }
    for at in 0..output.len() {
        let mut sums = [Vector::zero(simd); LINE];
        for v in 0..LINE / lanes {
            sums[v] = Vector::load(simd, &output[at][v * lanes..]);
        }
        for l in 0..LINES {
            let entry = Vector::splat(simd, lines[l][at]);
            for v in 0..LINE / lanes {
                sums[v] = entry.mul_add(held[l][v], sums[v]);
            }
        }
        for v in 0..LINE / lanes {
            sums[v].store(&mut output[at][v * lanes..]);
        }
    }
}
