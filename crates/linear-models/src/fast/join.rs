//! Two tasks at once, where they are large enough.

use statlearn_compute::parallel;

/// As [`parallel::join`], for tasks of about `work` multiply-adds each. Small ones start no thread.
pub(crate) fn join_sized<A: Send, B: Send>(
    work: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if parallel::block_length(work) > 1 {
        (first(), second())
    } else {
        parallel::join(first, second)
    }
}
