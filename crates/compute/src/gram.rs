//! The Gram matrix AᵀA of a matrix that is produced a tile at a time.

use std::ops::Range;

use faer::Mat;
use faer::reborrow::{IntoConst, ReborrowMut};
use statlearn_core::{Monitor, Result, try_mat};

use crate::gram_tile::{MOST_BLOCK_ROWS, MOVING_WORK, Sums, add_narrow_tile, add_wide_tile};
use crate::simd::{Aligned, Element, odd_stride, padded};
use crate::{column, column_mut, dispatch, parallel, prefer_huge_pages, slices, try_huge_mat};

/// A tile of such rows stays in the second-level cache. Longer ones are packed into panels first.
const MOST_UNPACKED_ROW_BYTES: usize = 2048;
/// Rows of up to two cache lines do not crowd the cache's sets.
const SHORT_ROW: usize = 16;
/// The threads share the filling of a tile in parts of at least this many rows, which is a long
/// enough run down each column.
const FEWEST_FILLED_ROWS: usize = 128;

/// Writes the given rows of a matrix into a tile, one row after another, a given stride apart.
pub type FillTile<'a, T = f64> = &'a (dyn Fn(Range<usize>, &mut [T], usize) -> Result<()> + Sync);

/// AᵀA, both triangles, for the `n_rows × width` matrix A that `fill(rows, tile, stride)` writes.
///
/// Shifts and weights are `fill`'s business. It must write all `width` entries of each row.
pub fn gram(n_rows: usize, width: usize, fill: FillTile<'_>) -> Result<Mat<f64>> {
    let stride = if width > SHORT_ROW { odd_stride(width) } else { padded::<f64>(width) };
    sum_tiles(n_rows, width, stride, fill)
}

/// As [`gram`], in half the time: each tile's products are summed in `f32`, and the tiles' in `f64`.
pub fn single_gram(n_rows: usize, width: usize, fill: FillTile<'_, f32>) -> Result<Mat<f64>> {
    sum_tiles(n_rows, width, 2 * odd_stride(width.div_ceil(2)), fill)
}

fn sum_tiles<T: Element>(
    n_rows: usize,
    width: usize,
    stride: usize,
    fill: FillTile<'_, T>,
) -> Result<Mat<f64>> {
    let is_packed = width * size_of::<T>() > MOST_UNPACKED_ROW_BYTES;
    let tile_rows = tile_rows(is_packed, stride);
    let task_rows = task_rows(n_rows, width, stride).next_multiple_of(tile_rows);
    let sum_rows = |rows: Range<usize>| -> Result<Aligned<f64>> {
        let mut sums = Aligned::try_zeros("the Gram matrix", width + MOST_BLOCK_ROWS, stride)?;
        // A fresh page that is read before it is written faults twice.
        prefer_huge_pages(&mut sums);
        parallel::for_each_chunk(&mut sums, parallel::block_length(1), |_, sums| sums.fill(0.0));
        let mut tile = Aligned::zeros(tile_rows.min(rows.len()) * stride);
        let mut strips = Aligned::default();
        for rows in parallel::blocks(rows, tile_rows) {
            let tile = &mut tile[..rows.len() * stride];
            let sums = Sums { values: &mut sums, width, stride };
            if is_packed {
                let parts = parallel::blocks(rows, FEWEST_FILLED_ROWS)
                    .zip(tile.chunks_mut(FEWEST_FILLED_ROWS * stride));
                let fill_part = |(rows, part)| fill(rows, part, stride);
                parallel::map(parts, fill_part).into_iter().collect::<Result<()>>()?;
                add_wide_tile(sums, tile, &mut strips);
            } else {
                fill(rows, tile, stride)?;
                dispatch!(|simd| add_narrow_tile(simd, sums, tile));
            }
        }
        Ok(sums)
    };
    let sums = parallel::reduce(n_rows, task_rows, sum_rows, |left, right| {
        let mut left = left?;
        slices::add_scaled(&mut left, 1.0, &right?);
        Ok(left)
    })?;
    both_triangles(&sums, width, stride)
}

/// The symmetric matrix whose entries (i, j) with i ≤ j are at `i * stride + j`.
fn both_triangles(sums: &[f64], width: usize, stride: usize) -> Result<Mat<f64>> {
    let mut result = try_huge_mat("the Gram matrix", width, width)?;
    parallel::map_sized(result.col_iter_mut().enumerate(), MOVING_WORK * width, |(j, column)| {
        column_mut(column.as_mat_mut(), 0)[j..].copy_from_slice(&sums[j * stride..][j..width]);
    });
    mirror_lower(&mut result);
    Ok(result)
}

fn tile_rows(is_packed: bool, stride: usize) -> usize {
    /// The values in a common first-level cache.
    const FIRST_LEVEL: usize = 4096;
    /// Fewer rows would not pay for loading and storing the sums.
    const FEWEST: usize = 128;
    /// The sums of long rows come from main memory, which takes this many to pay for.
    const DEEP: usize = 256;
    if is_packed { DEEP } else { (FIRST_LEVEL / stride).max(FEWEST) }
}

/// Each task fills and merges sums of its own, which must not outweigh its rows.
fn task_rows(n_rows: usize, width: usize, stride: usize) -> usize {
    const MOST_SMALL_SUMS: usize = 256;
    const MOST_LARGE_SUMS: usize = 16;
    const WIDEST_SMALL_SUMS: usize = 160;
    /// One tile of longer rows is work enough for several threads, so there can be fewer tasks.
    const WIDEST_LARGE_SUMS: usize = 1024;
    let most_tasks = if width <= WIDEST_SMALL_SUMS {
        MOST_SMALL_SUMS
    } else if width > WIDEST_LARGE_SUMS {
        (n_rows / (16 * width)).clamp(1, MOST_LARGE_SUMS)
    } else {
        (n_rows / (4 * width)).next_power_of_two().clamp(2, MOST_LARGE_SUMS)
    };
    (2 * parallel::block_length(stride * stride / 2)).max(n_rows.div_ceil(most_tasks))
}

/// Multiplies each row of a tile by the root of its weight, so that its Gram matrix is AᵀWA.
pub fn weigh_rows<T: Element>(tile: &mut [T], stride: usize, weights: &[f64]) {
    dispatch!(|_simd| for (row, weight) in tile.chunks_mut(stride).zip(weights) {
        let root = T::from_f64(weight.sqrt());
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
    /// The columns of a band, whose mirror images fill two cache lines of each column to the left.
    const BAND: usize = 16;
    let size = matrix.ncols();
    let mut rest = matrix.as_mut();
    // Each band of columns above the diagonal, with its image: the same rows below it.
    let mut pairs = Vec::new();
    for start in (0..size).step_by(BAND).rev() {
        let (earlier, above, beside, mut corner) = rest.split_at_mut(start, start);
        for j in 1..corner.ncols() {
            (0..j).for_each(|i| corner[(i, j)] = corner[(j, i)]);
        }
        if start > 0 {
            pairs.push((above, beside.into_const()));
        }
        rest = earlier;
    }
    parallel::map_sized(pairs, MOVING_WORK * BAND * size / 2, |(mut above, beside)| {
        for i in 0..above.nrows() {
            let values = column(beside, i);
            above.rb_mut().row_mut(i).iter_mut().zip(values).for_each(|(to, from)| *to = *from);
        }
    });
}
