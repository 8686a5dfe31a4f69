//! The group lasso's proximal Newton steps on a working set of groups.

use std::ops::Range;

use statlearn_compute::slices::{add_scaled, dot, sum};
use statlearn_core::{Error, ErrorKind, Monitor, Report, Result};

use super::descent::{GroupDescent, Lane};
use crate::fast::cost::{GRAM_SPEEDUP, MOST_HELD};
use crate::fast::gram_quadratic;
use crate::fast::lasso::residual_descent::ResidualDescent;
use crate::fast::lasso::weighting::Weighting;
use crate::fast::lasso::working_set::WorkingSet;
use crate::objective::group_lasso::GroupPenalty;
use crate::objective::loss::Loss;
use crate::objective::penalty::groups;
use crate::settings::Stopping;
use crate::solvers::coordinate_descent::Limits;
use crate::solvers::path::scale::objective_scale;
use crate::solvers::path::solutions::Solution;
use crate::solvers::proximal_newton::{self, Backtracking, Budget, Composite, Iterate, LocalModel};
use crate::solvers::state::State;

/// At most this many groups join at once, or as many as there are.
const MOST_JOINING: usize = 50;
/// A descent on a Gram matrix aims at this share of the fit's goal: its sweeps may understate what is
/// left, and cost less than another step would.
const SHARE_ON_GRAM: f64 = 0.03;
/// One that is a whole solve aims at this share, since a fit that falls short costs a check of all groups.
const SHARE_WHEN_SHARED: f64 = 0.7;
/// Up to this many members, a sweep over their Gram matrix stays in the cache.
const GRAM_MEMBERS: usize = 300;
/// What fresh curvatures cost without a Gram matrix, in steps.
const BLOCKS_COST: f64 = 2.0;

/// Whether a sweep reads less of the members' Gram matrix than of the members themselves.
pub(super) fn prefers_gram(columns: &WorkingSet<'_>) -> bool {
    let size = columns.len();
    size <= GRAM_MEMBERS || (size <= MOST_HELD && size * size <= columns.n_stored())
}

pub(super) fn report(sweeps: usize, squared_certificate: f64, stopping: Stopping) -> Report {
    let certificate = squared_certificate.sqrt();
    Report::new(sweeps, certificate <= stopping.tolerance).with_certificate(certificate)
}

pub(super) fn decrement(
    penalty: &GroupPenalty,
    slopes: &[f64],
    gradient: &[f64],
    curvatures: &[f64],
) -> f64 {
    groups(penalty, slopes.len())
        .map(|group| penalty.decrement(group, slopes, gradient, curvatures))
        .sum()
}

/// The loss's expansion on the working set, under curvatures that are kept while they serve.
pub(super) struct GroupModel<'a> {
    loss: &'a Loss<'a>,
    has_intercept: bool,
    groups: &'a [Range<usize>],
    wants_gram: fn(&WorkingSet<'_>) -> bool,
    columns: WorkingSet<'a>,
    pub is_member: Vec<bool>,
    penalty: GroupPenalty,
    weighting: Weighting,
    descent: GroupDescent,
    gradient: Vec<f64>,
    decrement: f64,
    /// The steps since the curvatures were taken, but for the first at each penalty; `None` if they are out of date.
    extra_steps: Option<usize>,
    is_first_step: bool,
    /// The null fit's loss, and its rounding error.
    null_loss: f64,
    rounding: f64,
}

