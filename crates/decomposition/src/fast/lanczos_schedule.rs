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
const STEPS_OVER_CHECK: f64 = 8.0;
/// Up to this size a check costs next to nothing, so there is one every few blocks.
const SMALL_BASIS: usize = 64;
const BLOCKS_BETWEEN_SMALL_CHECKS: usize = 4;
/// After this many blocks, the Ritz values show how flat the spectrum is.
const BLOCKS_BEFORE_FORECAST: usize = 8;
/// The vectors that are needed, over those expected, where the forecast's relative gap is 1. On spectra
/// of noise and of power laws it was 0.6 to 0.9.
const VECTORS_AT_UNIT_GAP: f64 = 0.75;
/// Ritz values this close are copies of one eigenvalue, which converge at once.
const TIED_GAP: f64 = 1e-6;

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
    n_steps: usize,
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
        let capacity =
            expected_vectors(count).max(least_useful).min(within_memory).min(within_space);
        (capacity >= count + spare).then_some(Self {
            tuning,
            dimension,
            count,
            capacity,
            n_steps: 0,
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

    /// Past a good forecast, convergence should be near, so it goes on up to twice the budget.
    pub fn is_over_budget(&self) -> bool {
        self.total_cost > 2.0 * self.tuning.budget
    }

    /// It is made once, before any restart, and only if it costs little beside the steps.
    pub fn is_forecast_due(&self, size: usize) -> bool {
        self.n_steps == BLOCKS_BEFORE_FORECAST
            && size == self.n_steps * self.tuning.block_size
            && self.total_cost >= STEPS_OVER_CHECK * SymmetricEigen::work(size, size)
    }

    /// Whether all the Ritz pairs show a spectrum so flat that convergence would pass the budget.
    ///
    /// They are the nodes of a Gaussian quadrature of the spectrum, whose weights are their squared
    /// entries in the random first block (Golub and Meurant, 2010). That gives the gap from the last wanted
    /// eigenvalue to those that a restart discards, and the steps go as its inverse root.
    pub fn foresees_overrun(&self, ritz: &SymmetricEigen) -> bool {
        let Tuning { block_size, cost_per_vector, budget } = self.tuning;
        let size = ritz.values.len();
        let node_at = |rank: usize| {
            let mut weight = 0.0;
            ritz.vectors.subrows(0, block_size).col_iter().position(|entries| {
                weight += entries.squared_norm_l2() / block_size as f64;
                weight * self.dimension as f64 >= rank as f64
            })
        };
        // Under a steep spectrum the last few nodes stand for nearly all eigenvalues, and show no gap.
        let discarded = node_at(3 * self.count + 2 * block_size).filter(|&node| node <= size / 2);
        let (Some(wanted), Some(discarded)) = (node_at(self.count), discarded) else {
            return false;
        };
        // The k-th Ritz value is never above the k-th eigenvalue.
        let gap = ritz.values[wanted.min(self.count - 1)] / ritz.values[discarded] - 1.0;
        let n_vectors = VECTORS_AT_UNIT_GAP * expected_vectors(self.count) as f64 / gap.sqrt();
        let is_tied = gap < TIED_GAP;
        !is_tied && n_vectors * step_cost(cost_per_vector, self.dimension, self.capacity) > budget
    }

    pub fn record_step(&mut self, size: usize) {
        let Tuning { block_size, cost_per_vector, .. } = self.tuning;
        let cost = block_size as f64 * step_cost(cost_per_vector, self.dimension, size);
        self.n_steps += 1;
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
