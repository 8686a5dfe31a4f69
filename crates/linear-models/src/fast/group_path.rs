//! The group lasso along a grid of penalties: from the moments of all columns where that is cheap,
//! and otherwise by proximal Newton steps on a working set of groups.

use std::ops::Range;

use statlearn_compute::slices::{dot, sum};
use statlearn_compute::{Design, as_column, parallel};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Error, ErrorKind, Features, Monitor, OwnedFeatures, Report, Result};
use statlearn_linalg_utils::Rows;

use super::cost::{GRAM_SPEEDUP, MOST_FACTORED, MOST_HELD};
use super::gram_quadratic;
use super::lasso::centering::Centering;
use super::lasso::weighting::Weighting;
use super::lasso::working_set::WorkingSet;
use crate::objective::group_lasso::{GroupPenalty, norm};
use crate::objective::loss::Loss;
use crate::objective::penalty::{groups, total};
use crate::settings::Stopping;
use crate::solvers::coordinate_descent::Limits;
use crate::solvers::glm;
use crate::solvers::group_descent::GroupDescent;
use crate::solvers::path::grid::Grid;
use crate::solvers::path::scale::{FURTHER, objective_scale, spreads};
use crate::solvers::path::solutions::{Solution, SparsePath};
use crate::solvers::proximal_newton::{self, Backtracking, Budget, Composite, Iterate, LocalModel};
use crate::solvers::ridge::fit_smooth;
use crate::solvers::state::State;

/// So many penalties are solved between two checks of all groups, if they span less than this ratio.
const BATCH: usize = 6;
const BATCH_RATIO: f64 = 0.75;
/// A group joins the working set if its gradient is within this share of the batch's last threshold.
const NEARLY_ACTIVE: f64 = 0.95;
/// At most this many groups join at once, or as many as there are.
const MOST_JOINING: usize = 50;
/// A descent aims this far below the fit's goal, since its sweeps understate what is left.
const MARGIN: f64 = 0.03;

#[derive(Clone, Copy)]
pub(crate) struct GroupPath<'a> {
    pub x: Features<'a>,
    pub loss: &'a Loss<'a>,
    /// They cover the columns, and none is empty.
    pub groups: &'a [Range<usize>],
    pub intercept: bool,
    pub stopping: Stopping,
    pub monitor: Monitor<'a>,
}