impl<'a> GroupModel<'a> {
    pub(super) fn new(
        loss: &'a Loss<'a>,
        has_intercept: bool,
        groups: &'a [Range<usize>],
        columns: WorkingSet<'a>,
        null: &Iterate,
        wants_gram: fn(&WorkingSet<'_>) -> bool,
    ) -> Self {
        Self {
            loss,
            has_intercept,
            groups,
            wants_gram,
            columns,
            is_member: vec![false; groups.len()],
            penalty: GroupPenalty::default(),
            weighting: Weighting::default(),
            descent: GroupDescent::default(),
            gradient: Vec::new(),
            decrement: 0.0,
            extra_steps: None,
            is_first_step: true,
            null_loss: null.evaluation.loss,
            rounding: loss.rounding(null.state.eta(0)),
        }
    }

    /// Adds the groups that would enter above the `least` penalty. Returns the number of their columns.
    pub(super) fn admit(&mut self, entries: &[f64], least: f64) -> Result<usize> {
        let mut joining = Vec::from_iter(
            (0..entries.len()).filter(|&group| !self.is_member[group] && entries[group] > least),
        );
        joining.sort_by(|&a, &b| entries[b].total_cmp(&entries[a]));
        joining.truncate(
            MOST_JOINING.max(self.is_member.iter().filter(|&&is_member| is_member).count()),
        );
        let entering = Vec::from_iter(joining.iter().flat_map(|&group| self.groups[group].clone()));
        let largest = joining.iter().map(|&group| self.groups[group].len()).max().unwrap_or(0);
        if largest > MOST_HELD {
            let message = format!("a group has {largest} columns, and the limit is {MOST_HELD}");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        for group in joining {
            self.is_member[group] = true;
            self.penalty.push(self.groups[group].len());
        }
        let kept = Vec::from_iter(0..self.columns.len());
        self.columns.change(&kept, &entering)?;
        if self.extra_steps.is_some() {
            self.weighting.follow(&self.columns, &kept);
        }
        Ok(entering.len())
    }

    pub(super) fn iterate(&self, state: State) -> Iterate {
        Iterate::new(state, self.loss)
    }

    fn penalty_at(&self, lambda: f64) -> GroupPenalty {
        self.penalty.at(lambda * self.loss.total_weight())
    }

    pub(super) fn objective(&self, lambda: f64, at: &Iterate) -> f64 {
        Composite { loss: self.loss, penalty: &self.penalty_at(lambda) }.value(at)
    }

    /// What a decrement is measured against, at a value of the objective. Rounding in the predictors
    /// hides a small objective, and gives a decrement of its own.
    pub(super) fn scale(&self, stopping: Stopping) -> impl Fn(f64) -> f64 + Sync + use<> {
        let null_loss = self.null_loss;
        let least = self.rounding * (1.0 + f64::EPSILON / stopping.tolerance.powi(2));
        move |objective| objective_scale(objective, null_loss) + least
    }

    /// A start at λ: `extension` times the way from an `earlier` fit beyond the `last`, if that is better.
    pub(super) fn extrapolate(
        &self,
        lambda: f64,
        earlier: &State,
        last: &State,
        extension: f64,
    ) -> Iterate {
        let mut state = last.towards(earlier, -extension);
        // A group that would pass through 0 stops there.
        let ahead = state.output_mut(0);
        let mut changes = vec![0.0; ahead.slopes.len()];
        for group in groups(&self.penalty, changes.len()) {
            let slopes = &mut ahead.slopes[group.clone()];
            if dot(slopes, &last.slopes(0)[group.clone()]) <= 0.0 {
                add_scaled(&mut changes[group], -1.0, slopes);
                slopes.fill(0.0);
            }
        }
        self.columns.add_few(ahead.eta, &changes);
        let [ahead, last] = [state, last.clone()].map(|state| self.iterate(state));
        if self.objective(lambda, &ahead) < self.objective(lambda, &last) { ahead } else { last }
    }

    /// Moves to the fit at λ. Returns the number of sweeps, and the decrement that is left.
    pub(super) fn solve(
        &mut self,
        lambda: f64,
        at: &mut Iterate,
        stopping: Stopping,
        monitor: Monitor<'_>,
    ) -> Result<(usize, f64)> {
        self.penalty = self.penalty_at(lambda);
        let objective = Composite { loss: self.loss, penalty: &self.penalty.clone() };
        let scale = self.scale(stopping);
        let budget = Budget {
            goal: &|value| stopping.tolerance.powi(2) * scale(value),
            most_iterations: usize::MAX,
            most_sweeps: stopping.max_iterations,
            monitor,
        };
        self.is_first_step = true;
        let sweeps = proximal_newton::minimise(&objective, self, at, budget)?;
        Ok((sweeps, self.decrement))
    }

    /// Whether one descent on the residuals is a whole solve, so that several can run at once.
    pub(super) fn prepare_to_share(&mut self) -> Result<bool> {
        let can_share = self.loss.is_squared()
            && self.extra_steps.is_some()
            && !(self.wants_gram)(&self.columns);
        if can_share {
            self.descent.extend_blocks(&self.columns, &self.weighting, &self.penalty)?;
        }
        Ok(can_share)
    }

    /// Those descents' fits from a start at each λ, with their numbers of sweeps.
    pub(super) fn solve_shared(
        &self,
        starts: &[(f64, Iterate)],
        stopping: Stopping,
        monitor: Monitor<'_>,
    ) -> Result<Vec<(State, usize)>> {
        let penalties = Vec::from_iter(starts.iter().map(|start| self.penalty_at(start.0)));
        let mut lanes = Vec::new();
        for ((lambda, at), penalty) in starts.iter().zip(&penalties) {
            let scale = self.scale(stopping)(self.objective(*lambda, at));
            let goal = SHARE_WHEN_SHARED * stopping.tolerance.powi(2) * scale;
            lanes.push(self.lane(
                penalty,
                at,
                Limits { goal, most_sweeps: stopping.max_iterations, monitor },
            ));
        }
        self.descent.minimise_on_residuals(&mut lanes)?;
        Ok(lanes.iter().zip(starts).map(|(lane, start)| self.end_of(lane, &start.1)).collect())
    }

    fn lane<'l>(
        &'l self,
        penalty: &'l GroupPenalty,
        at: &'l Iterate,
        limits: Limits<'l>,
    ) -> Lane<'l> {
        Lane {
            descent: ResidualDescent::new(&self.columns, &self.weighting, penalty),
            row_gradients: &at.evaluation.row_gradients,
            limits,
            slopes: at.state.slopes(0).to_vec(),
            sweeps: 0,
        }
    }

