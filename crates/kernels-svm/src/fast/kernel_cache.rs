//! The kernel values that are kept in memory, within the user's `cache_bytes`.

use statlearn_compute::{parallel, try_huge_zeros};
use statlearn_core::{Features, Result};

use super::kernel_matrix::{KernelMatrix, LINE_MULTIPLE};
use crate::heartbeat::Heartbeat;
use crate::kernel::space::Space;
use crate::solvers::smo::problem::Limits;

/// An estimate of what it costs to look up a kernel value in main memory, in multiply-adds.
const LOOK_UP_COST: usize = 200;
/// The cost of a value between sparse rows of about 40 entries.
const LONG_SPARSE_ROW_COST: usize = 100;
/// Beside a stored matrix, one problem's working set gets at least one of this many parts of the cache.
const WORKING_SET_PARTS: usize = 8;
/// Problems whose matrices take less than this in all are solved on the calling thread.
const MIN_PARALLEL_BYTES: usize = 1 << 18;
/// Problems differ in difficulty, so each thread gets a few batches of them.
const BATCHES_PER_THREAD: usize = 4;
/// Later working sets are often larger than the first, so room is taken for this many times its lines.
const SPARE_ROOM: usize = 4;
const CACHE_LINE_BYTES: usize = 64;

/// The memory of the kernel matrix of so many points.
fn matrix_bytes(n_points: usize) -> usize {
    n_points.saturating_mul(KernelMatrix::stride(n_points)).saturating_mul(size_of::<f64>())
}

