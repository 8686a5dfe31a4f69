//! The Gram matrix AᵀA of a matrix that is produced a tile at a time.

use std::ops::Range;

use faer::linalg::matmul::triangular;
use faer::linalg::matmul::triangular::BlockStructure;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use statlearn_core::{Monitor, Result, try_mat};

use crate::simd::{Aligned, Simd, Vector, odd_stride, padded};
use crate::{column_mut, dispatch, parallel, prefer_huge_pages, slices};

/// Up to this width a tile stays in the second-level cache, where our kernel beats faer's.
const NARROW: usize = 640;
/// Rows of up to two cache lines do not crowd the cache's sets.
const SHORT_ROW: usize = 16;

/// Writes the given rows of a matrix into a tile, one row after another, a given stride apart.
pub type FillTile<'a> = &'a (dyn Fn(Range<usize>, &mut [f64], usize) -> Result<()> + Sync);

/// AᵀA, both triangles, for the `n_rows × width` matrix A that `fill(rows, tile, stride)` writes.
///
/// Shifts and weights are `fill`'s business. It must write all `width` entries of each row.
pub fn gram(n_rows: usize, width: usize, fill: FillTile<'_>) -> Result<Mat<f64>> {
    let stride = if width > SHORT_ROW { odd_stride(width) } else { padded::<f64>(width) };
    let tile_rows = tile_rows(width, stride);
    let task_rows = task_rows(n_rows, width, stride).next_multiple_of(tile_rows);
    let sum_rows = |rows: Range<usize>| -> Result<Aligned<f64>> {
        let mut sums = Aligned::try_zeros("the Gram matrix", padded::<f64>(width), stride)?;
        // A fresh page that is read before it is written faults twice.
        prefer_huge_pages(&mut sums);
        sums.fill(0.0);
        let mut tile = Aligned::zeros(tile_rows.min(rows.len()) * stride);
        for rows in parallel::blocks(rows, tile_rows) {
            let tile = &mut tile[..rows.len() * stride];
            fill(rows, tile, stride)?;
            add_tile(&mut sums, tile, width, stride);
        }
        Ok(sums)
    };
    let sums = parallel::reduce(n_rows, task_rows, sum_rows, |left, right| {
        let mut left = left?;
        slices::add_scaled(&mut left, 1.0, &right?);
        Ok(left)
    })?;
    let mut result = try_mat("the Gram matrix", width, width)?;
    for j in 0..width {
        result.col_as_slice_mut(j)[j..].copy_from_slice(&sums[j * stride..][j..width]);
    }
    mirror_lower(&mut result);
    Ok(result)
}

fn tile_rows(width: usize, stride: usize) -> usize {
    /// The values in a common first-level cache.
    const FIRST_LEVEL: usize = 4096;
    /// Fewer rows would not pay for loading and storing the sums.
    const FEWEST: usize = 128;
    /// The depth at which faer's product reaches its speed.
    const DEEP: usize = 256;
    if width <= NARROW { (FIRST_LEVEL / stride).max(FEWEST) } else { DEEP }
}

/// Each task fills and merges sums of its own, which must not outweigh its rows.
fn task_rows(n_rows: usize, width: usize, stride: usize) -> usize {
    const MOST_SMALL_SUMS: usize = 256;
    const MOST_LARGE_SUMS: usize = 16;
    let most_tasks = if width <= NARROW / 4 {
        MOST_SMALL_SUMS
    } else {
        (n_rows / (4 * width)).next_power_of_two().clamp(2, MOST_LARGE_SUMS)
    };
    (2 * parallel::block_length(stride * stride / 2)).max(n_rows.div_ceil(most_tasks))
}

/// Multiplies each row of a tile by the root of its weight, so that its Gram matrix is AᵀWA.
pub fn weigh_rows(tile: &mut [f64], stride: usize, weights: &[f64]) {
    dispatch!(|_simd| for (row, weight) in tile.chunks_mut(stride).zip(weights) {
        let root = weight.sqrt();
        for value in row {
            *value *= root;
        }
    });
}

/// Lists the nonzero (column, value) entries of a row, in any order, without repeats.
pub type ListRow<'a> = &'a (dyn Fn(usize, &mut Vec<(usize, f64)>) + Sync);

