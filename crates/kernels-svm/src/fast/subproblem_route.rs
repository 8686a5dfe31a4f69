//! Which method solves a working set, and how far.

use statlearn_core::Result;

use super::kernel_cache::WorkingSetCache;
use super::kernel_matrix::KernelMatrix;
use super::pair_selection::solve_by_pairs;
use super::pivot_budget::PivotBudget;
use super::working_set::SMALL_PROBLEM;
use crate::solvers::smo::active_set;
use crate::solvers::smo::iterate::{Iterate, Kkt};
use crate::solvers::smo::subproblem::Subproblem;

/// A working set that is only a part of the problem is solved to this fraction of the violation. More
/// accuracy would be undone by the next one.
const PARTIAL_TOLERANCE: f64 = 0.15;
/// SMO has stalled after this many steps for each variable.
const STALLED_STEPS: usize = 30;
const STEPS_BETWEEN_POLLS: usize = 10_000;
/// With at most this many free variables, the exact end of a small problem costs less than SMO did.
const FEW_FREE: usize = 64;
/// The violation, in the problem's unit, at which a small problem ends: a hundred or so rounding errors.
const EXACT: f64 = 1e-14;

pub(crate) struct SubproblemSolver<'a> {
    matrix: &'a KernelMatrix<'a>,
    cache: WorkingSetCache,
    /// Whether SMO has stalled, and the active-set method has solved every working set since.
    prefers_pivots: bool,
}

impl<'a> SubproblemSolver<'a> {
    pub fn new(matrix: &'a KernelMatrix<'a>, cache_bytes: usize) -> Self {
        Self { matrix, cache: WorkingSetCache::new(cache_bytes), prefers_pivots: false }
    }

    /// Moves the variables of a working set, and their residuals, towards a violation of `target`.
    /// Returns (index, Δβ) for each that moved.
    pub fn solve(
        &mut self,
        iterate: &mut Iterate<'_>,
        working_set: &[usize],
        kkt: Kkt,
        target: f64,
    ) -> Result<Vec<(usize, f64)>> {
        let n_active = iterate.active.len();
        let is_partial = working_set.len() < n_active && !self.prefers_pivots;
        let tolerance =
            if is_partial { target.max(PARTIAL_TOLERANCE * kkt.violation) } else { target };

        let points = Vec::from_iter(working_set.iter().map(|&index| iterate.problem.points[index]));
        let square = self.cache.fill(self.matrix, &points, n_active, iterate.heartbeat())?;
        let variables = working_set.iter().map(|&index| iterate.variables[index]).collect();
        let residuals = working_set.iter().map(|&index| iterate.residuals[index]);
        let mut set = Subproblem::new(square, variables, residuals, iterate.problem.epsilon);

        let steps_per_variable = if self.prefers_pivots { 1 } else { STALLED_STEPS };
        let has_stalled = run_smo(&mut set, iterate, tolerance, steps_per_variable)?;
        let n_free = set.variables.iter().filter(|variable| variable.is_free()).count();
        let is_small = iterate.variables.len() <= SMALL_PROBLEM && n_free <= FEW_FREE;
        if has_stalled || is_small {
            let tolerance =
                if is_small { tolerance.min(EXACT * iterate.problem.unit) } else { tolerance };
            let is_solved = run_pivots(&mut set, iterate, tolerance)?;
            self.prefers_pivots = is_solved && (has_stalled || self.prefers_pivots);
        }
        Ok(write_back(&set, working_set, iterate))
    }
}

/// Returns whether it ran out of steps.
fn run_smo(
    set: &mut Subproblem<'_>,
    iterate: &mut Iterate<'_>,
    tolerance: f64,
    steps_per_variable: usize,
) -> Result<bool> {
    let mut steps_left = iterate.steps_left().min(steps_per_variable * set.residuals.len());
    while steps_left > 0 {
        let allowed = steps_left.min(STEPS_BETWEEN_POLLS);
        let taken = solve_by_pairs(set, tolerance, allowed);
        iterate.add_steps(taken)?;
        if taken < allowed {
            return Ok(false);
        }
        steps_left -= taken;
    }
    Ok(true)
}

/// Returns whether it met the tolerance.
fn run_pivots(set: &mut Subproblem<'_>, iterate: &mut Iterate<'_>, tolerance: f64) -> Result<bool> {
    let padded_size = set.residuals.len();
    let max_pivots = iterate.steps_left().min(STALLED_STEPS * padded_size);
    let smo_steps = iterate.steps.max(STALLED_STEPS * padded_size.max(SMALL_PROBLEM));
    let mut budget = PivotBudget::new(padded_size, max_pivots, smo_steps, iterate.heartbeat());
    let is_solved = active_set::solve(set, tolerance, &mut budget)?;
    iterate.steps += budget.pivots;
    Ok(is_solved)
}

fn write_back(
    set: &Subproblem<'_>,
    working_set: &[usize],
    iterate: &mut Iterate<'_>,
) -> Vec<(usize, f64)> {
    let mut changes = Vec::new();
    for (place, &index) in working_set.iter().enumerate() {
        let change = set.variables[place].beta - iterate.variables[index].beta;
        if change != 0.0 {
            changes.push((index, change));
        }
        iterate.variables[index] = set.variables[place];
        iterate.residuals[index] = set.residuals[place];
        iterate.diagonal[index] = set.diagonal[place].abs();
    }
    changes
}
