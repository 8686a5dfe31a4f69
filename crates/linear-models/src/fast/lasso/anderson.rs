//! Anderson's extrapolation of a slowly converging iteration (Bertrand and Massias, 2021).

use std::collections::VecDeque;

use statlearn_compute::slices::{add_scaled, dot, sum};
use statlearn_core::faer::Mat;
use statlearn_linalg_utils::Cholesky;

use crate::objective::elastic_net::ColumnPenalty;
use crate::solvers::proximal_newton::{Composite, Iterate, ROUNDING};
use crate::solvers::state::State;

/// The iterates that are mixed. More make the small system below ill-conditioned, and gain nothing.
const MEMORY: usize = 6;
/// Added to that system's diagonal, relatively, since successive changes are all but parallel.
const DAMPING: f64 = 1e-10;

struct Step {
    /// Where the step ended.
    state: Vec<f64>,
    /// How far it went, in any fixed linear measure.
    change: Vec<f64>,
    /// The products of `change` with itself and with each older one.
    products: Vec<f64>,
}

/// The recent steps, the newest first.
#[derive(Default)]
pub(crate) struct Anderson(VecDeque<Step>);

impl Anderson {
    /// Records a step. Returns the mix of the recent states whose changes cancel best; it may be
    /// worse than `state`, which the caller must check.
    pub(crate) fn extrapolate(&mut self, state: Vec<f64>, change: Vec<f64>) -> Option<Vec<f64>> {
        self.0.truncate(MEMORY - 1);
        let older = self.0.iter().map(|step| dot(&change, &step.change));
        let products = [dot(&change, &change)].into_iter().chain(older).collect();
        self.0.push_front(Step { state, change, products });
        let count = self.0.len();
        if count == 1 {
            return None;
        }

        // The weights c minimise ‖Σ cₖ·changeₖ‖ under Σ cₖ = 1, so they are in proportion to G⁻¹·1.
        let entry = |i: usize, j: usize| {
            self.0[i.min(j)].products[i.abs_diff(j)] * if i == j { 1.0 + DAMPING } else { 1.0 }
        };
        let mut weights = vec![1.0; count];
        Cholesky::new(Mat::from_fn(count, count, entry).as_ref())?.solve(&mut weights);
        let total = sum(&weights);
        let mut mixed = vec![0.0; self.0[0].state.len()];
        for (step, weight) in self.0.iter().zip(weights) {
            add_scaled(&mut mixed, weight / total, &step.state);
        }
        Some(mixed)
    }

    /// After a proximal Newton step from `before`, moves on to a mix of the recent states, if that is
    /// better and keeps the zeros.
    pub(crate) fn accelerate(
        &mut self,
        objective: &Composite<'_, [ColumnPenalty]>,
        before: &State,
        at: &mut Iterate,
    ) {
        let mut change = at.state.predictors();
        add_scaled(&mut change, -1.0, &before.predictors());
        let Some(values) = self.extrapolate(at.state.values.clone(), change) else { return };
        let mixed = State { values, ..at.state };
        let keeps_zeros = |output: usize| {
            let mut pairs = at.state.slopes(output).iter().zip(mixed.slopes(output));
            pairs.all(|(&slope, &mixed)| slope != 0.0 || mixed == 0.0)
        };
        if (0..mixed.n_outputs()).all(keeps_zeros) {
            let there = Iterate::new(mixed, objective.loss);
            if objective.value(&there) < objective.value(at) * (1.0 + ROUNDING) {
                *at = there;
                return;
            }
        }
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_steps_give_the_fixed_point_of_a_linear_map_of_the_plane() {
        let map = |x: &[f64]| vec![0.5 * x[0] + 1.0, -0.25 * x[1] + 5.0];
        let mut anderson = Anderson::default();
        let mut x = vec![0.0, 0.0];
        let mut mixed = None;
        for _ in 0..3 {
            let next = map(&x);
            mixed = anderson.extrapolate(next.clone(), vec![next[0] - x[0], next[1] - x[1]]);
            x = next;
        }
        let mixed = mixed.unwrap();
        assert!((mixed[0] - 2.0).abs() < 1e-7 && (mixed[1] - 4.0).abs() < 1e-7, "{mixed:?}");
    }
}
