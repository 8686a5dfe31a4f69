//! The best of several starts of a local search.

use statlearn_compute::parallel;
use statlearn_core::Result;

/// Above this many rows, a start keeps the threads busy by itself, and its buffers are large.
const MANY_ROWS: usize = 20_000;
const TYPICAL_ITERATIONS: usize = 10;
/// Each task holds a result until it is compared, so this bounds the memory.
const MOST_TASKS: usize = 64;

/// What decides whether starts run side by side.
#[derive(Clone, Copy)]
pub(crate) struct StartCost {
    n_rows: usize,
    /// About the multiply-adds of one start.
    pub work: usize,
}

impl StartCost {
    /// For a start whose iterations each take `pass_work` multiply-adds.
    pub fn of_passes(n_rows: usize, pass_work: usize) -> Self {
        Self { n_rows, work: pass_work.saturating_mul(TYPICAL_ITERATIONS) }
    }

    fn starts_per_task(self, n_starts: usize) -> usize {
        if self.n_rows > MANY_ROWS { n_starts } else { parallel::block_length(self.work) }
    }
}

/// Runs `attempt` on each start, and keeps the result of least `loss`, the earliest of equals. Any
/// error ends the search.
pub(crate) fn best_of<R: Send, L: PartialOrd>(
    n_starts: usize,
    cost: StartCost,
    attempt: impl Fn(usize) -> Result<R> + Sync,
    loss: impl Fn(&R) -> L + Sync,
) -> Result<R> {
    let better = |a: R, b: R| if loss(&b) < loss(&a) { b } else { a };
    parallel::reduce(
        n_starts,
        cost.starts_per_task(n_starts).max(n_starts / MOST_TASKS),
        |starts| {
            let first = attempt(starts.start)?;
            starts.skip(1).try_fold(first, |best, start| Ok(better(best, attempt(start)?)))
        },
        |left, right| Ok(better(left?, right?)),
    )
}

/// Runs `attempt` on each start, side by side where [`best_of`] would.
pub(crate) fn each<S: Send, R: Send>(
    starts: Vec<S>,
    cost: StartCost,
    attempt: impl Fn(S) -> R + Sync,
) -> Vec<R> {
    if starts.len() <= cost.starts_per_task(starts.len()) {
        return starts.into_iter().map(attempt).collect();
    }
    parallel::map(starts, attempt)
}
