//! Chooses how the problem at one λ is solved on the working set: directly for squared loss, and
//! otherwise by proximal Newton steps, in all classes at once or in one at a time.

use statlearn_core::Result;

use super::by_class::ClassSteps;
use super::joint_model::{JointModel, JointSteps};
use super::output_model::{OutputModel, OutputSteps};
use super::subproblem::Subproblem;
use super::working_set::WorkingSet;
use crate::objective::loss::Loss;
use crate::solvers::coordinate_descent::Limits;
use crate::solvers::proximal_newton::{self, Budget, Iterate};
use crate::solvers::state::State;

/// A working set with fewer entries than this is always solved far past the tolerance.
const SMALL: usize = 50_000;
/// The Gram matrices may hold this many entries, 256 MB, or half as many as the working set.
const GRAM_ENTRIES: usize = 1 << 25;
/// A Gram matrix is kept of up to this many members, or while a sweep over it reads at most this many
/// times the working set's entries: exact steps then save more than the difference.
const GRAM_MEMBERS: usize = 300;
const GRAM_EXCESS: usize = 4;
/// The Gram matrix of this many sparse members costs as much as a sweep over them.
const SPARSE_MEMBERS_PER_SWEEP: usize = 12;
/// It is put off until the sweeps have cost as much, unless the members times their entries are fewer
/// than this: a few milliseconds.
const CHEAP_SPARSE_GRAM: usize = 1 << 25;

/// What is kept from one λ to the next.
pub(crate) struct Solver<'a> {
    loss: &'a Loss<'a>,
    /// One for each output.
    pub(super) models: Vec<OutputModel>,
    /// For several classes of dense columns, it stands in for those models until it grows too large.
    pub(super) joint: Option<JointModel>,
    /// For squared loss, the slopes at which the Gram matrix's gradient stands, if it is set.
    last_slopes: Option<Vec<f64>>,
    /// For squared loss, the intercept's gradient where all coefficients are 0.
    intercept_gradient: f64,
    /// The sweeps after which a Gram matrix that has been put off is due.
    pub(super) sweeps_until_gram: usize,
}

impl<'a> Solver<'a> {
    pub(crate) fn new(loss: &'a Loss<'a>, has_intercept: bool, columns: &WorkingSet<'_>) -> Self {
        Self {
            loss,
            models: (0..loss.n_outputs())
                .map(|_| OutputModel::new(loss, has_intercept, columns))
                .collect(),
            joint: (loss.n_outputs() > 1 && !columns.is_sparse()).then(JointModel::default),
            last_slopes: None,
            sweeps_until_gram: usize::MAX,
            intercept_gradient: -loss.total_weight()
                * loss.weighted_mean(|row| loss.y[row] - loss.offset(row)),
        }
    }

    /// Follows a change of the working set, which has `kept` the members at these positions. So many
    /// sweeps have been `spent`, or would have been without a Gram matrix.
    pub(crate) fn follow(
        &mut self,
        columns: &WorkingSet<'_>,
        kept: &[usize],
        spent: usize,
    ) -> Result<()> {
        self.last_slopes = None;
        self.sweeps_until_gram = usize::MAX;
        if let Some(joint) = &mut self.joint {
            joint.follow(kept, columns.len());
            return Ok(());
        }
        let entries = columns.len().pow(2);
        let stored = columns.n_stored();
        let fits_memory = entries * self.models.len() <= GRAM_ENTRIES.max(stored / 2);
        let mut wants_gram =
            fits_memory && (columns.len() <= GRAM_MEMBERS || entries <= GRAM_EXCESS * stored);
        let cost = columns.len() / SPARSE_MEMBERS_PER_SWEEP;
        if wants_gram
            && columns.is_sparse()
            && columns.len() * stored > CHEAP_SPARSE_GRAM
            && spent < cost
        {
            wants_gram = false;
            self.sweeps_until_gram = cost;
        }
        self.models.iter_mut().try_for_each(|model| model.follow(columns, kept, wants_gram))
    }

    /// The same, while the dual does the solving.
    pub(crate) fn follow_without_gram(
        &mut self,
        columns: &WorkingSet<'_>,
        kept: &[usize],
    ) -> Result<()> {
        self.models[0].follow(columns, kept, false)
    }

    /// Whether each solve starts from the last one's solution and factor, whatever start it is given.
    pub(crate) fn resumes(&self) -> bool {
        self.loss.is_squared() && self.models[0].descent.is_some()
    }

    /// Whether solutions go far past the tolerance, because that is cheap.
    pub(crate) fn goes_further(&self, columns: &WorkingSet<'_>) -> bool {
        self.resumes() || columns.n_stored() * self.models.len() < SMALL
    }

