//! Solves at one λ on the working set: directly for squared loss, and otherwise by proximal Newton
//! steps, in all classes at once or in one at a time.

use statlearn_compute::slices::{add_scaled, sum};
use statlearn_core::Result;

use super::anderson::Anderson;
use super::classes::{of_output, recentre};
use super::columns::Columns;
use super::joint::{Context, JointModel};
use super::state::{State, accelerate, line_search};
use super::working_set::{Quadratic, Task};
use crate::fast::newton::curvature::GRAM_SPEEDUP;
use crate::objective::loss::{Evaluation, Loss};
use crate::objective::penalty;

/// Up to this many members, every step solves its model in full.
const FEW_MEMBERS: usize = 100;
/// With more, steps do so only after this many at one λ.
const QUICK_ROUNDS: usize = 6;
/// After this many steps that leave the objective as it was, only rounding is left.
const MOST_IDLE_ROUNDS: usize = 25;
/// A working set with fewer entries than this is always solved far past the tolerance.
const SMALL: usize = 50_000;

pub(crate) struct Solver<'a> {
    loss: &'a Loss<'a>,
    has_intercept: bool,
    /// Each member's mean square about its centre.
    pub variances: Vec<f64>,
    pub models: Vec<Quadratic>,
    /// For several classes of dense columns, it stands in for those models until it grows too large.
    joint: Option<JointModel>,
    /// For squared loss, the slopes at which the Gram matrix's gradient stands, if it is set.
    anchor: Option<Vec<f64>>,
    /// For squared loss, the intercept's gradient where all coefficients are 0.
    pull_at_zero: f64,
}

impl<'a> Solver<'a> {
    pub(crate) fn new(
        loss: &'a Loss<'a>,
        has_intercept: bool,
        columns: &Columns<'_>,
    ) -> Result<Self> {
        let mut models: Vec<Quadratic> =
            (0..loss.n_outputs()).map(|_| Quadratic::default()).collect();
        for model in &mut models {
            model.reweight(
                columns,
                loss.weights.as_deref().map(<[f64]>::to_vec),
                f64::from(has_intercept) * loss.total_weight(),
            )?;
        }
        Ok(Self {
            loss,
            has_intercept,
            variances: Vec::new(),
            models,
            joint: (loss.n_outputs() > 1 && !columns.is_sparse()).then(JointModel::default),
            anchor: None,
            pull_at_zero: -loss.total_weight()
                * loss.weighted_mean(|row| loss.y[row] - loss.offset(row)),
        })
    }

    /// Follows a change of the working set.
    pub(crate) fn follow(
        &mut self,
        columns: &Columns<'_>,
        kept: &[usize],
        variances: Vec<f64>,
    ) -> Result<()> {
        (self.variances, self.anchor) = (variances, None);
        match &mut self.joint {
            Some(joint) => joint.follow(kept, columns.len()),
            None => self.follow_by_output(columns, kept)?,
        }
        Ok(())
    }

    fn follow_by_output(&mut self, columns: &Columns<'_>, kept: &[usize]) -> Result<()> {
        let (size, stored) = (columns.len(), columns.n_stored());
        let fits_memory = size * size * self.models.len() <= (1 << 25).max(stored / 2);
        let wants_gram = fits_memory && (size <= 300 || size * size <= 4 * stored);
        self.models.iter_mut().try_for_each(|model| model.follow(columns, kept, wants_gram))
    }

    /// Whether solutions go far past the tolerance, because that is cheap.
    pub(crate) fn goes_further(&self, columns: &Columns<'_>) -> bool {
        (self.loss.is_squared() && self.models[0].descent.is_some())
            || columns.n_stored() * self.models.len() < SMALL
    }

    /// Whether solves change nothing here, so that several can run at once.
    pub(crate) fn is_shareable(&self) -> bool {
        self.loss.is_squared() && self.models[0].descent.is_none()
    }

