//! The product of a tile with a few vectors, read in the tile's own order.

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};

use crate::simd::{Simd, Vector, prefetch};
use crate::{add_product, column, column_mut, dispatch, parallel};

/// Lines this long are read from memory in order, a few at a time.
const LONG: usize = 256;
/// The lines that the hardware follows at once, and fetches ahead by itself.
const STREAMS: usize = 8;
/// Up to this many vectors, reading such lines takes longer than the arithmetic.
const FEW_VECTORS: usize = 16;
/// Rows shorter than this are too short to pay for a vector's partial load and its final sum.
const SHORT: usize = 8;
/// The inputs whose sums fill half the registers.
const GROUP: usize = 4;

/// `output += tile·input`, where the tile is contiguous one way and the others by columns.
///
/// faer is faster from 3 vectors on if the tile runs down its columns, but only from 24 on if it runs
/// along its rows, which it would have to pack.
pub(crate) fn add_thin_product(
    mut output: MatMut<'_, f64>,
    tile: MatRef<'_, f64>,
    input: MatRef<'_, f64>,
) {
    let by_rows = tile.col_stride() == 1 && (tile.row_stride() != 1 || tile.nrows() == 1);
    if !by_rows
        && (3..=FEW_VECTORS).contains(&input.ncols())
        && tile.nrows() >= LONG
        && tile.ncols() < LONG
    {
        for lines in parallel::blocks(0..tile.ncols(), STREAMS) {
            let (tile, input) = (tile.get(.., lines.clone()), input.get(lines, ..));
            dispatch!(|simd| add_long_columns(simd, output.rb_mut(), tile, input));
        }
        return;
    }
    if input.ncols() >= if by_rows { 24 } else { 3 } {
        return add_product(output, 1.0, tile, input);
    }
    let mut first = 0;
    while first < input.ncols() {
        let output = output.rb_mut().get_mut(.., first..);
        let input = input.get(.., first..);
        first += match input.ncols() {
            _ if !by_rows => {
                dispatch!(|simd| add_columns(simd, column_mut(output, 0), tile, column(input, 0)))
            }
            1 if tile.ncols() < SHORT => {
                add_short_rows(column_mut(output, 0), tile.transpose(), column(input, 0))
            }
            1 => dispatch!(|simd| add_rows::<_, 1>(simd, output, tile.transpose(), input)),
            2 | 3 => dispatch!(|simd| add_rows::<_, 2>(simd, output, tile.transpose(), input)),
            _ => dispatch!(|simd| add_rows::<_, 4>(simd, output, tile.transpose(), input)),
        };
    }
}

/// Takes the first `COUNT` inputs through a tile whose rows are the `lines`. Returns `COUNT`.
#[inline(always)]
fn add_rows<S: Simd, const COUNT: usize>(
    simd: S,
    mut output: MatMut<'_, f64>,
    lines: MatRef<'_, f64>,
    input: MatRef<'_, f64>,
) -> usize {
    let inputs = take_lines::<COUNT>(input, 0);
    let mut first = 0;
    while first < lines.ncols() {
        first += match lines.ncols() - first {
            8.. if COUNT == 1 => dots::<S, 8, COUNT>(simd, output.rb_mut(), lines, first, inputs),
            4.. if COUNT <= 2 || S::REGISTER_COUNT >= 32 => {
                dots::<S, 4, COUNT>(simd, output.rb_mut(), lines, first, inputs)
            }
            2.. => dots::<S, 2, COUNT>(simd, output.rb_mut(), lines, first, inputs),
            _ => dots::<S, 1, COUNT>(simd, output.rb_mut(), lines, first, inputs),
        };
    }
    COUNT
}