/// AᵀA for a sparse A with about `work` products of entries that share a row.
pub fn sparse_gram(
    n_rows: usize,
    width: usize,
    work: usize,
    monitor: Monitor<'_>,
    list: ListRow<'_>,
) -> Result<Mat<f64>> {
    /// A task has at least this many products, and as many as its sums have entries.
    const LEAST_WORK: usize = 1 << 17;
    const MOST_TASKS: usize = 8;
    const ROWS_BETWEEN_REPORTS: usize = 256;
    let n_tasks = (work / width.saturating_mul(width).max(LEAST_WORK)).clamp(1, MOST_TASKS);
    let sum_rows = |rows: Range<usize>| -> Result<Mat<f64>> {
        let mut sums = try_mat("the Gram matrix", width, width)?;
        let mut entries = Vec::new();
        for row in rows {
            if row % ROWS_BETWEEN_REPORTS == 0 {
                monitor.step("row", row, Some(n_rows))?;
            }
            entries.clear();
            list(row, &mut entries);
            for (position, &(j, b)) in entries.iter().enumerate() {
                let column = sums.col_as_slice_mut(j);
                entries[position..].iter().for_each(|&(i, a)| column[i] += a * b);
            }
        }
        Ok(sums)
    };
    let mut sums = parallel::reduce(n_rows, n_rows.div_ceil(n_tasks), sum_rows, |left, right| {
        let mut left = left?;
        let right = right?;
        (0..width)
            .for_each(|j| slices::add_scaled(left.col_as_slice_mut(j), 1.0, right.col_as_slice(j)));
        Ok(left)
    })?;
    for j in 0..width {
        for i in j + 1..width {
            sums[(i, j)] += sums[(j, i)];
        }
    }
    mirror_lower(&mut sums);
    Ok(sums)
}

/// Copies the lower triangle over the upper one.
pub fn mirror_lower(matrix: &mut Mat<f64>) {
    /// The side of a square that stays in the first-level cache while it is transposed.
    const SIDE: usize = 16;
    for columns in parallel::blocks(0..matrix.ncols(), SIDE) {
        for rows in parallel::blocks(0..columns.end, SIDE) {
            for j in columns.clone() {
                let (left, right) = matrix.split_at_col_mut(j);
                let part = rows.start.min(j)..rows.end.min(j);
                let from = left.row(j).subcols(part.start, part.len());
                let to = &mut column_mut(right, 0)[part];
                to.iter_mut().zip(from.iter()).for_each(|(to, from)| *to = *from);
            }
        }
    }
}

/// Adds the tile's Gram matrix to the entries `sums[i * stride + j]` with j ≥ i.
fn add_tile(sums: &mut [f64], tile: &[f64], width: usize, stride: usize) {
    if width <= NARROW {
        return dispatch!(|simd| add_narrow_tile(simd, sums, tile, width, stride));
    }
    let tile = MatRef::from_row_major_slice(tile, tile.len() / stride, stride).subcols(0, width);
    let sums = MatMut::from_column_major_slice_mut(&mut sums[..stride * width], stride, width);
    let full = BlockStructure::Rectangular;
    let lower = BlockStructure::TriangularLower;
    let sums = sums.subrows_mut(0, width);
    triangular::matmul(sums, lower, Accum::Add, tile.transpose(), full, tile, full, 1.0, Par::Seq);
}

#[inline(always)]
fn add_narrow_tile<S: Simd>(simd: S, sums: &mut [f64], tile: &[f64], width: usize, stride: usize) {
    if S::REGISTER_COUNT >= 32 {
        add_strips::<S, 8, 3>(simd, sums, tile, width, stride);
    } else {
        // With 16 registers, twelve sums and their operands would spill.
        add_strips::<S, 4, 2>(simd, sums, tile, width, stride);
    }
}

/// Takes `VECTORS` vectors of columns at a time, which stay in the first-level cache while every
/// group of `ROWS` columns to their left passes by.
#[inline(always)]
fn add_strips<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut [f64],
    tile: &[f64],
    width: usize,
    stride: usize,
) {
    let lanes = Vector::<S, f64>::LANES;
    let mut end = width.next_multiple_of(lanes);
    while end > 0 {
        let start = end.saturating_sub(VECTORS * lanes);
        for i in (0..end.min(width)).step_by(ROWS) {
            let j = start.max(i - i % lanes);
            match (end - j) / lanes {
                1 => add_block::<S, ROWS, 1>(simd, sums, tile, stride, i, j),
                2 => add_block::<S, ROWS, 2>(simd, sums, tile, stride, i, j),
                _ => add_block::<S, ROWS, VECTORS>(simd, sums, tile, stride, i, j),
            }
        }
        end = start;
    }
}

#[inline(always)]
fn add_block<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut [f64],
    tile: &[f64],
    stride: usize,
    i: usize,
    j: usize,
) {
    let lanes = Vector::<S, f64>::LANES;
    let mut block = [[Vector::zero(simd); VECTORS]; ROWS];
    for row in tile.chunks_exact(stride) {
        let left = &row[i..][..ROWS];
        let right = &row[j..][..VECTORS * lanes];
        for r in 0..ROWS {
            let a = Vector::splat(simd, left[r]);
            for v in 0..VECTORS {
                block[r][v] = a.mul_add(Vector::load(simd, &right[v * lanes..]), block[r][v]);
            }
        }
    }
    for r in 0..ROWS {
        let target = &mut sums[(i + r) * stride + j..][..VECTORS * lanes];
        for v in 0..VECTORS {
            block[r][v].add_to(&mut target[v * lanes..]);
        }
    }
}