    /// Moves `state` to the optimum. Returns the number of sweeps. `goal` turns an objective into the
    /// decrement that is small enough.
    pub(crate) fn solve(
        &mut self,
        task: &Task<'_>,
        state: &mut State,
        goal: &dyn Fn(f64) -> f64,
    ) -> Result<usize> {
        if !self.loss.is_squared() {
            let sweeps = self.solve_by_steps(task, state, goal)?;
            state.rebuild(task.columns);
            return Ok(sweeps);
        }
        let (row_gradients, objective) = self.row_gradients(task, state);
        let (model, slopes) = (&mut self.models[0], state.output_mut(0).0);
        match self.anchor.take() {
            // The last solution is a better start than any guess, since its factor is at hand.
            Some(anchor) => slopes.copy_from_slice(&anchor),
            None => {
                let gradient =
                    model.centred(task.columns.transpose_times(&row_gradients)?, &row_gradients);
                model.descent.iter_mut().for_each(|descent| descent.gradient.clone_from(&gradient));
            }
        }
        let sweeps = model.minimise(task, slopes, &row_gradients, goal(objective))?;
        self.anchor = model.descent.is_some().then(|| slopes.to_vec());
        self.finish_squared(task, state);
        Ok(sweeps)
    }

    /// As [`solve`](Self::solve), where the solver [is shareable](Self::is_shareable).
    pub(crate) fn solve_shared(
        &self,
        task: &Task<'_>,
        state: &mut State,
        goal: &dyn Fn(f64) -> f64,
    ) -> Result<usize> {
        let (row_gradients, objective) = self.row_gradients(task, state);
        let sweeps = self.models[0].weighting.minimise(
            task,
            state.output_mut(0).0,
            &row_gradients,
            goal(objective),
        )?;
        self.finish_squared(task, state);
        Ok(sweeps)
    }

    /// The squared loss's derivative in each row, and the objective.
    fn row_gradients(&self, task: &Task<'_>, state: &State) -> (Vec<f64>, f64) {
        let Evaluation { loss, row_gradients } = state.evaluate(self.loss);
        (row_gradients, loss + state.penalty(task.penalties))
    }

    /// Gives new slopes their intercept and their predictors.
    fn finish_squared(&self, task: &Task<'_>, state: &mut State) {
        let (slopes, intercept, _) = state.output_mut(0);
        *intercept = self.models[0].weighting.intercept_step(self.pull_at_zero, slopes);
        state.rebuild(task.columns);
    }

    fn solve_by_steps(
        &mut self,
        task: &Task<'_>,
        state: &mut State,
        goal: &dyn Fn(f64) -> f64,
    ) -> Result<usize> {
        let (mut anderson, mut at, mut sweeps) =
            (Anderson::default(), state.evaluate(self.loss), 0);
        let (mut least, mut idle) = (f64::INFINITY, 0);
        for round in 0.. {
            task.monitor.step("step", round, None)?;
            let objective = at.loss + state.penalty(task.penalties);
            (least, idle) =
                if objective < least * (1.0 - 1e-14) { (objective, 0) } else { (least, idle + 1) };
            if idle > MOST_IDLE_ROUNDS || sweeps >= task.most_sweeps {
                break;
            }
            // Steps that are inexact, or in one class at a time, converge only linearly.
            let is_linear =
                self.joint.is_none() && (self.models.len() > 1 || state.n_members > FEW_MEMBERS);
            let before = is_linear.then(|| state.predictors());
            let rest = Task { most_sweeps: task.most_sweeps - sweeps, ..*task };
            let taken = self.round(&rest, (state, &mut at), goal(objective), round)?;
            if taken == 0 {
                break;
            }
            sweeps += taken;
            recentre(state, task);
            if let Some(before) = before {
                accelerate(&mut anderson, &before, (state, &mut at), (self.loss, task.penalties));
            }
        }
        Ok(sweeps)
    }

    /// Steps in every output, and keeps the loss `at` the state up to date. Returns the sweeps: 0 if
    /// nothing moved.
    fn round(
        &mut self,
        task: &Task<'_>,
        (state, at): (&mut State, &mut Evaluation),
        goal: f64,
        round: usize,
    ) -> Result<usize> {
        if let Some(joint) = &mut self.joint {
            let context = Context {
                loss: self.loss,
                has_intercept: self.has_intercept,
                variances: &self.variances,
            };
            if let Some(sweeps) = joint.step(context, task, (state, at), goal)? {
                joint.upkeep.note_round(round);
                return Ok(sweeps);
            }
            self.joint = None;
            self.follow_by_output(task.columns, &[])?;
        }
        let (mut sweeps, count) = (0, self.models.len());
        for output in 0..count {
            let task =
                Task { most_sweeps: task.most_sweeps.saturating_sub(sweeps).max(1), ..*task };
            let loss = of_output(self.loss, state, output);
            if count > 1 {
                *at = loss
                    .evaluate(|_, rows, eta| eta.copy_from_slice(&state.output(output).2[rows]));
            }
            sweeps += self.step(
                &task,
                (state, at),
                (&loss, output),
                goal / count as f64,
                round < QUICK_ROUNDS,
            )?;
            self.models[output].upkeep.note_round(round);
        }
        if count > 1 {
            *at = state.evaluate(self.loss);
        }
        Ok(sweeps)
    }