/// The most points whose kernel matrix fits in so many bytes.
pub(crate) fn capacity(cache_bytes: usize) -> usize {
    let side = (cache_bytes / size_of::<f64>()).isqrt().max(LINE_MULTIPLE);
    side - side % LINE_MULTIPLE
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reuse {
    OneProblem,
    ManyProblems,
}

/// Runs `work` on the kernel matrix of rows that have been through `ByRows`, with the cache that is left.
pub(crate) fn with_matrix<R: Send>(
    space: &Space,
    x: Features<'_>,
    limits: Limits<'_>,
    reuse: Reuse,
    work: impl FnOnce(&KernelMatrix<'_>, Limits<'_>) -> Result<R> + Send,
) -> Result<R> {
    let bytes = matrix_bytes(x.n_rows());
    parallel::enter(bytes, || {
        if space.is_precomputed() {
            // A symmetric matrix is read along whichever lines are contiguous.
            let is_by_columns = x.as_mat::<f64>().is_some_and(|x| x.row_stride() == 1);
            let x = if is_by_columns { x.transpose() } else { x };
            return work(&KernelMatrix::new(space, x)?, limits);
        }
        let matrix = KernelMatrix::new(space, x)?;
        if StoredMatrix::pays(&matrix, space, reuse, limits.cache_bytes) {
            let stored =
                StoredMatrix::new(&matrix, Heartbeat { monitor: limits.monitor, iterations: 0 })?;
            work(&stored.view(space)?, Limits { cache_bytes: limits.cache_bytes - bytes, ..limits })
        } else if matrix.gains_by_single_precision() {
            work(&matrix.with_single_precision(x)?, limits)
        } else {
            work(&matrix, limits)
        }
    })
}

/// Runs `task` on `0..n_tasks`, as many at once as the cache has room for. Each solves a problem of up
/// to `n_points`.
pub(crate) fn map_within_cache<R: Send>(
    n_tasks: usize,
    n_points: usize,
    cache_bytes: usize,
    task: impl Fn(usize) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let bytes = matrix_bytes(KernelMatrix::stride(n_points));
    let n_batches = if n_tasks.saturating_mul(bytes) < MIN_PARALLEL_BYTES {
        1
    } else {
        (cache_bytes / bytes).clamp(1, BATCHES_PER_THREAD * parallel::n_threads())
    };
    let batches = parallel::blocks(0..n_tasks, n_tasks.div_ceil(n_batches));
    let mut results = Vec::with_capacity(n_tasks);
    for batch in parallel::map(batches, |batch| batch.map(&task).collect::<Result<Vec<R>>>()) {
        results.extend(batch?);
    }
    Ok(results)
}

/// The whole kernel matrix, computed once.
struct StoredMatrix {
    values: Vec<f64>,
    stride: usize,
}

impl StoredMatrix {
    /// Whether a value costs more to compute than to look up, is used often, and leaves room for the solver.
    /// The benchmark `svm/2000x500/svc_ten_classes` and the workload `text-rbf` gain by it.
    pub fn pays(
        matrix: &KernelMatrix<'_>,
        space: &Space,
        reuse: Reuse,
        cache_bytes: usize,
    ) -> bool {
        let bytes = matrix_bytes(matrix.n_points());
        let cost = matrix.value_cost();
        match reuse {
            Reuse::ManyProblems => cost >= LOOK_UP_COST && bytes <= cache_bytes / 2,
            // Most long sparse rows end as support vectors, whose values SMO asks for several times.
            Reuse::OneProblem => {
                let room = cache_bytes - cache_bytes / WORKING_SET_PARTS;
                space.frame.is_none() && cost >= LONG_SPARSE_ROW_COST && bytes <= room
            }
        }
    }

    pub fn new(matrix: &KernelMatrix<'_>, heartbeat: Heartbeat<'_>) -> Result<Self> {
        let n_points = matrix.n_points();
        let stride = KernelMatrix::stride(n_points);
        let mut values = try_huge_zeros("the kernel cache", n_points, stride)?;
        matrix.fill_square(&Vec::from_iter(0..n_points), &mut values, heartbeat)?;
        Ok(Self { values, stride })
    }

    pub fn view<'a>(&'a self, space: &'a Space) -> Result<KernelMatrix<'a>> {
        Ok(KernelMatrix::precomputed(space, Features::row_major(&self.values, self.stride)?))
    }
}

/// The memory that holds the kernel matrix of one working set after another.
pub(crate) struct WorkingSetCache {
    values: Vec<f64>,
    max_values: usize,
}

impl WorkingSetCache {
    pub fn new(cache_bytes: usize) -> Self {
        Self { values: Vec::new(), max_values: cache_bytes / size_of::<f64>() }
    }

    /// Computes the matrix of some points, which were chosen from `n_active`.
    pub fn fill(
        &mut self,
        matrix: &KernelMatrix<'_>,
        points: &[usize],
        n_active: usize,
        heartbeat: Heartbeat<'_>,
    ) -> Result<&[f64]> {
        let stride = KernelMatrix::stride(points.len());
        // One more line leaves room to start on a cache line.
        if self.values.len() < (points.len() + 1) * stride {
            let n_lines = if points.len() == n_active {
                points.len()
            } else {
                (self.max_values / stride).clamp(points.len(), SPARE_ROOM * stride)
            };
            // The old memory is freed first, so that both are never held at once.
            self.values = Vec::new();
            self.values = try_huge_zeros("the kernel cache", n_lines + 1, stride)?;
        }
        let start = self.values.as_ptr().align_offset(CACHE_LINE_BYTES).min(stride);
        let square = &mut self.values[start..][..points.len() * stride];
        matrix.fill_square(points, square, heartbeat)?;
        Ok(square)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fast::kernel_matrix::Precision;
    use crate::testing::{assert_close, rbf_space, uniform_rows};

    #[test]
    fn a_stored_matrix_has_the_values_of_a_computed_one() -> Result<()> {
        let x = uniform_rows(1, 70, 4);
        let space = rbf_space(4);
        let heartbeat = Heartbeat::default();
        let computed = KernelMatrix::new(&space, x.view())?;
        let stored = StoredMatrix::new(&computed, heartbeat)?;
        let results = |matrix: &KernelMatrix<'_>| -> Result<Vec<f64>> {
            let points = [69, 3, 40];
            let terms = [(5, 2.0), (68, -1.0)].into_iter();
            let mut values = matrix.multiply(&points, terms, Precision::Double, heartbeat)?;
            values.extend(WorkingSetCache::new(8192).fill(matrix, &points, 70, heartbeat)?);
            Ok(values)
        };
        assert_close(&results(&stored.view(&space)?)?, &results(&computed)?, 1e-15);
        Ok(())
    }
}
