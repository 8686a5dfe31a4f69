//! One pass that sums each column and its squares, about an origin.

use std::ops::Range;

use statlearn_compute::simd::Simd;
use statlearn_compute::slices::{add_scaled, add_scaled_in, dot_in};
use statlearn_compute::{Frame, Tiles, dispatch, pack_block, parallel, scattering_task};
use statlearn_core::{Axis, Dense, Features, Sparse, Storage};

use super::origin::Sums;

/// Rows this short would leave the vectors mostly empty, so tiles run down the columns.
const FEW_COLUMNS: usize = 24;
/// What a sparse entry costs, in multiply-adds.
const ENTRY_WORK: usize = 8;

/// The sums of the values, and of their squares.
type Pair = [Vec<f64>; 2];

pub(super) fn column_sums(x: Features<'_>, weights: Option<&[f64]>, origin: &[f64]) -> Sums {
    let [values, squares] = match x.storage() {
        Storage::Dense(dense) => dense_sums(dense, x.n_rows(), weights, origin),
        Storage::Sparse(sparse) => sparse_sums(sparse, weights, origin),
    };
    Sums { values, squares }
}

fn dense_sums(dense: Dense<'_>, n: usize, weights: Option<&[f64]>, origin: &[f64]) -> Pair {
    let p = origin.len();
    let frame = Frame::shifted(origin.to_vec());
    let tiles = Tiles::new(dense, Some(&frame)).down_few_columns(n.min(FEW_COLUMNS));
    let (height, width) = tiles.tile_shape();
    let order = tiles.order;
    // An eighth of a tile stays in the first-level cache between packing and summing.
    let (height, width) = match order {
        Axis::Rows => (height.div_ceil(8), width),
        Axis::Columns if p <= FEW_COLUMNS => (height.min(256), width),
        Axis::Columns => (height, width.div_ceil(8)),
    };
    let sum_block = |rows: Range<usize>, columns: Range<usize>| {
        let [mut sums, mut squares] = [vec![0.0; columns.len()], vec![0.0; columns.len()]];
        let mut tile = vec![0.0; height.min(n) * width.min(p)];
        let ones = vec![1.0; height.min(n)];
        let mut scratch = vec![0.0; height.min(n).max(width.min(p))];
        for rows in parallel::blocks(rows, height) {
            for part in parallel::blocks(0..columns.len(), width) {
                let (n_lines, length) = order.orient(rows.len(), part.len());
                let packed = columns.start + part.start..columns.start + part.end;
                pack_block(&frame, dense, rows.clone(), packed, order, &mut tile, length);
                let weights = weights.map_or(&ones[..rows.len()], |weights| &weights[rows.clone()]);
                let targets = [&mut sums[part.clone()], &mut squares[part]];
                let tile = &tile[..n_lines * length];
                let scratch = &mut scratch[..length];
                dispatch!(|simd| add_tile(simd, targets, tile, order, weights, scratch));
            }
        }
        [sums, squares]
    };
    if p > n {
        let append = |[a, b]: Pair, [c, d]: Pair| [[a, c].concat(), [b, d].concat()];
        let task = parallel::block_length(4 * n).next_multiple_of(width);
        return parallel::reduce(p, task, |columns| sum_block(0..n, columns), append);
    }
    let task = parallel::block_length(4 * p).next_multiple_of(height);
    parallel::reduce(
        n,
        task,
        |rows| sum_block(rows, 0..p),
        |mut left, right| {
            (0..2).for_each(|power| add_scaled(&mut left[power], 1.0, &right[power]));
            left
        },
    )
}

#[inline(always)]
fn add_tile<S: Simd>(
    simd: S,
    [sums, squares]: [&mut [f64]; 2],
    tile: &[f64],
    order: Axis,
    weights: &[f64],
    scratch: &mut [f64],
) {
    for (index, line) in tile.chunks_exact(scratch.len()).enumerate() {
        for (square, value) in scratch.iter_mut().zip(line) {
            *square = value * value;
        }
        if order == Axis::Rows {
            add_scaled_in(simd, sums, weights[index], line);
            add_scaled_in(simd, squares, weights[index], scratch);
        } else {
            sums[index] += dot_in(simd, line, weights);
            squares[index] += dot_in(simd, scratch, weights);
        }
    }
}

fn sparse_sums(sparse: Sparse<'_>, weights: Option<&[f64]>, origin: &[f64]) -> Pair {
    let (n, p) = sparse.shape();
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    // For each column: the two sums over its stored entries, their weight, and how many count.
    let add = |[sum, squares, total, count]: [f64; 4], row: usize, value: f64| {
        let weight = weight(row);
        let term = weight * value;
        [sum + term, squares + term * value, total + weight, count + f64::from(weight > 0.0)]
    };
    let stored = if sparse.axis() == Axis::Columns {
        let mut stored = vec![[0.0; 4]; p];
        let task = parallel::block_length(ENTRY_WORK * sparse.n_stored().div_ceil(p.max(1)));
        parallel::for_each_chunk(&mut stored, task, |first, stored| {
            for (j, stored) in (first..).zip(stored) {
                let mut sums = [0.0; 4];
                let origin = origin[j];
                sparse.for_each_in(
                    j,
                    #[inline(always)]
                    |row, value| sums = add(sums, row, value - origin),
                );
                *stored = sums;
            }
        });
        stored
    } else {
        let sum_rows = |rows: Range<usize>| {
            let mut stored = vec![[0.0; 4]; p];
            dispatch!(|_simd| for row in rows {
                sparse.for_each_in(
                    row,
                    #[inline(always)]
                    |j, value| stored[j] = add(stored[j], row, value - origin[j]),
                );
            });
            stored
        };
        parallel::reduce(n, scattering_task(sparse, 4 * p), sum_rows, |mut left, right| {
            add_scaled(left.as_flattened_mut(), 1.0, right.as_flattened());
            left
        })
    };
    let total: f64 = (0..n).map(weight).sum();
    let n_counted = (0..n).filter(|&row| weight(row) > 0.0).count() as f64;
    let of_zeros =
        |j: usize| if stored[j][3] == n_counted { 0.0 } else { (total - stored[j][2]).max(0.0) };
    [
        (0..p).map(|j| stored[j][0] - of_zeros(j) * origin[j]).collect(),
        (0..p).map(|j| stored[j][1] + of_zeros(j) * origin[j] * origin[j]).collect(),
    ]
}
