//! Tells a GLM's best fit from a drift towards infinite coefficients.
//!
//! A row that is fitted ever more exactly loses its curvature, and keeps the Newton decrement tiny
//! however far it has to go. That happens under separation, and for a while with a wild entry.

use statlearn_core::Result;

use super::problem::Problem;
use super::separation;
use crate::objective::likelihood::Point;
use crate::solvers::newton::{Accuracy, Safeguard, Verdict};

/// How long a step may go on moving saturated rows, with nothing left to gain, before that counts as
/// separation. A wild column is exempt: an entry of 10ᵏ drifts for about 2.3·k steps without any.
const MOST_DRIFTING_STEPS: usize = 40;

/// A drifting linear predictor moves by about 1 at each step, and its exponential underflows
/// before it reaches 1,000. Any other relative move is far smaller once the decrement is spent.
const DRIFT: f64 = 1e-4;

/// With an old Hessian, separation is looked for once in this many steps, since that takes two passes.
const SEPARATION_PERIOD: usize = 8;

pub(crate) struct DriftCheck<'p, 'a> {
    problem: &'p Problem<'a>,
    n_steps: usize,
    n_drifting_steps: usize,
}

impl<'p, 'a> DriftCheck<'p, 'a> {
    pub(crate) fn new(problem: &'p Problem<'a>) -> Self {
        Self { problem, n_steps: 0, n_drifting_steps: 0 }
    }

    /// The most that a step moves a linear predictor, as a share of 1 + its size, under a link
    /// that lets it drift.
    fn longest_move(&self, at: &Point, step: &[f64]) -> Result<f64> {
        let loss = self.problem.loss;
        if !loss.family().link().is_logarithmic() {
            return Ok(0.0);
        }
        let eta = self.problem.predictors(&at.theta)?;
        let moves = self.problem.predictors(step)?;
        let counted = (0..eta.len()).filter(|at| loss.weight(at % loss.n_rows()) > 0.0);
        Ok(counted.map(|at| moves[at].abs() / (1.0 + eta[at].abs())).fold(0.0, f64::max))
    }
}

impl Safeguard for DriftCheck<'_, '_> {
    fn judge(
        &mut self,
        at: &Point,
        step: &[f64],
        is_small: bool,
        hessian: Accuracy,
    ) -> Result<Verdict> {
        self.n_steps += 1;
        let may_be_separated = self.problem.may_be_separated(at);
        if may_be_separated && (hessian.is_best || self.n_steps.is_multiple_of(SEPARATION_PERIOD)) {
            separation::check(self.problem, &at.theta, step)?;
        }
        if !is_small {
            return Ok(Verdict::NotYet);
        }
        if !(may_be_separated || hessian.is_volatile) {
            return Ok(Verdict::Converged);
        }
        if !hessian.is_best {
            return Ok(Verdict::Unconfirmed);
        }
        if !((hessian.is_exact || hessian.is_volatile) && self.longest_move(at, step)? > DRIFT) {
            return Ok(Verdict::Converged);
        }
        self.n_drifting_steps += 1;
        let has_no_other_cause = may_be_separated && !self.problem.has_wild_column;
        if has_no_other_cause && self.n_drifting_steps > MOST_DRIFTING_STEPS {
            return Err(separation::error(self.problem, step));
        }
        Ok(Verdict::Drifting)
    }
}