    /// One proximal Newton step on the `loss` of one output. Returns its sweeps: 0 if the output is
    /// optimal already, or can get no better.
    fn step(
        &mut self,
        task: &Task<'_>,
        (state, at): (&mut State, &mut Evaluation),
        (loss, output): (&Loss<'_>, usize),
        goal: f64,
        is_quick: bool,
    ) -> Result<usize> {
        let (columns, row_gradients, (slopes, _, eta)) =
            (task.columns, &at.row_gradients, state.output(output));
        let value = at.loss + penalty::total(task.penalties, slopes);
        let (raw, mut curvatures) = (columns.transpose_times(row_gradients)?, loss.curvatures(eta));
        let (total, pull) = (sum(&curvatures), f64::from(self.has_intercept) * sum(row_gradients));
        let model = &mut self.models[output];
        let gradient = model.centred(raw.clone(), row_gradients);
        let of_member = |k: usize| {
            task.penalties[k].decrement(slopes[k], gradient[k], total * self.variances[k])
        };
        let decrement = (0..slopes.len()).map(of_member).sum::<f64>() + pull * pull / total;
        if decrement <= goal || decrement.is_nan() {
            return Ok(0);
        }

        let cost = refresh_cost(columns);
        if model.descent.is_none() || model.upkeep.is_due(cost) {
            let floor = model.upkeep.refresh() * total / loss.total_weight();
            curvatures
                .iter_mut()
                .enumerate()
                .for_each(|(row, h)| *h = h.max(floor * loss.weight(row)));
            let total = f64::from(self.has_intercept) * sum(&curvatures);
            model.reweight(columns, Some(curvatures), total)?;
        }
        let gradient = model.centred(raw, row_gradients);
        model.descent.iter_mut().for_each(|descent| descent.gradient.clone_from(&gradient));
        let mut target = slopes.to_vec();
        let is_quick = is_quick
            && slopes.len() > FEW_MEMBERS
            && model
                .descent
                .as_mut()
                .is_some_and(|descent| descent.quick_step(&mut target, task.penalties));
        // A wild row that has not lost its curvature makes the model's own decrement far smaller.
        let of_member = |k: usize| {
            task.penalties[k].decrement(slopes[k], gradient[k], model.weighting.diagonal[k])
        };
        let decrement =
            decrement.min((0..slopes.len()).map(of_member).sum::<f64>() + pull * pull / total);
        let inner_goal = if model.descent.is_some() {
            1e-4 * decrement
        } else {
            (1e-2 * decrement).max(0.3 * goal.min(decrement))
        };
        let sweeps = if is_quick {
            1
        } else {
            model.minimise(task, &mut target, row_gradients, inner_goal)?
        };

        let mut step = target;
        add_scaled(&mut step, -1.0, slopes);
        let (size, width) = (slopes.len(), state.width());
        step.resize(width, model.weighting.intercept_step(pull, &step));
        let (changes, moves) = step.split_at_mut(size + 1);
        columns.add_times(moves, &changes[..size]);
        let values = &mut state.values[output * width..][..width];
        let search = line_search(values, &step, (loss, task.penalties), value);
        model.upkeep.note_halvings(search.halvings, cost);
        let Some(reached) = search.reached else { return Ok(usize::from(is_quick)) };
        *at = reached;
        Ok(sweeps.max(1))
    }
}

/// What a fresh Gram matrix and its factor cost, in steps.
fn refresh_cost(columns: &Columns<'_>) -> f64 {
    let size = columns.len() as f64;
    let products = if columns.is_sparse() { size / 2.0 } else { size / GRAM_SPEEDUP };
    products + size.powi(3) / 6.0 / GRAM_SPEEDUP / (columns.n_stored() + 1) as f64
}