    /// Whether solves change nothing here, so that several can run at once.
    pub(crate) fn is_shareable(&self) -> bool {
        self.loss.is_squared() && self.models[0].descent.is_none()
    }

    /// The optimum from a start, and the number of sweeps.
    pub(crate) fn solve(
        &mut self,
        problem: Subproblem<'_>,
        start: State,
        budget: Budget<'_>,
    ) -> Result<(State, usize)> {
        let mut at = Iterate::new(start, self.loss);
        let sweeps = if self.is_shareable() {
            let limits = limits_at(problem, &at, budget);
            let slopes = at.state.output_mut(0).slopes;
            self.models[0].on_residuals(problem).minimise_in_pairs(
                slopes,
                &at.evaluation.row_gradients,
                limits,
            )?
        } else if self.loss.is_squared() {
            self.solve_on_gram(problem, &mut at, budget)?
        } else {
            self.solve_by_steps(problem, &mut at, budget)?
        };
        Ok((self.finish(problem, at.state), sweeps))
    }

    /// As [`solve`](Self::solve) but on one thread, where the solver [is shareable](Self::is_shareable).
    pub(crate) fn solve_shared(
        &self,
        problem: Subproblem<'_>,
        start: State,
        budget: Budget<'_>,
    ) -> Result<(State, usize)> {
        let mut at = Iterate::new(start, self.loss);
        let limits = limits_at(problem, &at, budget);
        let slopes = at.state.output_mut(0).slopes;
        let sweeps = self.models[0].on_residuals(problem).minimise(
            slopes,
            &at.evaluation.row_gradients,
            limits,
        )?;
        Ok((self.finish(problem, at.state), sweeps))
    }

    fn solve_on_gram(
        &mut self,
        problem: Subproblem<'_>,
        at: &mut Iterate,
        budget: Budget<'_>,
    ) -> Result<usize> {
        let limits = limits_at(problem, at, budget);
        let OutputModel { weighting, descent, .. } = &mut self.models[0];
        let descent = descent.as_mut().expect("a squared loss without a Gram matrix is shareable");
        let slopes = at.state.output_mut(0).slopes;
        if let Some(last) = &self.last_slopes {
            slopes.copy_from_slice(last);
        } else {
            let row_gradients = &at.evaluation.row_gradients;
            descent.gradient =
                weighting.centered(problem.columns.transpose_times(row_gradients)?, row_gradients);
        }
        let sweeps = descent.minimise(slopes, problem.penalties, limits)?;
        self.last_slopes = Some(slopes.to_vec());
        Ok(sweeps)
    }

    fn solve_by_steps(
        &mut self,
        problem: Subproblem<'_>,
        at: &mut Iterate,
        budget: Budget<'_>,
    ) -> Result<usize> {
        let objective = problem.objective();
        if let [model] = &mut self.models[..] {
            let mut steps = OutputSteps::new(model, problem);
            let sweeps = proximal_newton::minimise(&objective, &mut steps, at, budget)?;
            let last = steps.iteration;
            model.policy.note_iteration(last);
            return Ok(sweeps);
        }
        let mut sweeps = 0;
        if let Some(joint) = &mut self.joint {
            let mut steps = JointSteps::new(joint, problem);
            sweeps = proximal_newton::minimise(&objective, &mut steps, at, budget)?;
            if !steps.is_too_large {
                let last = steps.iteration;
                joint.policy.note_iteration(last);
                return Ok(sweeps);
            }
            self.joint = None;
            self.follow(problem.columns, &[], sweeps)?;
        }
        let budget = Budget { most_sweeps: budget.most_sweeps.saturating_sub(sweeps), ..budget };
        let mut steps = ClassSteps::new(&mut self.models, problem);
        Ok(sweeps + proximal_newton::minimise(&objective, &mut steps, at, budget)?)
    }

    /// Gives new slopes fresh predictors and, under a squared loss, their intercept.
    fn finish(&self, problem: Subproblem<'_>, mut state: State) -> State {
        if self.loss.is_squared() {
            let output = state.output_mut(0);
            *output.intercept =
                self.models[0].weighting.intercept_step(self.intercept_gradient, output.slopes);
        }
        problem.columns.recompute_predictors(&mut state);
        state
    }
}

/// The limits of a descent that is the whole solve.
fn limits_at<'b>(problem: Subproblem<'_>, at: &Iterate, budget: Budget<'b>) -> Limits<'b> {
    let Budget { goal, most_sweeps, monitor, .. } = budget;
    Limits { goal: goal(problem.objective().value(at)), most_sweeps, monitor }
}