impl GroupPath<'_> {
    pub(crate) fn solve(&self, grid: &Grid) -> Result<SparsePath> {
        let (n, p) = self.x.shape();
        let mut path = parallel::enter(n.saturating_mul(p), || {
            if self.loss.is_squared() && p <= n.min(MOST_FACTORED) {
                self.by_moments(grid)
            } else {
                self.by_rows(grid)
            }
        })?;
        path.needs_offsets = self.loss.offsets.is_some();
        Ok(path)
    }

    /// For each group, the λ below which it would leave 0 under this gradient.
    fn entry_lambdas(&self, gradient: &[f64]) -> Vec<f64> {
        let total_weight = self.loss.total_weight();
        let of_group = |group: &Range<usize>| {
            norm(&gradient[group.clone()]) / (total_weight * (group.len() as f64).sqrt())
        };
        self.groups.iter().map(of_group).collect()
    }

    fn lambdas(&self, grid: &Grid, entries: &[f64]) -> Result<Vec<f64>> {
        if !sum(entries).is_finite() {
            return Err(self.x.non_finite_error());
        }
        // A few roundings more keep the first fit's slopes at 0.
        let largest = entries.iter().copied().fold(0.0, f64::max) * (1.0 + 16.0 * f64::EPSILON);
        Ok(grid.descending(largest, self.x.n_columns() > self.x.n_rows()))
    }

    pub(crate) fn by_moments(&self, grid: &Grid) -> Result<SparsePath> {
        let p = self.x.n_columns();
        let y = self.loss.shifted_targets();
        let moments = Rows {
            x: self.x,
            y: Some(&y),
            weights: self.loss.weights.as_deref(),
            monitor: self.monitor,
        }
        .moments()?;
        let products = moments.cross_products_about(self.intercept);
        let spreads = spreads(&moments.summary()?, self.intercept);
        let entry = |i: usize, j: usize| {
            if spreads[i] > 0.0 && spreads.get(j) != Some(&0.0) { products[(i, j)] } else { 0.0 }
        };
        let mut descent = GroupDescent::default();
        descent.gram.grow(p, entry)?;
        let first_gradient = Vec::from_iter((0..p).map(|j| -entry(j, p)));
        let mut penalty = GroupPenalty::default();
        self.groups.iter().for_each(|group| penalty.push(group.len()));

        let mut path =
            SparsePath { null_loss: 0.5 * products[(p, p)], ..SparsePath::new(p, self.intercept) };
        let mut slopes = vec![0.0; p];
        let mut gradient = first_gradient.clone();
        let mut loss = path.null_loss;
        let means = moments.means();
        for lambda in self.lambdas(grid, &self.entry_lambdas(&gradient))? {
            penalty.lambda = lambda * moments.total_weight();
            let scale = objective_scale(loss + total(&penalty, &slopes), path.null_loss);
            let goal = (FURTHER * self.stopping.tolerance).powi(2) * scale;
            let limits =
                Limits { goal, most_sweeps: self.stopping.max_iterations, monitor: self.monitor };
            let sweeps = descent.minimise(&penalty, &mut slopes, &mut gradient, limits)?;
            // A running gradient drifts.
            (0..p)
                .for_each(|j| gradient[j] = first_gradient[j] + dot(descent.gram.row(j), &slopes));
            loss = (path.null_loss
                + 0.5 * (dot(&slopes, &first_gradient) + dot(&slopes, &gradient)))
            .max(0.0);

            let diagonal = Vec::from_iter((0..p).map(|j| entry(j, j)));
            let decrement = decrement(&penalty, &slopes, &gradient, &diagonal);
            let intercept =
                f64::from(self.intercept) * (moments.require_target()? - dot(&means, &slopes));
            let nonzero = slopes.iter().copied().enumerate().filter(|pair| pair.1 != 0.0).collect();
            let report = self.report(sweeps, decrement / scale);
            path.push(
                Solution { lambda, intercepts: vec![intercept], slopes: nonzero, report },
                loss,
                self.stopping,
            )?;
        }
        Ok(path)
    }

    fn report(&self, sweeps: usize, squared_certificate: f64) -> Report {
        let certificate = squared_certificate.sqrt();
        Report::new(sweeps, certificate <= self.stopping.tolerance).with_certificate(certificate)
    }

    pub(crate) fn by_rows(&self, grid: &Grid) -> Result<SparsePath> {
        let (n, p) = self.x.shape();
        let centering = Centering::new(self.x, self.loss, self.intercept)?;
        let design = centering.design()?;
        let settings = glm::Settings { intercept: self.intercept, ..glm::Settings::DEFAULT };
        let null = fit_smooth(
            OwnedFeatures::without_columns(n).view(),
            self.loss,
            &settings,
            self.monitor,
        )?;
        let mut at = Iterate::new(
            State { values: vec![null.intercepts[0]; 1 + n], n_slopes: 0, n_rows: n },
            self.loss,
        );
        let mut path =
            SparsePath { null_loss: at.evaluation.loss, ..SparsePath::new(p, self.intercept) };
        let mut entries = self.entry_lambdas(
            design.transpose_times(as_column(&at.evaluation.row_gradients))?.col_as_slice(0),
        );
        let lambdas = self.lambdas(grid, &entries)?;

        let mut model = GroupModel::new(
            self,
            centering.working_set(&design),
            self.loss.rounding(at.state.eta(0)),
        );
        while path.len() < lambdas.len() {
            self.monitor.step("lambda", path.len(), Some(lambdas.len()))?;
            let rest = &lambdas[path.len()..];
            let batch =
                &rest[..rest.partition_point(|&lambda| lambda >= BATCH_RATIO * rest[0]).min(BATCH)];
            model.admit(&entries, NEARLY_ACTIVE * batch[batch.len() - 1], &mut at.state)?;

            let mut fits: Vec<(State, f64, Report)> = Vec::new();
            let mut row_gradients = Vec::new();
            for &lambda in batch {
                let earlier = fits.len().checked_sub(2).map(|index| &fits[index].0);
                let report = model.solve(lambda, &mut at, earlier, path.null_loss)?;
                row_gradients.extend_from_slice(&at.evaluation.row_gradients);
                fits.push((at.state.clone(), at.evaluation.loss, report));
            }
            let gradients = all_gradients(&design, &row_gradients)?;
            for (index, (state, loss, report)) in fits.into_iter().enumerate() {
                entries = self.entry_lambdas(gradients.col_as_slice(index));
                if entries
                    .iter()
                    .zip(&model.is_member)
                    .any(|(&entry, is_member)| !is_member && entry > batch[index])
                {
                    at = Iterate::new(state, self.loss);
                    break;
                }
                path.push(model.solution(batch[index], &state, report), loss, self.stopping)?;
            }
        }
        Ok(path)
    }
}

fn all_gradients(design: &Design<'_>, row_gradients: &[f64]) -> Result<Mat<f64>> {
    let n = design.n_rows();
    design.transpose_times(MatRef::from_column_major_slice(
        row_gradients,
        n,
        row_gradients.len() / n,
    ))
}

fn decrement(penalty: &GroupPenalty, slopes: &[f64], gradient: &[f64], curvatures: &[f64]) -> f64 {
    groups(penalty, slopes.len())
        .map(|group| penalty.decrement(group, slopes, gradient, curvatures))
        .sum()
}

/// The loss's expansion on the working set, under curvatures that are kept while they serve.
struct GroupModel<'a> {
    path: &'a GroupPath<'a>,
    columns: WorkingSet<'a>,
    is_member: Vec<bool>,
    penalty: GroupPenalty,
    weighting: Weighting,
    descent: GroupDescent,
    gradient: Vec<f64>,
    decrement: f64,
    /// The steps since the curvatures were taken, but for the first at each penalty; `None` if they are out of date.
    extra_steps: Option<usize>,
    is_first_step: bool,
    /// That of the loss at the null fit.
    rounding: f64,
}

