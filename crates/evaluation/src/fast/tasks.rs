//! Parallel tasks: their sizes, their order, and the merging of their sums.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use statlearn_compute::parallel;
use statlearn_core::{Error, Result};

/// The rows in one task of a cheap pass.
pub(crate) const TASK_ROWS: usize = 1 << 16;
/// What a distance costs beyond one multiply-add for each feature: its root, and its part in a sum.
const DISTANCE_OVERHEAD: usize = 8;

/// How many items make a task, if each takes so many distances.
pub(crate) fn items_per_task(n_distances: usize, n_features: usize) -> usize {
    parallel::block_length(n_distances.saturating_mul(n_features + DISTANCE_OVERHEAD))
}

/// Merges two tasks' sums.
pub(crate) fn add_all(mut sums: Vec<f64>, others: Vec<f64>) -> Vec<f64> {
    for (sum, other) in sums.iter_mut().zip(others) {
        *sum += other;
    }
    sums
}

/// How many rows make a task that copies them: 128 KiB, which stays in the cache.
pub(crate) fn rows_per_tile(n_columns: usize) -> usize {
    const TILE_ENTRIES: usize = 1 << 14;
    TILE_ENTRIES.div_ceil(n_columns)
}

/// Runs `task` on `0..n_tasks`, and returns all results, or the first task that failed with its error.
///
/// Each thread runs one task at a time, which bounds the memory. Tasks start in order, so all those before a
/// failed one are finished: the first failure is the same at any thread count.
pub(crate) fn run_until_failure<R: Send>(
    n_tasks: usize,
    task: impl Fn(usize) -> Result<R> + Sync,
) -> std::result::Result<Vec<R>, (usize, Error)> {
    let next = AtomicUsize::new(0);
    let has_failed = AtomicBool::new(false);
    let work = |_| {
        let mut results = Vec::new();
        while !has_failed.load(Relaxed) {
            let index = next.fetch_add(1, Relaxed);
            if index >= n_tasks {
                break;
            }
            let result = task(index);
            has_failed.fetch_or(result.is_err(), Relaxed);
            results.push((index, result));
        }
        results
    };
    let workers = 0..parallel::n_threads().min(n_tasks);
    let mut results = Vec::from_iter(parallel::map(workers, work).into_iter().flatten());
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(index, result)| result.map_err(|error| (index, error))).collect()
}