    fn end_of(&self, lane: &Lane<'_>, start: &Iterate) -> (State, usize) {
        (self.weighting.state_at(&self.columns, start, &lane.slopes), lane.sweeps)
    }

    /// The decrement over the working set, from the gradient in all centered columns.
    pub(super) fn decrement_at(&self, lambda: f64, at: &Iterate, gradient: &[f64]) -> f64 {
        let gradient = Vec::from_iter(self.columns.members.iter().map(|&j| gradient[j]));
        self.decrement_under(&self.penalty_at(lambda), at, &gradient)
    }

    fn decrement_under(&self, penalty: &GroupPenalty, at: &Iterate, gradient: &[f64]) -> f64 {
        decrement(penalty, at.state.slopes(0), gradient, &self.weighting.diagonal)
            + sum(&at.evaluation.row_gradients).powi(2) * self.weighting.per_total()
    }

    pub(super) fn solution(&self, lambda: f64, state: &State, report: Report) -> Solution {
        let pairs = self.columns.members.iter().copied().zip(state.slopes(0).iter().copied());
        let slopes = pairs.filter(|pair| pair.1 != 0.0).collect();
        let mut solution =
            Solution { lambda, intercepts: vec![state.intercept(0)], slopes, report };
        solution.move_origin(&self.columns.shift, -1.0);
        solution
    }
}

impl LocalModel for GroupModel<'_> {
    fn expand(&mut self, at: &Iterate) -> Result<f64> {
        if self.extra_steps.is_none() {
            let curvatures = self.loss.curvatures(at.state.eta(0));
            self.weighting = Weighting::new(&self.columns, Some(curvatures), self.has_intercept);
            self.descent.clear();
            self.extra_steps = Some(0);
        }
        let row_gradients = &at.evaluation.row_gradients;
        let gradient = if self.columns.len() > 0 {
            self.columns.transpose_times(row_gradients)?
        } else {
            Vec::new()
        };
        self.gradient = self.weighting.centered(gradient, row_gradients);
        self.decrement = self.decrement_under(&self.penalty, at, &self.gradient);
        Ok(self.decrement)
    }

    fn minimise(&mut self, at: &Iterate, limits: Limits<'_>) -> Result<(State, usize)> {
        let Self { columns, weighting, penalty, descent, .. } = self;
        if !(self.wants_gram)(columns) {
            descent.extend_blocks(columns, weighting, penalty)?;
            let mut lanes = [self.lane(&self.penalty, at, limits)];
            self.descent.minimise_on_residuals(&mut lanes)?;
            return Ok(self.end_of(&lanes[0], at));
        }
        gram_quadratic::extend(&mut descent.gram, columns, weighting)?;
        let mut slopes = at.state.slopes(0).to_vec();
        let limits = Limits { goal: SHARE_ON_GRAM * limits.goal, ..limits };
        let sweeps = descent.minimise_on_gram(penalty, &mut slopes, &mut self.gradient, limits)?;
        Ok((self.weighting.state_at(&self.columns, at, &slopes), sweeps))
    }

    /// New curvatures are taken once the extra steps under the old ones have cost as much as they would.
    fn update(&mut self, _at: &mut Iterate, search: Backtracking) -> bool {
        let has_moved = search.moved_from.is_some();
        if self.loss.is_squared() {
            return has_moved;
        }
        let was_fresh = self.extra_steps == Some(0);
        let steps =
            self.extra_steps.unwrap_or(0) + usize::from(!std::mem::take(&mut self.is_first_step));
        let of_gram = 1.0 + self.columns.len() as f64 / (4.0 * GRAM_SPEEDUP);
        let cost = if (self.wants_gram)(&self.columns) { of_gram } else { BLOCKS_COST };
        self.extra_steps =
            (search.halvings == 0 && has_moved && (steps as f64) < cost).then_some(steps);
        has_moved || !was_fresh
    }
}
