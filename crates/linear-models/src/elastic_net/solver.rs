//! Solves at one λ on the working set: directly for squared loss, and otherwise by proximal Newton
//! steps, one class at a time.

use std::borrow::Cow;

use statlearn_core::Result;
use statlearn_linalg_utils::slices::{add_scaled, exp_in_place, ln_in_place, sum};

use super::anderson::Anderson;
use super::columns::Columns;
use super::penalty::{self, FURTHER, Penalty};
use super::working_set::{Quadratic, Task};
use crate::Family;
use crate::loss::{Kind, Loss};

/// The multiply-adds of a Gram matrix that take as long as one of a pass over the working set.
const GRAM_SPEEDUP: f64 = 10.0;
/// A working set with fewer entries than this is always solved far past the tolerance.
const SMALL: usize = 50_000;

/// For each output: the members' slopes, the intercept, and then the rows' predictors. All are linear
/// in one another, so states can be mixed.
#[derive(Debug, Clone)]
pub(super) struct State {
    pub values: Vec<f64>,
    pub n_members: usize,
    pub n_rows: usize,
}

impl State {
    fn width(&self) -> usize {
        self.n_members + 1 + self.n_rows
    }

    pub(super) fn output(&self, output: usize) -> (&[f64], f64, &[f64]) {
        let (slopes, rest) =
            self.values[output * self.width()..][..self.width()].split_at(self.n_members);
        (slopes, rest[0], &rest[1..])
    }

    pub(super) fn output_mut(&mut self, output: usize) -> (&mut [f64], &mut f64, &mut [f64]) {
        let width = self.width();
        let (slopes, rest) = self.values[output * width..][..width].split_at_mut(self.n_members);
        let (intercept, eta) = rest.split_at_mut(1);
        (slopes, &mut intercept[0], eta)
    }

    fn n_outputs(&self) -> usize {
        self.values.len() / self.width()
    }

    /// Computes the predictors afresh.
    pub(super) fn rebuild(&mut self, columns: &Columns<'_>) {
        for output in 0..self.n_outputs() {
            let (slopes, intercept, eta) = self.output_mut(output);
            eta.fill(*intercept);
            columns.add_times(eta, slopes);
        }
    }

    pub(super) fn predictors(&self) -> Vec<f64> {
        (0..self.n_outputs()).map(|output| self.output(output).2).collect::<Vec<_>>().concat()
    }

    fn objective(&self, loss: &Loss<'_>, penalties: &[Penalty]) -> f64 {
        let penalty: f64 = (0..self.n_outputs())
            .map(|output| penalty::total(penalties, self.output(output).0))
            .sum();
        loss.differentiate(0..self.n_rows, &mut self.predictors())[0] + penalty
    }
}

pub(super) struct Solver<'a> {
    loss: &'a Loss<'a>,
    has_intercept: bool,
    /// Each member's mean square about its centre.
    pub variances: Vec<f64>,
    pub models: Vec<Quadratic>,
    /// For squared loss, the slopes at which the Gram matrix's gradient stands, if it is set.
    anchor: Option<Vec<f64>>,
    /// For each model, the steps that a fresh one would have spared.
    wasted: Vec<f64>,
}

