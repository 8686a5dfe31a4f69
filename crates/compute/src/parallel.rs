//! Threads, from the caller's rayon pool, or none without the `rayon` feature.
//!
//! Work is cut into blocks by its size alone and merged in a fixed order, so a result has the same
//! bits at every thread count. Work of a single block never leaves the calling thread.

use std::ops::Range;
use std::sync::OnceLock;

use faer::{Mat, MatMut, MatRef};

use crate::{column, column_mut};

/// The multiply-adds below which a task is not worth handing to another thread.
const TASK_WORK: usize = 1 << 19;

/// How many items make a worthwhile task, if each takes about `work` multiply-adds.
#[inline]
pub fn block_length(work: usize) -> usize {
    TASK_WORK.div_ceil(work.max(1))
}

/// The number of threads. Use it to bound memory, never to decide what is summed with what.
pub fn n_threads() -> usize {
    #[cfg(feature = "rayon")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "rayon"))]
    1
}

/// Runs two tasks, perhaps at once.
pub fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "rayon")]
    return rayon::join(first, second);
    #[cfg(not(feature = "rayon"))]
    (first(), second())
}

/// As [`join`], where the first task must stay on this thread, as a reader of a file may.
pub fn join_here<A, B: Send>(
    here: impl FnOnce() -> A,
    anywhere: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "rayon")]
    {
        let mut second = None;
        let first = rayon::in_place_scope(|scope| {
            scope.spawn(|_| second = Some(anywhere()));
            here()
        });
        (first, second.expect("a scope waits for its tasks"))
    }
    #[cfg(not(feature = "rayon"))]
    (here(), anywhere())
}

/// Runs a fit of about `work` multiply-adds inside the pool, if it is large. Its many short
/// parallel steps then find the threads awake.
pub fn enter<R: Send>(work: usize, fit: impl FnOnce() -> R + Send) -> R {
    if work < 4 * TASK_WORK { fit() } else { join(fit, || ()).0 }
}

/// Maps consecutive blocks of `0..length`, and merges the results pairwise, left with right.
///
/// An empty range is one block.
pub fn reduce<R: Send>(
    length: usize,
    block: usize,
    map: impl Fn(Range<usize>) -> R + Sync,
    merge: impl Fn(R, R) -> R + Sync,
) -> R {
    if length <= block {
        map(0..length)
    } else {
        reduce_range(0..length, block.max(1), &map, &merge)
    }
}

type Merge<'a, R> = &'a (dyn Fn(R, R) -> R + Sync);

fn reduce_range<R: Send>(
    range: Range<usize>,
    block: usize,
    map: &(dyn Fn(Range<usize>) -> R + Sync),
    merge: Merge<'_, R>,
) -> R {
    if range.len() <= block {
        return map(range);
    }
    let middle = range.start + range.len().div_ceil(block) / 2 * block;
    let (left, right) = join(
        || reduce_range(range.start..middle, block, map, merge),
        || reduce_range(middle..range.end, block, map, merge),
    );
    merge(left, right)
}

/// Runs `task` on each item, and returns the results in order. To write several slices at once,
/// pass their zipped `chunks_mut`.
pub fn map<I: Send, R: Send>(
    items: impl IntoIterator<Item = I>,
    task: impl Fn(I) -> R + Sync,
) -> Vec<R> {
    map_sized(items, TASK_WORK, task)
}

/// As [`map`], for items of about `work` multiply-adds each. Small ones share a task.
pub fn map_sized<I: Send, R: Send>(
    items: impl IntoIterator<Item = I>,
    work: usize,
    task: impl Fn(I) -> R + Sync,
) -> Vec<R> {
    let items = items.into_iter();
    if items.size_hint().1.is_some_and(|count| count.saturating_mul(work) <= TASK_WORK) {
        return items.map(task).collect();
    }
    let mut slots: Vec<_> = items.map(|item| (Some(item), None)).collect();
    for_each_chunk(&mut slots, block_length(work), |_, slots| {
        slots.iter_mut().for_each(|(item, result)| *result = item.take().map(&task));
    });
    slots.into_iter().filter_map(|(_, result)| result).collect()
}

