//! How large the Lanczos basis grows, when convergence is checked, and when the method gives up.

use statlearn_linalg_utils::SymmetricEigen;

/// On data, the operator is applied to about this many vectors for each eigenpair, and the next number more.
const VECTORS_PER_PAIR: usize = 6;
const EXTRA_VECTORS: usize = 100;
/// The basis takes at most 128 MiB, unless the pairs that are wanted need more.
const MAX_BASIS_ENTRIES: usize = 1 << 24;
/// The least basis holds the wanted pairs, a block to restart with, and two to make progress.
const MIN_SPARE_BLOCKS: usize = 3;
/// Orthogonalising a vector reads each entry of the basis twice, at half the speed of a dense product.
const COST_PER_BASIS_ENTRY: f64 = 4.0;
/// A check waits until the steps since the last have cost this many times as much as it will.
const STEPS_OVER_CHECK: f64 = 2.0;
/// Up to this size a check costs next to nothing, so there is one every few blocks.
const SMALL_BASIS: usize = 64;
const BLOCKS_BETWEEN_SMALL_CHECKS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Tuning {
    /// A smaller block needs fewer vectors in all, but more passes over the operator's memory.
    pub block_size: usize,
    /// The cost of applying the operator to one vector.
    pub cost_per_vector: f64,
    /// The cost after which another route would have been faster.
    pub budget: f64,
}

/// About how many vectors the operator is applied to, for `count` eigenpairs.
pub(crate) fn expected_vectors(count: usize) -> usize {
    VECTORS_PER_PAIR * count + EXTRA_VECTORS
}

/// The same in a good case: two thirds as many.
pub(crate) fn fewest_expected_vectors(count: usize) -> usize {
    2 * expected_vectors(count) / 3
}

/// The cost of applying the operator to one vector, and of orthogonalising it against `size` others.
pub(crate) fn step_cost(cost_per_vector: f64, dimension: usize, size: usize) -> f64 {
    cost_per_vector + COST_PER_BASIS_ENTRY * (dimension * size) as f64
}

/// Its methods take the `size` of the basis: the vectors that the operator has been applied to.
pub(crate) struct Schedule {
    tuning: Tuning,
    dimension: usize,
    count: usize,
    capacity: usize,
    total_cost: f64,
    cost_since_check: f64,
    /// Where a check costs more than the steps before it, there is still one at this size.
    next_checked_size: usize,
}

impl Schedule {
    /// For `count` eigenpairs beside `n_locked` others. `None` if the space is too small to iterate in.
    pub fn new(tuning: Tuning, dimension: usize, n_locked: usize, count: usize) -> Option<Self> {
        let spare = MIN_SPARE_BLOCKS * tuning.block_size;
        // With less than this, restarts would come so often that they discard most of the progress.
        let least_useful = 3 * count + 2 * spare;
        let within_memory = (MAX_BASIS_ENTRIES / dimension).max(least_useful);
        let within_space = (dimension - n_locked).saturating_sub(tuning.block_size);
        let capacity = (2 * expected_vectors(count)).min(within_memory).min(within_space);
        (capacity >= count + spare).then_some(Self {
            tuning,
            dimension,
            count,
            capacity,
            total_cost: 0.0,
            cost_since_check: 0.0,
            next_checked_size: fewest_expected_vectors(count),
        })
    }

    /// The greatest size.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn is_full(&self, size: usize) -> bool {
        size + self.tuning.block_size > self.capacity
    }

    pub fn is_check_due(&self, size: usize) -> bool {
        let block_size = self.tuning.block_size;
        let can_have_converged = size >= self.count + block_size;
        let is_paid_for = self.cost_since_check >= STEPS_OVER_CHECK * self.check_cost(size);
        let is_cheap =
            size <= SMALL_BASIS && size.is_multiple_of(BLOCKS_BETWEEN_SMALL_CHECKS * block_size);
        let is_overdue = size >= self.next_checked_size;
        self.is_full(size) || (can_have_converged && (is_paid_for || is_cheap || is_overdue))
    }

    /// The Ritz pairs that a check computes: those wanted and, for a restart, a third of the others.
    pub fn n_ritz_pairs(&self, size: usize) -> usize {
        if self.is_full(size) { self.count + (size - self.count) / 3 } else { self.count }
    }

    pub fn is_over_budget(&self) -> bool {
        self.total_cost > self.tuning.budget
    }

    pub fn record_step(&mut self, size: usize) {
        let Tuning { block_size, cost_per_vector, .. } = self.tuning;
        let cost = block_size as f64 * step_cost(cost_per_vector, self.dimension, size);
        self.total_cost += cost;
        self.cost_since_check += cost;
    }

    /// The next check comes, at the latest, when the basis has grown by a third.
    pub fn record_check(&mut self, size: usize) {
        self.total_cost += self.check_cost(size);
        self.cost_since_check = 0.0;
        self.next_checked_size = self.next_checked_size.max(size + size / 3);
    }

    fn check_cost(&self, size: usize) -> f64 {
        SymmetricEigen::work(size, self.count)
    }
}
