//! The product of a large dense matrix with a cache line's worth of vectors, which are interleaved.
//!
//! Each entry of the matrix is then read once and in order, and meets all the vectors in registers.

use std::ops::Range;

use faer::{MatMut, MatRef};

use super::sparse::{Interleaved, LINE, add_apart, for_each_band};
use super::{PassSums, Tiles, Visitor, add_pairs};
use crate::simd::{Aligned, Simd, Vector};
use crate::{column, dispatch, parallel, slices};

/// With two registers for each, this many lines and their operands fill AVX2's sixteen.
const LINES: usize = 6;
/// The interleaved vectors of this many positions stay in the second-level cache.
const RUN: usize = 2048;
/// A task's sums, or its reading of the vectors, cost little beside this many lines.
const FEWEST_TASK_LINES: usize = 32 * LINES;
/// The entries of a band of lines, which stays in the second-level cache once it is packed or read.
const BAND_ENTRIES: usize = 1 << 14;

/// Adds each line's products with the `input` to its row of the output.
pub(super) fn add_gathered(output: MatMut<'_, f64>, tiles: Tiles<'_>, input: MatRef<'_, f64>) {
    let length = input.nrows();
    let input = Interleaved::new(input);
    let task = parallel::block_length(length * LINE).max(FEWEST_TASK_LINES);
    for_each_band(output, 0, task, &|own, output| {
        let mut sums = Aligned::zeros(own.len().next_multiple_of(LINES) * LINE);
        let mut buffer = Aligned::default();
        for run in parallel::blocks(0..length, RUN) {
            for band in parallel::blocks(own.clone(), band_lines(run.len())) {
                let sums = &mut sums[(band.start - own.start) * LINE..];
                let lines = tiles.lines(band, run.clone(), &mut buffer);
                gather_lines(sums, lines, &input.values[run.start * LINE..]);
            }
        }
        add_apart::<LINE>(output, &sums);
    });
}

/// Adds each line, times its row of the `input`, to the output.
pub(super) fn add_scattered(output: MatMut<'_, f64>, tiles: Tiles<'_>, input: MatRef<'_, f64>) {
    let n_lines = input.nrows();
    let input = Interleaved::new(input);
    for_each_band(output, 0, RUN, &|run, output| {
        let sum_lines = |own: Range<usize>| {
            let mut sums = Aligned::zeros(run.len() * LINE);
            let mut buffer = Aligned::default();
            for band in parallel::blocks(own, band_lines(run.len())) {
                let input = &input.values[band.start * LINE..];
                scatter_lines(&mut sums, tiles.lines(band, run.clone(), &mut buffer), input);
            }
            sums
        };
        let sums = parallel::reduce(n_lines, task_lines(n_lines), sum_lines, |mut left, right| {
            slices::add_scaled(&mut left, 1.0, &right);
            left
        });
        add_apart::<LINE>(output, &sums);
    });
}

/// XᵀR, where the lines are the rows of X, and `visit` makes R from X·b − `shifts`. They are read
/// from memory once.
pub(super) fn pass(
    tiles: Tiles<'_>,
    b: MatRef<'_, f64>,
    shifts: &[f64],
    visit: Visitor<'_>,
) -> PassSums {
    let n = tiles.shape().0;
    let (p, m) = b.shape();
    let b = Interleaved::new(b);
    let height = band_lines(p);
    let sum_rows = |rows: Range<usize>| {
        let mut sums = PassSums::zeros(p, m);
        let mut product = Aligned::zeros(p * LINE);
        let mut by_rows = Aligned::zeros(height * LINE);
        let mut buffer = Aligned::default();
        let mut by_columns = Vec::with_capacity(height * m);
        for rows in parallel::blocks(rows, height) {
            let band = tiles.lines(rows.clone(), 0..p, &mut buffer);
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
    parallel::reduce(n, task_lines(n), sum_rows, PassSums::merged)
}

fn band_lines(length: usize) -> usize {
    BAND_ENTRIES.div_ceil(length).next_multiple_of(LINES)
}

/// The lines of a task that scatters into sums of its own.
fn task_lines(n_lines: usize) -> usize {
    const MOST_TASKS: usize = 16;
    n_lines.div_ceil(MOST_TASKS).max(FEWEST_TASK_LINES).next_multiple_of(LINES)
}

/// Adds each line's products with the inputs to its sums, of which there are a multiple of [`LINES`].
fn gather_lines(sums: &mut [f64], lines: MatRef<'_, f64>, input: &[f64]) {
    let groups = sums.as_chunks_mut::<LINE>().0.as_chunks_mut::<LINES>().0;
    let input = &input.as_chunks().0[..lines.nrows()];
    dispatch!(|simd| for (first, sums) in (0..lines.ncols()).step_by(LINES).zip(groups) {
        gather(simd, sums, take(lines, first), input);
    });
}

/// Adds each line, times its inputs, to the sums.
fn scatter_lines(sums: &mut [f64], lines: MatRef<'_, f64>, input: &[f64]) {
    dispatch!(|simd| for group in parallel::blocks(0..lines.ncols(), LINES) {
        let mut factors = [[0.0; LINE]; LINES];
        factors[..group.len()].copy_from_slice(&input.as_chunks().0[group.clone()]);
        scatter(simd, sums.as_chunks_mut().0, take(lines, group.start), &factors);
    });
}

/// A group of lines from `first` on. The last line fills any spare places.
#[inline(always)]
fn take(lines: MatRef<'_, f64>, first: usize) -> [&[f64]; LINES] {
    let mut taken: [&[f64]; LINES] = [&[]; LINES];
    for l in 0..LINES {
        taken[l] = column(lines, (first + l).min(lines.ncols() - 1));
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