/// Runs `task(first, columns)` on each consecutive block of columns, and returns the results in order.
pub fn map_columns<R: Send>(
    matrix: &mut Mat<f64>,
    block: usize,
    task: impl Fn(usize, &mut [&mut [f64]]) -> R + Sync,
) -> Vec<R> {
    let contiguous = matrix.col_iter_mut().filter_map(|column| column.try_as_col_major_mut());
    let mut columns = Vec::from_iter(contiguous.map(|column| column.as_slice_mut()));
    let block = block.max(1);
    map(columns.chunks_mut(block).enumerate(), |(index, columns)| task(index * block, columns))
}

/// Lets `visit(rows, band)` rewrite each band of up to `block` rows, which it gets one column after
/// another, and adds up what it returns.
pub fn sum_over_bands<const N: usize>(
    matrix: MatMut<'_, f64>,
    block: usize,
    visit: impl Fn(Range<usize>, &mut [f64]) -> [f64; N] + Sync,
) -> [f64; N] {
    visit_bands(0, matrix, block.max(1), &visit)
}

type VisitBand<'a, const N: usize> = &'a (dyn Fn(Range<usize>, &mut [f64]) -> [f64; N] + Sync);

fn visit_bands<const N: usize>(
    first: usize,
    mut matrix: MatMut<'_, f64>,
    block: usize,
    visit: VisitBand<'_, N>,
) -> [f64; N] {
    let (length, width) = matrix.shape();
    if length > block {
        let middle = length.div_ceil(block) / 2 * block;
        let (top, bottom) = matrix.split_at_row_mut(middle);
        let (left, right) = join(
            || visit_bands(first, top, block, visit),
            || visit_bands(first + middle, bottom, block, visit),
        );
        return std::array::from_fn(|at| left[at] + right[at]);
    }
    if width == 1 {
        return visit(first..first + length, column_mut(matrix, 0));
    }
    let mut band = Vec::with_capacity(length * width);
    (0..width).for_each(|j| band.extend_from_slice(column(matrix.as_ref(), j)));
    let sums = visit(first..first + length, &mut band);
    let band = MatRef::from_column_major_slice(&band, length, width);
    (0..width).for_each(|j| column_mut(matrix.as_mut(), j).copy_from_slice(column(band, j)));
    sums
}

/// The `value` at each index below `length`, where one takes about `work` multiply-adds.
pub fn from_fn(length: usize, work: usize, value: impl Fn(usize) -> f64 + Sync) -> Vec<f64> {
    let mut values = vec![0.0; length];
    for_each_chunk(&mut values, block_length(work), |start, chunk| {
        (start..).zip(chunk).for_each(|(index, to)| *to = value(index));
    });
    values
}

/// The sum of the `term` at each index below `length`, where one takes about `work` multiply-adds.
pub fn sum<const N: usize>(
    length: usize,
    work: usize,
    term: impl Fn(usize) -> [f64; N] + Sync,
) -> [f64; N] {
    let add = |a: [f64; N], b: [f64; N]| std::array::from_fn(|at| a[at] + b[at]);
    reduce(length, block_length(work), |range| range.map(&term).fold([0.0; N], add), add)
}

/// Runs `task(start, chunk)` on each consecutive chunk, where `start` is its first index.
pub fn for_each_chunk<T: Send>(
    values: &mut [T],
    chunk: usize,
    task: impl Fn(usize, &mut [T]) + Sync,
) {
    if !values.is_empty() {
        visit_chunks(0, values, chunk.max(1), &task);
    }
}

fn visit_chunks<T: Send>(
    start: usize,
    values: &mut [T],
    chunk: usize,
    task: &(dyn Fn(usize, &mut [T]) + Sync),
) {
    if values.len() <= chunk {
        return task(start, values);
    }
    let middle = values.len().div_ceil(chunk) / 2 * chunk;
    let (left, right) = values.split_at_mut(middle);
    join(
        || visit_chunks(start, left, chunk, task),
        || visit_chunks(start + middle, right, chunk, task),
    );
}

/// The value in `cell`, which `make` may use the threads to make.
///
/// [`OnceLock::get_or_init`] could deadlock: a thread that waits inside `make` takes on other tasks,
/// and one of them may want the same cell.
#[inline]
pub fn cached<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

/// The consecutive blocks of a range, the last perhaps shorter.
#[inline]
pub fn blocks(range: Range<usize>, block: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let end = range.end;
    let block = block.max(1);
    range.step_by(block).map(move |start| start..end.min(start.saturating_add(block)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_can_be_asked_for_while_it_is_being_made() {
        let cell = OnceLock::new();
        assert_eq!(*cached(&cell, || cached(&cell, || 1) + 1), 1);
    }
}
