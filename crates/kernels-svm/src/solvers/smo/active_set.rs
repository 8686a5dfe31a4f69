//! The primal active-set method on a working set (Scheinberg, 2006).
//!
//! SMO moves two variables at a time, and zigzags without end where the kernel matrix is ill
//! conditioned, as under a linear kernel on unscaled columns. This method moves all the variables of a
//! *basis* at once, so that their slopes stay equal. It ends after finitely many pivots, at the exact
//! optimum. Each move is an exact line search, so rounding in the factor never raises the objective.

use statlearn_compute::selection::median;
use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::Result;
use statlearn_linalg_utils::UpdatableCholesky;

use super::problem::BOUND_ROUNDING;
use super::subproblem::Subproblem;
use crate::fast::pivot_budget::PivotBudget;

/// A variable that may move, and the interval on which the objective is smooth in it.
#[derive(Clone, Copy)]
struct Member {
    index: usize,
    lower: f64,
    upper: f64,
    /// What the term ε|β| adds to the residual there.
    offset: f64,
}

impl Member {
    /// The end of its interval that it meets when it moves at this rate.
    fn end(&self, rate: f64) -> f64 {
        if rate > 0.0 { self.upper } else { self.lower }
    }
}

/// What ended a move.
enum Stop {
    Minimum,
    /// The bound of the member at this position.
    Bound(usize),
    /// The direction gains nothing, or gains without limit.
    NoStep,
}

struct ActiveSet<'s, 'a> {
    set: &'s mut Subproblem<'a>,
    basis: Vec<Member>,
    /// Of K + ρ11ᵀ on the basis, which is positive definite just if K is so where Σβ is fixed.
    factor: UpdatableCholesky,
    rho: f64,
}

/// Pivots until the KKT violation is at most `tolerance`. Returns whether it got there.
pub(crate) fn solve(
    set: &mut Subproblem<'_>,
    tolerance: f64,
    budget: &mut PivotBudget<'_>,
) -> Result<bool> {
    let Some(mut method) = ActiveSet::of_free_variables(set, budget) else { return Ok(false) };
    // The violation between two variables is the sum of their distances from the intercept.
    let tolerance = tolerance / 2.0;
    while budget.take_pivot(method.basis.len())? {
        if method.slope_spread() > tolerance
            && let Stop::Bound(position) = method.newton_step()
        {
            method.leave(position);
            continue;
        }
        // A violation within the spread that is left in the basis is only rounding.
        let Some(violator) = method.worst_violator(method.slope_spread().max(tolerance)) else {
            return Ok(true);
        };
        if !method.enter(violator) {
            break;
        }
    }
    Ok(false)
}

impl<'s, 'a> ActiveSet<'s, 'a> {
    /// The first basis; `None` if it is too large for the budget.
    fn of_free_variables(set: &'s mut Subproblem<'a>, budget: &PivotBudget<'_>) -> Option<Self> {
        let n = set.n_variables();
        let rho = median(&set.diagonal[..n], None).filter(|&typical| typical > 0.0).unwrap_or(1.0);
        let free: Vec<usize> = (0..n).filter(|&index| set.variables[index].is_free()).collect();
        let mut method = Self { set, basis: Vec::new(), factor: UpdatableCholesky::default(), rho };
        for &index in &free {
            let is_positive = method.set.variables[index].beta > 0.0;
            method.join(method.member(index, is_positive));
            // About each free variable will need a pivot.
            if !budget.can_afford(free.len(), method.basis.len()) {
                return None;
            }
        }
        Some(method)
    }

    /// A variable on one side of the kink of ε|β|.
    fn member(&self, index: usize, is_positive: bool) -> Member {
        let variable = self.set.variables[index];
        let epsilon = self.set.epsilon;
        let whole = Member { index, lower: variable.lower, upper: variable.upper, offset: 0.0 };
        if epsilon == 0.0 {
            whole
        } else if is_positive {
            Member { lower: 0.0, offset: -epsilon, ..whole }
        } else {
            Member { upper: 0.0, offset: epsilon, ..whole }
        }
    }

    /// The rate at which the objective falls as a member rises.
    fn slope(&self, member: &Member) -> f64 {
        self.set.residuals[member.index] + member.offset
    }

    /// The mean slope in the basis. Without a basis, it is the greatest b that the KKT conditions allow.
    fn intercept(&self) -> f64 {
        if self.basis.is_empty() {
            let lows = (0..self.set.n_variables()).map(|index| self.set.slopes(index).low);
            return lows.fold(f64::MAX, f64::min);
        }
        self.basis.iter().map(|member| self.slope(member)).sum::<f64>() / self.basis.len() as f64
    }

    /// Each member's slope, less the intercept.
    fn reduced_slopes(&self, members: &[Member]) -> Vec<f64> {
        let intercept = self.intercept();
        members.iter().map(|member| self.slope(member) - intercept).collect()
    }

    /// The greatest distance of a slope in the basis from their mean.
    fn slope_spread(&self) -> f64 {
        self.reduced_slopes(&self.basis).into_iter().map(f64::abs).fold(0.0, f64::max)
    }

    /// K + ρ between one variable and the basis.
    fn column(&self, index: usize) -> Vec<f64> {
        let line = self.set.line(index);
        self.basis.iter().map(|member| line[member.index] + self.rho).collect()
    }

    /// Adds a member to the basis, unless it depends on the others.
    fn join(&mut self, member: Member) {
        if self.factor.push(&self.column(member.index), self.set.diagonal[member.index] + self.rho)
        {
            self.basis.push(member);
        }
    }

