//! The decomposition method with shrinking (Joachims, 1999), for the dual [`problem`](super::problem).
//!
//! While the KKT conditions are violated:
//!
//! 1. Shrink: drop the variables that are firmly at a bound.
//! 2. Select a working set B from the others.
//! 3. Solve the problem on B, with the other variables fixed.
//! 4. Update the gradient.
//!
//! The gradient of every variable is then computed afresh, and only that can end the fit.

use statlearn_core::Result;

use super::hard_margin;
use super::iterate::{Iterate, Kkt};
use super::problem::{Limits, Problem, Solution};
use crate::fast::gradient::Gradient;
use crate::fast::kernel_matrix::KernelMatrix;
use crate::fast::subproblem_route::SubproblemSolver;
use crate::fast::working_set::{WorkingSetPolicy, shrink};

/// The active variables are solved to this fraction of the tolerance. The rest is room for rounding,
/// and for the variables that were dropped.
const TARGET_FRACTION: f64 = 0.9;
/// Where the tolerance is under this many rounding errors, a fresh gradient may never confirm it.
const LEAST_ROUNDINGS_IN_TOLERANCE: f64 = 100.0;
/// The fit then gives up after this many fresh gradients.
const MAX_NOISY_CHECKS: usize = 5;

struct Decomposition<'a> {
    iterate: Iterate<'a>,
    gradient: Gradient<'a>,
    working_sets: WorkingSetPolicy,
    subproblems: SubproblemSolver<'a>,
    /// Whether rounding leaves no way forward.
    has_stalled: bool,
}

pub(crate) fn solve(
    problem: &Problem,
    matrix: &KernelMatrix<'_>,
    limits: Limits<'_>,
) -> Result<Solution> {
    let method = Decomposition {
        iterate: Iterate::new(problem, limits),
        gradient: Gradient::new(matrix),
        working_sets: WorkingSetPolicy::new(matrix.value_cost(), limits.cache_bytes),
        subproblems: SubproblemSolver::new(matrix, limits.cache_bytes),
        has_stalled: false,
    };
    method.run(limits.tolerance * problem.unit)
}

impl Decomposition<'_> {
    fn run(mut self, tolerance: f64) -> Result<Solution> {
        let mut n_noisy_checks = 0;
        loop {
            self.gradient.recompute(&mut self.iterate)?;
            let kkt = self.iterate.kkt();
            if kkt.violation <= tolerance || self.must_stop() || n_noisy_checks == MAX_NOISY_CHECKS
            {
                return Ok(self.iterate.into_solution(kkt));
            }
            self.solve_active(kkt, TARGET_FRACTION * tolerance)?;
            self.gradient.keep_double_precision();
            if tolerance < LEAST_ROUNDINGS_IN_TOLERANCE * self.iterate.rounding_error() {
                n_noisy_checks += 1;
            }
        }
    }

    /// Steps 1 to 4, until the violation among the active variables is at most `target`.
    fn solve_active(&mut self, mut kkt: Kkt, mut target: f64) -> Result<()> {
        self.working_sets.restart(kkt);
        while kkt.violation > target && !self.must_stop() {
            let iterate = &mut self.iterate;
            let steps_before = iterate.steps;

            shrink(iterate, kkt);
            let working_set = self.working_sets.select(iterate, kkt);
            let precision = self.gradient.precision(iterate);
            let changes = self.subproblems.solve(iterate, &working_set, kkt, target)?;
            self.gradient.update(iterate, &working_set, &changes, precision)?;
            hard_margin::rescale(iterate)?;

            let rounding_error = iterate.rounding_error();
            self.has_stalled =
                iterate.steps == steps_before || rounding_error > iterate.problem.unit;
            target = target.max(rounding_error);
            kkt = iterate.kkt();
            self.working_sets.record(iterate, working_set.len(), changes.len(), kkt);
        }
        Ok(())
    }

    fn must_stop(&self) -> bool {
        self.has_stalled || self.iterate.steps_left() == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solvers::smo::objectives::Objectives;
    use crate::testing::{classification, limits, rbf_space, uniform_rows};

    #[test]
    fn working_sets_of_any_size_close_the_duality_gap() -> Result<()> {
        let x = uniform_rows(1, 700, 3);
        let space = rbf_space(3);
        let matrix = KernelMatrix::new(&space, x.view())?;
        let problem = classification(&x, 2.0);
        for cache_bytes in [1 << 13, 1 << 17, 1 << 28] {
            let solution = solve(&problem, &matrix, Limits { cache_bytes, ..limits(1e-9) })?;
            let Objectives { primal, dual, .. } = Objectives::new(&problem, &solution);
            assert!(solution.kkt_violation <= 1e-9);
            assert!(solution.betas.iter().sum::<f64>().abs() < 1e-10);
            assert!((primal - dual).abs() < 1e-8 * primal);
        }
        Ok(())
    }
}
