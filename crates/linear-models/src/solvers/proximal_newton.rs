//! The proximal Newton method for a smooth loss plus a penalty (Lee, Sun and Saunders, 2014,
//! algorithm 1).
//!
//! Each iteration replaces the loss with its second-order expansion, which for a GLM is the weighted
//! least squares of IRLS, and minimises that plus the penalty by coordinate descent. Unlike the paper's,
//! the line search takes any step that does not raise the objective: the last ones gain less than its rounding.

use statlearn_core::{Monitor, Result};

use super::coordinate_descent::Limits;
use super::state::State;
use crate::objective::loss::{Evaluation, Loss};
use crate::objective::penalty::{self, Penalty};

/// A relative change in the objective that may be rounding: a few dozen times ε.
pub(crate) const ROUNDING: f64 = 1e-14;
/// After this many iterations that leave the objective as it was, only rounding is left.
const MOST_IDLE_ITERATIONS: usize = 25;
/// A step that must be halved more often than this, to 10⁻¹² of itself, is of no use.
const MOST_HALVINGS: i32 = 40;

/// The loss plus the penalty.
pub(crate) struct Composite<'a, P: ?Sized> {
    pub loss: &'a Loss<'a>,
    pub penalty: &'a P,
}

/// A state, with the loss and its gradient there.
pub(crate) struct Iterate {
    pub state: State,
    pub evaluation: Evaluation,
}

impl Iterate {
    pub(crate) fn new(state: State, loss: &Loss<'_>) -> Self {
        let evaluation =
            loss.evaluate(|output, rows, eta| eta.copy_from_slice(&state.eta(output)[rows]));
        Self { state, evaluation }
    }
}

impl<P: Penalty + ?Sized> Composite<'_, P> {
    pub(crate) fn value(&self, at: &Iterate) -> f64 {
        let of_output = |output| penalty::total(self.penalty, at.state.slopes(output));
        at.evaluation.loss + (0..at.state.n_outputs()).map(of_output).sum::<f64>()
    }
}

/// The second-order expansion of the loss, or a stand-in that is kept while it serves.
pub(crate) trait LocalModel {
    /// Takes the gradient at a point. Returns the decrement Σ vⱼ²/Hⱼⱼ, where vⱼ is coefficient j's
    /// violation of optimality.
    fn expand(&mut self, at: &Iterate) -> Result<f64>;

    /// The minimum of the expansion plus the penalty, and the sweeps that it took. The goal in
    /// `limits` is that of the whole fit.
    fn minimise(&mut self, at: &Iterate, limits: Limits<'_>) -> Result<(State, usize)>;

    /// Learns from a line search, and may move on to a better point. Returns `false` if the point
    /// did not move and no better model is to be had.
    fn update(&mut self, _at: &mut Iterate, search: Backtracking) -> bool {
        search.moved_from.is_some()
    }
}

/// How a line search ended.
pub(crate) struct Backtracking {
    pub halvings: i32,
    /// The state before it moved; `None` if it stayed.
    pub moved_from: Option<State>,
}

/// When the iteration stops.
#[derive(Clone, Copy)]
pub(crate) struct Budget<'a> {
    /// The decrement that is small enough, at a value of the objective.
    pub goal: &'a (dyn Fn(f64) -> f64 + Sync),
    pub most_iterations: usize,
    pub most_sweeps: usize,
    pub monitor: Monitor<'a>,
}

/// Minimises from the point `at`, and leaves it at the last iterate. Returns the number of sweeps.
pub(crate) fn minimise(
    objective: &Composite<'_, impl Penalty + ?Sized>,
    model: &mut impl LocalModel,
    at: &mut Iterate,
    budget: Budget<'_>,
) -> Result<usize> {
    let mut sweeps = 0;
    let mut least = f64::INFINITY;
    let mut last_progress = 0;
    for iteration in 0..budget.most_iterations {
        budget.monitor.step("step", iteration, None)?;
        let value = objective.value(at);
        if value < least * (1.0 - ROUNDING) {
            least = value;
            last_progress = iteration;
        }
        if iteration > last_progress + MOST_IDLE_ITERATIONS || sweeps >= budget.most_sweeps {
            break;
        }

        let goal = (budget.goal)(value);
        let decrement = model.expand(at)?;
        if decrement <= goal || decrement.is_nan() {
            break;
        }
        let limits =
            Limits { goal, most_sweeps: budget.most_sweeps - sweeps, monitor: budget.monitor };
        let (target, inner_sweeps) = model.minimise(at, limits)?;
        sweeps += inner_sweeps;

        let search = backtrack(objective, at, target);
        if !model.update(at, search) {
            break;
        }
    }
    Ok(sweeps)
}

/// Moves by the longest of 1, ½, ¼ and so on of the way to `target` that does not raise the objective.
fn backtrack(
    objective: &Composite<'_, impl Penalty + ?Sized>,
    at: &mut Iterate,
    mut target: State,
) -> Backtracking {
    let loss = objective.loss;
    let mut limit = objective.value(at) * (1.0 + ROUNDING);
    for halvings in 0..MOST_HALVINGS {
        let is_same = |output| target.coefficients(output) == at.state.coefficients(output);
        if (0..target.n_outputs()).all(is_same) {
            return Backtracking { halvings, moved_from: None };
        }
        let trial = Iterate::new(target, loss);
        let value = objective.value(&trial);
        // A loss whose terms cancel has more rounding than its size shows. Finding it takes a pass.
        if halvings == 0 && value > limit && loss.n_outputs() == 1 {
            limit += loss.rounding(at.state.eta(0));
        }
        if value <= limit {
            return Backtracking { halvings, moved_from: Some(std::mem::replace(at, trial).state) };
        }
        target = at.state.towards(&trial.state, 0.5);
    }
    Backtracking { halvings: MOST_HALVINGS, moved_from: None }
}