    fn leave(&mut self, position: usize) {
        self.basis.remove(position);
        self.factor.remove(position);
    }

    /// The d on the basis, with Σd = `total`, for which Kd is `right_side` plus a constant.
    fn direction(&self, right_side: Vec<f64>, total: f64) -> Vec<f64> {
        let mut d = right_side;
        let mut ones = vec![1.0; d.len()];
        self.factor.solve(&mut d);
        self.factor.solve(&mut ones);
        let multiplier = (total - d.iter().sum::<f64>()) / ones.iter().sum::<f64>();
        add_scaled(&mut d, multiplier, &ones);
        // Σβ must not drift with the rounding of the solves.
        let excess = (d.iter().sum::<f64>() - total) / d.len() as f64;
        d.iter_mut().for_each(|entry| *entry -= excess);
        d
    }

    /// Moves towards the point at which the slopes in the basis are equal.
    fn newton_step(&mut self) -> Stop {
        let direction = self.direction(self.reduced_slopes(&self.basis), 0.0);
        self.line_search(&self.basis.clone(), &direction)
    }

    /// The variable outside the basis that most violates the KKT conditions, if by more than `least`.
    fn worst_violator(&self, least: f64) -> Option<Member> {
        let intercept = self.intercept();
        let mut worst = None;
        let mut worst_violation = least;
        for index in 0..self.set.n_variables() {
            let violation = self.set.slopes(index).kkt_violation(intercept);
            if violation > worst_violation && self.basis.iter().all(|member| member.index != index)
            {
                worst = Some(index);
                worst_violation = violation;
            }
        }
        let index = worst?;
        let beta = self.set.variables[index].beta;
        let will_rise = self.set.slopes(index).up > intercept;
        Some(self.member(index, beta > 0.0 || (beta == 0.0 && will_rise)))
    }

    /// Moves a variable, and the basis with it so that its slopes stay equal. Returns whether that was
    /// possible.
    fn enter(&mut self, member: Member) -> bool {
        if self.basis.is_empty() {
            self.join(member);
            return !self.basis.is_empty();
        }
        let sign = (self.slope(&member) - self.intercept()).signum();
        let column = self.column(member.index).iter().map(|entry| -sign * entry).collect();
        let mut direction = self.direction(column, -sign);
        direction.push(sign);
        match self.line_search(&[&self.basis[..], &[member]].concat(), &direction) {
            Stop::NoStep => return false,
            // It crossed to its other bound, so the basis stays.
            Stop::Bound(position) if position == self.basis.len() => return true,
            Stop::Bound(position) => self.leave(position),
            Stop::Minimum => {}
        }
        self.join(member);
        true
    }

    /// Goes along a direction d to the minimum, or to the first bound before it.
    fn line_search(&mut self, members: &[Member], direction: &[f64]) -> Stop {
        let mut kd = vec![0.0; self.set.residuals.len()];
        for (member, &rate) in members.iter().zip(direction) {
            add_scaled(&mut kd, rate, self.set.line(member.index));
        }
        let slope = dot(direction, &self.reduced_slopes(members));
        let curvature = dot(direction, &Vec::from_iter(members.iter().map(|it| kd[it.index])));

        let mut step = if curvature > 0.0 { slope / curvature } else { f64::INFINITY };
        let mut stop = Stop::Minimum;
        for (position, (member, &rate)) in members.iter().zip(direction).enumerate() {
            let step_to_bound = (member.end(rate) - self.set.variables[member.index].beta) / rate;
            if rate != 0.0 && step_to_bound <= step {
                step = step_to_bound;
                stop = Stop::Bound(position);
            }
        }
        let can_step = slope > 0.0 && step.is_finite() && curvature.is_finite();
        if !can_step {
            return Stop::NoStep;
        }
        for (member, &rate) in members.iter().zip(direction) {
            let before = self.set.variables[member.index].beta;
            let after = before + step * rate;
            let rounding = BOUND_ROUNDING * before.abs().max(after.abs());
            let is_at_end = rate != 0.0 && (after - member.end(rate)).abs() <= rounding;
            let beta = if is_at_end { member.end(rate) } else { after };
            self.set.set_beta(member.index, beta.clamp(member.lower, member.upper));
        }
        add_scaled(&mut self.set.residuals, -step, &kd);
        stop
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fast::pair_selection::solve_by_pairs;
    use crate::heartbeat::Heartbeat;
    use crate::solvers::smo::problem::Variable;
    use crate::testing::{assert_close, rbf_square, uniform};

    #[test]
    fn pivots_reach_the_optimum_that_smo_does() -> Result<()> {
        let n = 40;
        let matrix = rbf_square(n)?;
        let regression = || {
            let variables = vec![Variable::zero_within(-1.0, 1.0); n];
            Subproblem::new(&matrix, variables, uniform(2, n).into_iter(), 0.1)
        };
        let betas = |set: &Subproblem<'_>| Vec::from_iter(set.variables.iter().map(|it| it.beta));
        let mut by_pairs = regression();
        solve_by_pairs(&mut by_pairs, 1e-13, 1_000_000);
        let mut by_pivots = regression();
        let mut budget = PivotBudget::new(n, 1000, 1_000_000, Heartbeat::default());
        assert!(solve(&mut by_pivots, 1e-13, &mut budget)?);
        assert_close(&betas(&by_pivots), &betas(&by_pairs), 1e-9);
        Ok(())
    }
}
