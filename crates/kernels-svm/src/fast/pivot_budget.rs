//! What the active-set method may spend: as much as SMO has, so that it at most doubles a fit's time.

use statlearn_core::Result;

use crate::heartbeat::Heartbeat;

/// The multiply-adds that an SMO step spends on each variable.
const STEP_COST: usize = 8;
/// A pivot makes this many passes over the variables, beside one for each member of the basis.
const PASSES_PER_PIVOT: usize = 4;
/// Its solves and its update of the factor cost this many times the square of the basis's size.
const SOLVES_PER_PIVOT: usize = 4;
const PIVOTS_BETWEEN_POLLS: usize = 64;

pub(crate) struct PivotBudget<'a> {
    n_variables: usize,
    max_pivots: usize,
    max_cost: usize,
    heartbeat: Heartbeat<'a>,
    pub pivots: usize,
    cost: usize,
}

impl<'a> PivotBudget<'a> {
    /// Up to `max_pivots`, at the cost of `smo_steps` on a working set of `n_variables`.
    pub fn new(
        n_variables: usize,
        max_pivots: usize,
        smo_steps: usize,
        heartbeat: Heartbeat<'a>,
    ) -> Self {
        let max_cost = smo_steps.saturating_mul(STEP_COST * n_variables);
        Self { n_variables, max_pivots, max_cost, heartbeat, pivots: 0, cost: 0 }
    }

    fn pivot_cost(&self, basis_size: usize) -> usize {
        (basis_size + PASSES_PER_PIVOT) * (self.n_variables + SOLVES_PER_PIVOT * basis_size)
    }

    pub fn can_afford(&self, n_pivots: usize, basis_size: usize) -> bool {
        n_pivots * self.pivot_cost(basis_size) <= self.max_cost
    }

    /// Counts one more pivot, if any is left. The error is a cancellation.
    pub fn take_pivot(&mut self, basis_size: usize) -> Result<bool> {
        if self.pivots >= self.max_pivots || self.cost >= self.max_cost {
            return Ok(false);
        }
        self.pivots += 1;
        self.cost += self.pivot_cost(basis_size);
        if self.pivots.is_multiple_of(PIVOTS_BETWEEN_POLLS) {
            self.heartbeat.poll()?;
        }
        Ok(true)
    }
}
