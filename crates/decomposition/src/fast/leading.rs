//! The leading eigenpairs of a matrix in memory: by Lanczos if they are few, or else by the dense solver.
//!
//! The benchmark `decomposition/square/KernelPca` gains by Lanczos.

use statlearn_compute::Design;
use statlearn_core::faer::MatRef;
use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::SymmetricEigen;

use super::lanczos_schedule::{Tuning, fewest_expected_vectors, step_cost};
use crate::keep::Keep;
use crate::solvers::lanczos::Lanczos;

/// A product with a thin block runs at half the speed of a dense one.
const COST_PER_ENTRY: f64 = 2.0;
/// Even one eigenpair takes products with 32 vectors or so.
const MIN_COST_PER_ENTRY: usize = 64;
/// Lanczos makes about this many costly checks of convergence.
const N_CHECKS: f64 = 3.0;
/// Lanczos may run out of its budget, so it is tried only if it should cost under this fraction of it.
const MAX_COST_FRACTION: f64 = 0.7;
/// A matrix of more rows than this is read from main memory, so a larger block pays.
const MAX_CACHED_SIZE: usize = 1500;
const CACHED_BLOCK_SIZE: usize = 4;
pub(super) const UNCACHED_BLOCK_SIZE: usize = 8;
/// Where a sum decides how many pairs are kept, this many are tried first.
const FIRST_COUNT: usize = 16;
/// More pairs than any matrix in memory has.
const MAX_ADDED_PAIRS: f64 = 1e9;

pub(crate) fn leading_eigenpairs(
    matrix: MatRef<'_, f64>,
    keep: Keep,
    monitor: Monitor<'_>,
) -> Result<SymmetricEigen> {
    let size = matrix.nrows();
    let max_count = match keep {
        Keep::Count(count) => count,
        Keep::Sum(_) => size,
    };
    let dense_cost = SymmetricEigen::work(size, max_count);
    let by_lanczos_if_cheaper = |count: usize| {
        if count < size && leading_cost(size, count) < MAX_COST_FRACTION * dense_cost {
            by_lanczos(matrix, count, dense_cost, monitor)
        } else {
            Ok(None)
        }
    };
    match find_enough(keep, by_lanczos_if_cheaper)? {
        Some(eigen) => Ok(eigen),
        None => Ok(keep.truncate(SymmetricEigen::leading(matrix, max_count)?)),
    }
}

fn by_lanczos(
    matrix: MatRef<'_, f64>,
    count: usize,
    budget: f64,
    monitor: Monitor<'_>,
) -> Result<Option<SymmetricEigen>> {
    let dimension = matrix.nrows();
    let block_size =
        if dimension > MAX_CACHED_SIZE { UNCACHED_BLOCK_SIZE } else { CACHED_BLOCK_SIZE };
    let tuning = Tuning { block_size, cost_per_vector: product_cost(dimension), budget };
    let design = Design::plain(matrix.into());
    let operator = |block: MatRef<'_, f64>| design.transpose_times(block);
    Lanczos { operator: &operator, dimension, tuning, monitor }.leading(count)
}

fn product_cost(size: usize) -> f64 {
    COST_PER_ENTRY * (size * size) as f64
}

/// What even a few eigenpairs cost.
pub(crate) fn least_cost(size: usize) -> usize {
    MIN_COST_PER_ENTRY * size * size
}

/// The expected cost of [`leading_eigenpairs`].
pub(super) fn leading_cost(size: usize, count: usize) -> f64 {
    let n_vectors = fewest_expected_vectors(count);
    let steps = n_vectors as f64 * step_cost(product_cost(size), size, n_vectors);
    let checks = N_CHECKS * SymmetricEigen::work(n_vectors, count);
    SymmetricEigen::work(size, count).min(steps + checks)
}

/// Asks `find` for ever more eigenpairs, until they are enough or it gives up.
pub(super) fn find_enough(
    keep: Keep,
    find: impl Fn(usize) -> Result<Option<SymmetricEigen>>,
) -> Result<Option<SymmetricEigen>> {
    let goal = match keep {
        Keep::Count(count) => return find(count),
        Keep::Sum(goal) => goal,
    };
    let mut count = FIRST_COUNT;
    while let Some(eigen) = find(count)? {
        if keep.count_among(&eigen.values).is_some() {
            return Ok(Some(keep.truncate(eigen)));
        }
        // No later eigenvalue is larger than the last, which bounds how many are missing.
        let shortfall = goal - eigen.values.iter().sum::<f64>();
        let least_missing = shortfall / eigen.values[count - 1].max(f64::MIN_POSITIVE);
        // Twice that many are added, and the count at least doubles, so that few tries are wasted.
        count += (2.0 * least_missing).clamp(count as f64, MAX_ADDED_PAIRS) as usize;
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use statlearn_core::faer::Mat;

    use super::*;
    use crate::testing::assert_same_eigenpairs;

    #[test]
    fn lanczos_gives_the_pairs_of_the_dense_solver() -> Result<()> {
        let matrix = Mat::from_fn(200, 200, |i, j| 0.9_f64.powi(i.abs_diff(j) as i32));
        let matrix = matrix.as_ref();
        let all = SymmetricEigen::new(matrix)?;
        // The trace is 200, and this sum takes more pairs than the first try finds.
        for keep in [Keep::Count(5), Keep::Sum(160.0)] {
            let find = |count| by_lanczos(matrix, count, f64::INFINITY, Monitor::default());
            assert_same_eigenpairs(&find_enough(keep, find)?.unwrap(), &keep.truncate(all.clone()));
        }
        assert!(Keep::Sum(160.0).count_among(&all.values) > Some(FIRST_COUNT));
        Ok(())
    }
}