impl<'a> Solver<'a> {
    pub(super) fn new(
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
            wasted: vec![f64::MAX; models.len()],
            models,
            anchor: None,
        })
    }

    /// Follows a change of the working set.
    pub(super) fn follow(
        &mut self,
        columns: &Columns<'_>,
        kept: &[usize],
        variances: Vec<f64>,
    ) -> Result<()> {
        let (size, stored) = (columns.len(), columns.n_stored());
        let fits_memory = size * size * self.models.len() <= (1 << 25).max(stored / 2);
        let wants_gram = fits_memory && (size <= 300 || size * size <= 4 * stored);
        (self.variances, self.anchor) = (variances, None);
        self.models.iter_mut().try_for_each(|model| model.follow(columns, kept, wants_gram))
    }

    /// Whether solutions go far past the tolerance, because that is cheap.
    pub(super) fn goes_further(&self, columns: &Columns<'_>) -> bool {
        (self.loss.is_squared() && self.models[0].descent.is_some())
            || columns.n_stored() * self.models.len() < SMALL
    }

    /// Moves `state` to the optimum, leaving its predictors out of date. Returns the number of sweeps.
    /// `allowed` turns an objective into the decrement that is small enough.
    pub(super) fn solve(
        &mut self,
        task: &Task<'_>,
        state: &mut State,
        allowed: &dyn Fn(f64) -> f64,
    ) -> Result<usize> {
        let further = if self.goes_further(task.columns) { FURTHER * FURTHER } else { 1.0 };
        let goal = |objective: f64| further * allowed(objective);
        if self.loss.is_squared() {
            self.solve_squared(task, state, &goal)
        } else {
            self.solve_by_steps(task, state, &goal)
        }
    }

    fn solve_squared(
        &mut self,
        task: &Task<'_>,
        state: &mut State,
        goal: &dyn Fn(f64) -> f64,
    ) -> Result<usize> {
        let model = &mut self.models[0];
        let (slopes, _, eta) = state.output_mut(0);
        let mut pulls = eta.to_vec();
        let objective = self.loss.differentiate(0..pulls.len(), &mut pulls)[0]
            + penalty::total(task.penalties, slopes);
        match (self.anchor.take(), model.descent.is_some()) {
            // The last solution is a better start than any guess, since its factor is at hand.
            (Some(anchor), true) => slopes.copy_from_slice(&anchor),
            (None, true) => {
                let gradient = model.centred(task.columns.transpose_times(&pulls)?, &pulls);
                model.descent.iter_mut().for_each(|descent| descent.gradient.clone_from(&gradient));
            }
            (_, false) => {}
        }
        let sweeps = model.minimise(task, slopes, &pulls, goal(objective))?;
        self.anchor = model.descent.is_some().then(|| slopes.to_vec());
        let at_zero = -self.loss.weighted_mean(|row| self.loss.y[row] - self.loss.offset(row))
            * self.loss.total_weight();
        *state.output_mut(0).1 = model.weighting.intercept_step(at_zero, state.output(0).0);
        Ok(sweeps)
    }

    fn solve_by_steps(
        &mut self,
        task: &Task<'_>,
        state: &mut State,
        goal: &dyn Fn(f64) -> f64,
    ) -> Result<usize> {
        let (mut anderson, mut sweeps) = (Anderson::default(), 0);
        let mut objective = state.objective(self.loss, task.penalties);
        for round in 0.. {
            task.monitor.step("step", round, None)?;
            let (before, mut moved) = (state.predictors(), false);
            for output in 0..self.models.len() {
                let task =
                    Task { most_sweeps: task.most_sweeps.saturating_sub(sweeps).max(1), ..*task };
                let taken =
                    self.step(&task, state, output, goal(objective) / self.models.len() as f64)?;
                self.wasted[output] += f64::from(round > 1);
                (sweeps, moved) = (sweeps + taken, moved || taken > 0);
            }
            if !moved || sweeps >= task.most_sweeps {
                break;
            }
            recentre(state, task);
            objective = state.objective(self.loss, task.penalties);
            let mut change = state.predictors();
            add_scaled(&mut change, -1.0, &before);
            if let Some(values) = anderson.extrapolate(state.values.clone(), change) {
                let mixed = State { values, ..*state };
                let keeps_zeros = (0..self.models.len()).all(|k| {
                    state
                        .output(k)
                        .0
                        .iter()
                        .zip(mixed.output(k).0)
                        .all(|(&now, &then)| now != 0.0 || then == 0.0)
                });
                let value = if keeps_zeros {
                    mixed.objective(self.loss, task.penalties)
                } else {
                    f64::INFINITY
                };
                if value < objective * (1.0 + 1e-14) {
                    (*state, objective) = (mixed, value);
                } else {
                    anderson = Anderson::default();
                }
            }
        }
        Ok(sweeps)
    }

    /// One proximal Newton step in one output. Returns its sweeps: 0 if the output is optimal already,
    /// or can get no better.
    fn step(
        &mut self,
        task: &Task<'_>,
        state: &mut State,
        output: usize,
        goal: f64,
    ) -> Result<usize> {
        let (loss, columns) = (of_output(self.loss, state, output), task.columns);
        let (slopes, intercept, eta) = state.output_mut(output);
        let mut pulls = eta.to_vec();
        let value = loss.differentiate(0..eta.len(), &mut pulls)[0]
            + penalty::total(task.penalties, slopes);
        let (gradient, mut curvatures) = (columns.transpose_times(&pulls)?, loss.curvatures(eta));
        let (total, pull) = (sum(&curvatures), f64::from(self.has_intercept) * sum(&pulls));
        let model = &mut self.models[output];
        let gradient = model.centred(gradient, &pulls);
        let of_member = |k: usize| {
            task.penalties[k].decrement(slopes[k], gradient[k], total * self.variances[k])
        };
        let decrement = (0..slopes.len()).map(of_member).sum::<f64>() + pull * pull / total;
        if decrement <= goal || decrement.is_nan() {
            return Ok(0);
        }

        let size = slopes.len() as f64;
        let cost = if columns.is_sparse() { size / 2.0 } else { size / 4.0 / GRAM_SPEEDUP };
        let cost = cost + size.powi(3) / 6.0 / GRAM_SPEEDUP / (columns.n_stored() + 1) as f64;
        let gradient = if model.descent.is_none() || self.wasted[output] >= cost {
            // A floor keeps the step finite where rows are fitted all but exactly.
            let floor = 1e-6 * total / loss.total_weight();
            curvatures
                .iter_mut()
                .enumerate()
                .for_each(|(row, h)| *h = h.max(floor * loss.weight(row)));
            let (old_step, mut raw) = (model.weighting.intercept_step(pull, &[]), gradient);
            add_scaled(&mut raw, -old_step, &model.weighting.sums);
            let total = f64::from(self.has_intercept) * sum(&curvatures);
            model.reweight(columns, Some(curvatures), total)?;
            self.wasted[output] = 0.0;
            model.centred(raw, &pulls)
        } else {
            gradient
        };
        model.descent.iter_mut().for_each(|descent| descent.gradient.clone_from(&gradient));
        let mut target = slopes.to_vec();
        let inner_goal = if model.descent.is_some() {
            1e-4 * decrement
        } else {
            (1e-2 * decrement).max(0.3 * goal)
        };
        let sweeps = model.minimise(task, &mut target, &pulls, inner_goal)?;

        let changes: Vec<f64> = target.iter().zip(&*slopes).map(|(to, from)| to - from).collect();
        let lift = model.weighting.intercept_step(pull, &changes);
        let mut moves = vec![lift; eta.len()];
        columns.add_times(&mut moves, &changes);
        let mut length = 1.0;
        while length > 1e-12 {
            let mut trial = eta.to_vec();
            add_scaled(&mut trial, length, &moves);
            if loss.value(&trial) + penalty::total(task.penalties, &target) <= value * (1.0 + 1e-14)
            {
                let has_moved = trial != eta;
                slopes.copy_from_slice(&target);
                eta.copy_from_slice(&trial);
                *intercept += length * lift;
                return Ok(if has_moved { sweeps.max(1) } else { 0 });
            }
            length /= 2.0;
            target.iter_mut().zip(&*slopes).for_each(|(to, from)| *to = 0.5 * (*to + from));
            self.wasted[output] += cost / 2.0;
        }
        Ok(0)
    }
}

