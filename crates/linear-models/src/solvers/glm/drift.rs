//! Tells a GLM's best fit from a drift towards infinite coefficients.
//!
//! A row that is fitted ever more exactly loses its curvature, and keeps the Newton decrement tiny
//! however far it has to go. That happens under separation, and for a while with a wild entry.

use statlearn_core::{Error, Result};

use super::problem::Problem;
use super::separation;
use crate::objective::likelihood::Point;
use crate::solvers::newton::{Accuracy, Safeguard, Verdict};

/// How long a step may go on moving saturated rows, with nothing left to gain, before that counts as
/// separation. A wild column is exempt: an entry of 10ᵏ drifts for about 2.3·k steps without any.
const MOST_DRIFTING_STEPS: usize = 40;

/// A drifting linear predictor moves by about 1 at each step, and its exponential underflows
/// before it reaches 1,000. Any other relative move is far smaller once the decrement is spent.
pub(crate) const DRIFT: f64 = 1e-4;

/// With an old Hessian, separation is looked for once in this many steps, since that takes two passes.
const SEPARATION_PERIOD: usize = 8;

/// What a direction in θ does to the rows.
pub(crate) trait Directions {
    /// The problem, on all rows or on a sample of them.
    fn problem(&self) -> &Problem<'_>;

    /// Whether it helps some row's fit, and harms none.
    fn separates(&self, direction: &[f64]) -> Result<bool>;

    /// The most that a step from θ moves a linear predictor, as a share of 1 + its size, or a bound
    /// on that which is at most [`DRIFT`].
    fn longest_move(&self, theta: &[f64], step: &[f64]) -> Result<f64>;

    fn separation_error(&self, direction: &[f64]) -> Error;
}

impl Directions for Problem<'_> {
    fn problem(&self) -> &Problem<'_> {
        self
    }

    fn separates(&self, direction: &[f64]) -> Result<bool> {
        separation::separates(self, direction)
    }

    fn longest_move(&self, theta: &[f64], step: &[f64]) -> Result<f64> {
        let eta = self.predictors(theta)?;
        let moves = self.predictors(step)?;
        let counted = (0..eta.len()).filter(|at| self.loss.weight(at % self.loss.n_rows()) > 0.0);
        Ok(counted.map(|at| moves[at].abs() / (1.0 + eta[at].abs())).fold(0.0, f64::max))
    }

    fn separation_error(&self, direction: &[f64]) -> Error {
        separation::error(self, direction)
    }
}

pub(crate) struct DriftCheck<'a, D> {
    rows: &'a D,
    n_steps: usize,
    n_drifting_steps: usize,
}

impl<'a, D> DriftCheck<'a, D> {
    pub(crate) fn new(rows: &'a D) -> Self {
        Self { rows, n_steps: 0, n_drifting_steps: 0 }
    }
}

impl<D: Directions> Safeguard for DriftCheck<'_, D> {
    fn judge(
        &mut self,
        at: &Point,
        step: &[f64],
        is_small: bool,
        hessian: Accuracy,
    ) -> Result<Verdict> {
        self.n_steps += 1;
        let problem = self.rows.problem();
        let may_be_separated = problem.may_be_separated(at);
        if may_be_separated && (hessian.is_best || self.n_steps.is_multiple_of(SEPARATION_PERIOD)) {
            for direction in [&at.theta, step] {
                if self.rows.separates(direction)? {
                    return Err(self.rows.separation_error(direction));
                }
            }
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
        let can_drift = problem.loss.family().link().is_logarithmic()
            && (hessian.is_exact || hessian.is_volatile);
        if !(can_drift && self.rows.longest_move(&at.theta, step)? > DRIFT) {
            return Ok(Verdict::Converged);
        }
        self.n_drifting_steps += 1;
        let has_no_other_cause = may_be_separated && !problem.has_wild_column;
        if has_no_other_cause && self.n_drifting_steps > MOST_DRIFTING_STEPS {
            return Err(self.rows.separation_error(step));
        }
        Ok(Verdict::Drifting)
    }
}
