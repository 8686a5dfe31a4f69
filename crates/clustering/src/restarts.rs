//! The best of several starts of a local search.

use statlearn_compute::parallel;
use statlearn_core::Result;

/// Above this many rows, a start keeps the threads busy by itself, and its buffers are large.
const MANY_ROWS: usize = 20_000;

/// Runs `attempt` on each start, and keeps the result of least `loss`, the earliest of equals.
///
/// A start costs about `work` multiply-adds. Any error ends the search.
pub(crate) fn best_of<R: Send, L: PartialOrd>(
    starts: usize,
    (n_rows, work): (usize, usize),
    attempt: impl Fn(usize) -> Result<R> + Sync,
    loss: impl Fn(&R) -> L + Sync,
) -> Result<R> {
    let better = |a: R, b: R| if loss(&b) < loss(&a) { b } else { a };
    let block = if n_rows > MANY_ROWS { starts } else { parallel::block_length(work) };
    parallel::reduce(
        starts,
        block.max(starts / 64),
        |range| {
            let first = attempt(range.start)?;
            range.skip(1).try_fold(first, |best, start| Ok(better(best, attempt(start)?)))
        },
        |left, right| Ok(better(left?, right?)),
    )
}

/// Runs `attempt` on each start, side by side where [`best_of`] would.
pub(crate) fn each<S: Send, R: Send>(
    starts: Vec<S>,
    (n_rows, work): (usize, usize),
    attempt: impl Fn(S) -> R + Sync,
) -> Vec<R> {
    if n_rows > MANY_ROWS || starts.len() <= parallel::block_length(work) {
        return starts.into_iter().map(attempt).collect();
    }
    parallel::map(starts, attempt)
}