/// Takes one input through a tile whose short rows are the `lines`. Returns 1.
fn add_short_rows(output: &mut [f64], lines: MatRef<'_, f64>, input: &[f64]) -> usize {
    /// A length that the compiler knows spares each row a loop.
    fn of_length<const LENGTH: usize>(output: &mut [f64], lines: MatRef<'_, f64>, input: &[f64]) {
        let input: [f64; LENGTH] = std::array::from_fn(|j| input[j]);
        let lines = lines.submatrix(0, 0, LENGTH, output.len());
        for (sum, line) in output.iter_mut().zip(lines.col_iter()) {
            *sum += (0..LENGTH).map(|j| line[j] * input[j]).sum::<f64>();
        }
    }
    type Kernel = fn(&mut [f64], MatRef<'_, f64>, &[f64]);
    const BY_LENGTH: [Kernel; SHORT] = [
        of_length::<0>,
        of_length::<1>,
        of_length::<2>,
        of_length::<3>,
        of_length::<4>,
        of_length::<5>,
        of_length::<6>,
        of_length::<7>,
    ];
    BY_LENGTH[lines.nrows()](output, lines, input);
    1
}

/// Takes one input through a tile whose columns are the `lines`. Returns 1.
#[inline(always)]
fn add_columns<S: Simd>(
    simd: S,
    output: &mut [f64],
    lines: MatRef<'_, f64>,
    input: &[f64],
) -> usize {
    let whole = lines.ncols() - lines.ncols() % STREAMS;
    for first in (0..whole).step_by(STREAMS) {
        combine::<S, STREAMS>(simd, output, take_lines(lines, first), &input[first..]);
    }
    for first in whole..lines.ncols() {
        combine::<S, 1>(simd, output, take_lines(lines, first), &input[first..]);
    }
    1
}

/// Takes a few inputs through a tile whose long columns are the `lines`, two vectors of rows at a time.
#[inline(always)]
fn add_long_columns<S: Simd>(
    simd: S,
    mut output: MatMut<'_, f64>,
    lines: MatRef<'_, f64>,
    input: MatRef<'_, f64>,
) {
    let lanes = Vector::<S, f64>::LANES;
    let (length, n_lines) = lines.shape();
    let whole = length - length % (2 * lanes);
    let columns = Vec::from_iter((0..n_lines).map(|l| column(lines, l)));
    let factors_of = |first: usize, l: usize| -> [f64; GROUP] {
        std::array::from_fn(|c| if first + c < input.ncols() { input[(l, first + c)] } else { 0.0 })
    };
    let group = |first: usize| (first, Vec::from_iter((0..n_lines).map(|l| factors_of(first, l))));
    let groups = Vec::from_iter((0..input.ncols()).step_by(GROUP).map(group));
    for at in (0..whole).step_by(2 * lanes) {
        for (first, factors) in &groups {
            let mut sums = [[Vector::zero(simd); 2]; GROUP];
            for (line, factors) in columns.iter().zip(factors) {
                let values = &line[at..at + 2 * lanes];
                let values = [Vector::load(simd, values), Vector::load(simd, &values[lanes..])];
                for c in 0..GROUP {
                    let factor = Vector::splat(simd, factors[c]);
                    for v in 0..2 {
                        sums[c][v] = values[v].mul_add(factor, sums[c][v]);
                    }
                }
            }
            for c in 0..GROUP {
                if first + c < input.ncols() {
                    let target = &mut column_mut(output.rb_mut(), first + c)[at..at + 2 * lanes];
                    sums[c][0].add_to(target);
                    sums[c][1].add_to(&mut target[lanes..]);
                }
            }
        }
    }
    if whole < length {
        add_product(output.get_mut(whole.., ..), 1.0, lines.get(whole.., ..), input);
    }
}

#[inline(always)]
fn take_lines<const LINES: usize>(lines: MatRef<'_, f64>, first: usize) -> [&[f64]; LINES] {
    let mut taken: [&[f64]; LINES] = [&[]; LINES];
    for l in 0..LINES {
        taken[l] = &column(lines, first + l)[..lines.nrows()];
    }
    taken
}

/// Runs `$step` at each vector's position `$at` in lines of `$length`, with `$load` and `$store`
/// for whole vectors, and for the partial one at the end.
macro_rules! along {
    ($length:expr, |$at:ident, $load:ident, $store:ident| $step:block) => {
        let mut $at = 0;
        while $at + Vector::<S, f64>::LANES <= $length {
let $load = Vector::<S, f64>::load;
let $store = Vector::<S, f64>::store;
            $step
            $at += Vector::<S, f64>::LANES;
        }
        if $at < $length {
let $load = Vector::<S, f64>::load_partial;
let $store = Vector::<S, f64>::store_partial;
            $step
        }
    };
}

/// Adds the inner product of each of `LINES` lines with each input. Returns `LINES`.
#[inline(always)]
fn dots<S: Simd, const LINES: usize, const COUNT: usize>(
    simd: S,
    mut output: MatMut<'_, f64>,
    lines: MatRef<'_, f64>,
    first: usize,
    mut inputs: [&[f64]; COUNT],
) -> usize {
    let length = lines.nrows();
    let next = take_lines::<LINES>(lines, (first + LINES).min(lines.ncols() - LINES));
    let lines = take_lines::<LINES>(lines, first);
    for input in &mut inputs {
        *input = &input[..length];
    }
    let mut sums = [[Vector::zero(simd); LINES]; COUNT];
    along!(length, |at, load, _store| {
        for l in 0..LINES {
            // With many inputs, too few lines are read at once for the hardware to keep up.
            if COUNT == GROUP {
                prefetch(&next[l][at..=at]);
            }
            let values = load(simd, &lines[l][at..]);
            for c in 0..COUNT {
                sums[c][l] = values.mul_add(load(simd, &inputs[c][at..]), sums[c][l]);
            }
        }
    });
    for c in 0..COUNT {
        let target = &mut column_mut(output.rb_mut(), c)[first..][..LINES];
        let totals = Vector::sum_each(sums[c]);
        for l in 0..LINES {
            target[l] += totals[l];
        }
    }
    LINES
}

/// Adds to the output the combination of some lines that the `factors` give.
#[inline(always)]
fn combine<S: Simd, const LINES: usize>(
    simd: S,
    output: &mut [f64],
    mut lines: [&[f64]; LINES],
    factors: &[f64],
) {
    let mut spread = [Vector::zero(simd); LINES];
    for l in 0..LINES {
        (spread[l], lines[l]) = (Vector::splat(simd, factors[l]), &lines[l][..output.len()]);
    }
    along!(output.len(), |at, load, store| {
        let mut sum = load(simd, &output[at..]);
        for l in 0..LINES {
            sum = load(simd, &lines[l][at..]).mul_add(spread[l], sum);
        }
        store(sum, &mut output[at..]);
    });
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;

    #[test]
    fn long_lines_give_the_plain_product() {
        let tall = Mat::from_fn(LONG + 13, 11, |i, j| ((i * i + 3 * j) % 17) as f64);
        for tile in [tall.as_ref(), tall.transpose()] {
            for count in 1..=FEW_VECTORS + 1 {
                let input = Mat::from_fn(tile.ncols(), count, |i, j| ((i + j * j) % 5) as f64);
                let mut found = Mat::full(tile.nrows(), count, 1.0);
                let mut expected = found.clone();
                add_thin_product(found.as_mut(), tile, input.as_ref());
                add_product(expected.as_mut(), 1.0, tile, input.as_ref());
                assert_eq!(found, expected);
            }
        }
    }
}
