//! The product of a tile with a few vectors, read in the tile's own order.

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};

use crate::simd::{Simd, Vector};
use crate::{dense, dispatch};

/// From this many vectors on, packing them pays, and faer's product is faster.
const MANY: usize = 24;

/// `output += tile·input`, where the tile is contiguous one way and the others by columns.
pub(crate) fn add_thin_product(
    mut output: MatMut<'_, f64>,
    tile: MatRef<'_, f64>,
    input: MatRef<'_, f64>,
) {
    let n_vectors = input.ncols();
    if n_vectors >= MANY {
        return dense::add_product(output, 1.0, tile, input);
    }
    let mut first = 0;
    while first < n_vectors {
        let count = match n_vectors - first {
            3 => 2,
            left => left.min(4),
        };
        let (output, input) =
            (output.rb_mut().subcols_mut(first, count), input.subcols(first, count));
        match count {
            1 => dispatch!(|simd| apply::<_, 1>(simd, output, tile, input)),
            2 => dispatch!(|simd| apply::<_, 2>(simd, output, tile, input)),
            _ => dispatch!(|simd| apply::<_, 4>(simd, output, tile, input)),
        }
        first += count;
    }
}

#[inline(always)]
pub(crate) fn column(matrix: MatRef<'_, f64>, j: usize) -> &[f64] {
    matrix.col(j).try_as_col_major().expect("columns are contiguous").as_slice()
}

#[inline(always)]
pub(crate) fn column_mut(matrix: MatMut<'_, f64>, j: usize) -> &mut [f64] {
    matrix.col_mut(j).try_as_col_major_mut().expect("columns are contiguous").as_slice_mut()
}

#[inline(always)]
fn apply<S: Simd, const COUNT: usize>(
    simd: S,
    mut output: MatMut<'_, f64>,
    tile: MatRef<'_, f64>,
    input: MatRef<'_, f64>,
) {
    let mut inputs: [&[f64]; COUNT] = [&[]; COUNT];
    for c in 0..COUNT {
        inputs[c] = column(input, c);
    }
    let by_rows = tile.col_stride() == 1 && (tile.row_stride() != 1 || tile.nrows() == 1);
    let lines = if by_rows { tile.transpose() } else { tile };
    let mut first = 0;
    while first < lines.ncols() {
        let (left, output) = (lines.ncols() - first, output.rb_mut());
        let has_room = COUNT <= 2 || S::REGISTER_COUNT >= 32;
        first += match (by_rows, left) {
            (true, 4..) if has_room => dots::<S, 4, COUNT>(simd, output, lines, first, inputs),
            (true, 2..) => dots::<S, 2, COUNT>(simd, output, lines, first, inputs),
            (true, _) => dots::<S, 1, COUNT>(simd, output, lines, first, inputs),
            (false, 8..) => combine::<S, 8, COUNT>(simd, output, lines, first, inputs),
            (false, _) => combine::<S, 1, COUNT>(simd, output, lines, first, inputs),
        };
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
            let ($load, $store) = (Vector::<S, f64>::load, Vector::<S, f64>::store);
            $step
            $at += Vector::<S, f64>::LANES;
        }
        if $at < $length {
            let ($load, $store) = (Vector::<S, f64>::load_partial, Vector::<S, f64>::store_partial);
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
    let (length, lines) = (lines.nrows(), take_lines::<LINES>(lines, first));
    for input in &mut inputs {
        *input = &input[..length];
    }
    let mut sums = [[Vector::zero(simd); LINES]; COUNT];
    along!(length, |at, load, _store| {
        for l in 0..LINES {
            let values = load(simd, &lines[l][at..]);
            for c in 0..COUNT {
                sums[c][l] = values.mul_add(load(simd, &inputs[c][at..]), sums[c][l]);
            }
        }
    });
    for c in 0..COUNT {
        let target = &mut column_mut(output.rb_mut(), c)[first..][..LINES];
        for l in 0..LINES {
            target[l] += sums[c][l].sum();
        }
    }
    LINES
}

/// Adds to each output the combination of `LINES` lines that its input gives. Returns `LINES`.
#[inline(always)]
fn combine<S: Simd, const LINES: usize, const COUNT: usize>(
    simd: S,
    output: MatMut<'_, f64>,
    lines: MatRef<'_, f64>,
    first: usize,
    inputs: [&[f64]; COUNT],
) -> usize {
    let (length, lines) = (lines.nrows(), take_lines::<LINES>(lines, first));
    let mut factors = [[0.0; LINES]; COUNT];
    let mut targets: [&mut [f64]; COUNT] = std::array::from_fn(|_| Default::default());
    for (c, target) in output.col_iter_mut().enumerate().take(COUNT) {
        factors[c].copy_from_slice(&inputs[c][first..][..LINES]);
        targets[c] = &mut column_mut(target.as_mat_mut(), 0)[..length];
    }
    along!(length, |at, load, store| {
        let mut values = [Vector::zero(simd); LINES];
        for l in 0..LINES {
            values[l] = load(simd, &lines[l][at..]);
        }
        for c in 0..COUNT {
            let mut sum = load(simd, &targets[c][at..]);
            for l in 0..LINES {
                sum = values[l].mul_add(Vector::splat(simd, factors[c][l]), sum);
            }
            store(sum, &mut targets[c][at..]);
        }
    });
    LINES
}
