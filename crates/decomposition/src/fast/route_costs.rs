//! The expected costs of forming a Gram matrix, and of iterating on the data instead.

use statlearn_core::{Features, Storage};
use statlearn_linalg_utils::SymmetricEigen;

use super::lanczos_schedule::{Tuning, expected_vectors, step_cost};
use super::leading::{UNCACHED_BLOCK_SIZE, leading_cost};
use crate::problem::Wanted;

/// Applying AᵀA to a vector takes two products, each at half the speed of a dense one.
const DENSE_COST_PER_ENTRY: f64 = 4.0;
/// Sparse products scatter, and their time goes to memory: for each stored value, and each line of x.
const SPARSE_COST_PER_VALUE: f64 = 20.0;
const SPARSE_COST_PER_LINE: f64 = 40.0;
/// Adding the product of two stored values to a Gram matrix.
const SPARSE_COST_PER_PAIR: f64 = 40.0;
/// Allocating, mirroring, centering and scaling one entry of a Gram matrix.
const COST_PER_GRAM_ENTRY: f64 = 100.0;
/// Lanczos on data makes about this many costly checks of convergence.
const N_CHECKS: f64 = 2.0;
/// Lanczos gives up if it will cost this many times as much as a Gram matrix should. A spectrum that
/// slows it down also slows the solver on that matrix.
const BUDGET_OVER_GRAM: f64 = 1.25;
/// The components that a fraction of the variance is assumed to need.
const ASSUMED_COUNT: usize = 32;

/// How to run Lanczos on the data, if that should be cheaper than a Gram matrix.
pub(super) fn lanczos_if_cheaper(x: Features<'_>, wanted: Wanted) -> Option<Tuning> {
    let (n, p) = x.shape();
    let size = n.min(p);
    let n_lines = n.max(p) as f64;
    let count = match wanted {
        Wanted::Count(count) => count.min(size),
        Wanted::Fraction(_) => ASSUMED_COUNT,
        Wanted::All => size,
    };
    let n_vectors = expected_vectors(count);
    if n_vectors > size {
        return None;
    }

    let n_gram_entries = (size as f64).powi(2);
    // By symmetry, only half of the entries are computed.
    let mut forming_cost = 0.5 * n_lines * n_gram_entries;
    let mut cost_per_vector = DENSE_COST_PER_ENTRY * n_lines * size as f64;
    if let Storage::Sparse(sparse) = x.storage() {
        let n_stored = sparse.n_stored() as f64;
        forming_cost = forming_cost.min(SPARSE_COST_PER_PAIR * n_stored * n_stored / n_lines);
        cost_per_vector = SPARSE_COST_PER_VALUE * n_stored + SPARSE_COST_PER_LINE * n_lines;
    }
    let gram_cost = forming_cost + COST_PER_GRAM_ENTRY * n_gram_entries + leading_cost(size, count);
    let lanczos_cost = n_vectors as f64 * step_cost(cost_per_vector, size, n_vectors)
        + N_CHECKS * SymmetricEigen::work(n_vectors, count);

    let budget = BUDGET_OVER_GRAM * gram_cost;
    let tuning = Tuning { block_size: UNCACHED_BLOCK_SIZE, cost_per_vector, budget };
    (lanczos_cost < gram_cost).then_some(tuning)
}

/// Whether Lanczos should iterate on the side of the rows. On that of the columns, dense data are read
/// once for both products, which makes up for vectors that are twice as long. The benchmark
/// `decomposition/sparse_wide/TruncatedSvd` gains by it.
pub(super) fn prefers_row_side(x: Features<'_>) -> bool {
    let (n, p) = x.shape();
    if x.is_sparse() { p > n } else { p > 2 * n }
}
