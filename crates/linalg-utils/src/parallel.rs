//! Threads, from the caller's rayon pool, or none without the `rayon` feature.
//!
//! Work is cut into blocks by its size alone and merged in a fixed order, so a result has the same
//! bits at every thread count. Work of a single block never leaves the calling thread.

use std::ops::Range;

/// The multiply-adds below which a task is not worth handing to another thread.
const TASK_WORK: usize = 1 << 19;

/// How many items make a worthwhile task, if each takes about `work` multiply-adds.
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
    reduce_range(0..length, block.max(1), &map, &merge)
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
    let mut slots: Vec<_> = items.into_iter().map(|item| (Some(item), None)).collect();
    for_each_chunk(&mut slots, 1, |_, slot| slot[0].1 = slot[0].0.take().map(&task));
    slots.into_iter().filter_map(|(_, result)| result).collect()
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

/// The consecutive blocks of a range, the last perhaps shorter.
pub fn blocks(range: Range<usize>, block: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let (end, block) = (range.end, block.max(1));
    range.step_by(block).map(move |start| start..end.min(start.saturating_add(block)))
}