impl<'a> GroupModel<'a> {
    fn new(path: &'a GroupPath<'a>, columns: WorkingSet<'a>, rounding: f64) -> Self {
        Self {
            path,
            columns,
            is_member: vec![false; path.groups.len()],
            penalty: GroupPenalty::default(),
            weighting: Weighting::default(),
            descent: GroupDescent::default(),
            gradient: Vec::new(),
            decrement: 0.0,
            extra_steps: None,
            is_first_step: true,
            rounding,
        }
    }

    /// Adds the groups that would enter above the `least` penalty, with slopes of 0.
    fn admit(&mut self, entries: &[f64], least: f64, state: &mut State) -> Result<()> {
        let mut joining = Vec::from_iter(
            (0..entries.len()).filter(|&group| !self.is_member[group] && entries[group] > least),
        );
        joining.sort_by(|&a, &b| entries[b].total_cmp(&entries[a]));
        joining.truncate(
            MOST_JOINING.max(self.is_member.iter().filter(|&&is_member| is_member).count()),
        );
        let entering =
            Vec::from_iter(joining.iter().flat_map(|&group| self.path.groups[group].clone()));
        let size = self.columns.len() + entering.len();
        if size > MOST_HELD {
            let message = format!(
                "the group lasso would need {size} columns at once, and the limit is {MOST_HELD}; use a larger λ"
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        for group in joining {
            self.is_member[group] = true;
            self.penalty.push(self.path.groups[group].len());
        }
        let kept = Vec::from_iter(0..self.columns.len());
        self.columns.change(&kept, &entering)?;
        if self.extra_steps.is_some() {
            self.weighting.follow(&self.columns, &kept);
        }
        state.values.splice(kept.len()..kept.len(), vec![0.0; entering.len()]);
        state.n_slopes = size;
        Ok(())
    }

    /// Moves to the fit at λ, perhaps from the line through an `earlier` fit and this one.
    fn solve(
        &mut self,
        lambda: f64,
        at: &mut Iterate,
        earlier: Option<&State>,
        null_loss: f64,
    ) -> Result<Report> {
        let GroupPath { loss, stopping, monitor, .. } = *self.path;
        self.penalty.lambda = lambda * loss.total_weight();
        let penalty = self.penalty.clone();
        let least_scale = self.rounding * (1.0 + f64::EPSILON / stopping.tolerance.powi(2));
        let objective = Composite { loss, penalty: &penalty };
        if let Some(earlier) = earlier {
            let ahead = Iterate::new(earlier.towards(&at.state, 2.0), loss);
            if objective.value(&ahead) < objective.value(at) {
                *at = ahead;
            }
        }
        // Rounding in the predictors hides a small objective, and gives a decrement of its own.
        let scale = |value: f64| objective_scale(value, null_loss) + least_scale;
        let goal = |value: f64| stopping.tolerance.powi(2) * scale(value);
        let budget = Budget {
            goal: &goal,
            most_iterations: usize::MAX,
            most_sweeps: stopping.max_iterations,
            monitor,
        };
        self.is_first_step = true;
        let sweeps = proximal_newton::minimise(&objective, self, at, budget)?;
        Ok(self.path.report(sweeps, self.decrement / scale(objective.value(at))))
    }

    fn solution(&self, lambda: f64, state: &State, report: Report) -> Solution {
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
            let curvatures = self.path.loss.curvatures(at.state.eta(0));
            self.weighting = Weighting::new(&self.columns, Some(curvatures), self.path.intercept);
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
        self.decrement =
            decrement(&self.penalty, at.state.slopes(0), &self.gradient, &self.weighting.diagonal)
                + sum(row_gradients).powi(2) * self.weighting.per_total();
        Ok(self.decrement)
    }

    fn minimise(&mut self, at: &Iterate, limits: Limits<'_>) -> Result<(State, usize)> {
        gram_quadratic::extend(&mut self.descent.gram, &self.columns, &self.weighting)?;
        let mut slopes = at.state.slopes(0).to_vec();
        let limits = Limits { goal: MARGIN * limits.goal, ..limits };
        let sweeps =
            self.descent.minimise(&self.penalty, &mut slopes, &mut self.gradient, limits)?;
        Ok((self.weighting.state_at(&self.columns, at, &slopes), sweeps))
    }

    /// New curvatures are taken once the extra steps under the old ones have cost as much as they would.
    fn update(&mut self, _at: &mut Iterate, search: Backtracking) -> bool {
        let has_moved = search.moved_from.is_some();
        if self.path.loss.is_squared() {
            return has_moved;
        }
        let was_fresh = self.extra_steps == Some(0);
        let steps =
            self.extra_steps.unwrap_or(0) + usize::from(!std::mem::take(&mut self.is_first_step));
        let cost = 1.0 + self.columns.len() as f64 / (4.0 * GRAM_SPEEDUP);
        self.extra_steps =
            (search.halvings == 0 && has_moved && (steps as f64) < cost).then_some(steps);
        has_moved || !was_fresh
    }
}