/// The loss in one output with the others held. Under the softmax that is the logistic loss of one
/// class against the rest, offset by their log-sum-exp.
fn of_output<'l>(loss: &'l Loss<'l>, state: &State, output: usize) -> Cow<'l, Loss<'l>> {
    if loss.n_outputs() == 1 {
        return Cow::Borrowed(loss);
    }
    let others = || {
        (0..loss.n_outputs()).filter(|&other| other != output).map(|other| state.output(other).2)
    };
    let (mut top, mut sums) = (vec![f64::MIN; state.n_rows], vec![0.0; state.n_rows]);
    others().for_each(|eta| top.iter_mut().zip(eta).for_each(|(top, &eta)| *top = top.max(eta)));
    for eta in others() {
        let mut terms: Vec<f64> = eta.iter().zip(&top).map(|(eta, top)| eta - top).collect();
        exp_in_place(&mut terms);
        add_scaled(&mut sums, 1.0, &terms);
    }
    ln_in_place(&mut sums);
    Cow::Owned(Loss {
        kind: Kind::Family(Family::binomial()),
        y: loss.y.iter().map(|&code| f64::from(code == output as f64)).collect(),
        weights: loss.weights.as_deref().map(Cow::from),
        offsets: Some(top.iter().zip(&sums).map(|(top, log)| -(top + log)).collect()),
    })
}

/// Adding a number to one member's slope in every class changes no probability, so steps in one class
/// at a time would find the best such number only slowly. This goes straight to it.
fn recentre(state: &mut State, task: &Task<'_>) {
    let n_outputs = state.n_outputs();
    if n_outputs == 1 {
        return;
    }
    let best_move = |(k, penalty): (usize, &Penalty)| {
        let mut slopes: Vec<f64> = (0..n_outputs).map(|output| state.output(output).0[k]).collect();
        slopes.sort_by(f64::total_cmp);
        let (count, mean) = (n_outputs as f64, sum(&slopes) / n_outputs as f64);
        if penalty.l2 == 0.0 {
            return if penalty.l1 == 0.0 {
                -mean
            } else {
                -0.0_f64.clamp(slopes[(n_outputs - 1) / 2], slopes[n_outputs / 2])
            };
        }
        // The minimum is the median of the kinks and of each smooth piece's own minimum.
        slopes.extend(
            (0..=n_outputs).map(|below| {
                mean + penalty.l1 * (count - 2.0 * below as f64) / (penalty.l2 * count)
            }),
        );
        slopes.sort_by(f64::total_cmp);
        -slopes[n_outputs]
    };
    let moves: Vec<f64> = task.penalties.iter().enumerate().map(best_move).collect();
    let mut shared = vec![0.0; state.n_rows];
    if moves.iter().any(|&amount| amount != 0.0) {
        task.columns.add_times(&mut shared, &moves);
        for output in 0..n_outputs {
            let (slopes, _, eta) = state.output_mut(output);
            add_scaled(slopes, 1.0, &moves);
            add_scaled(eta, 1.0, &shared);
        }
    }
}
