//! The group lasso along a grid of penalties: from the moments of all columns where that is cheap,
//! and otherwise by proximal Newton steps on a working set of groups.

use std::ops::Range;

use statlearn_compute::slices::{dot, sum};
use statlearn_compute::{as_column, parallel};
use statlearn_core::faer::MatRef;
use statlearn_core::{Features, Monitor, OwnedFeatures, Result};
use statlearn_linalg_utils::Rows;

use super::descent::GroupDescent;
use super::model::{GroupModel, decrement, prefers_gram, report};
use super::window::Window;
use crate::fast::cost::MOST_FACTORED;
use crate::fast::lasso::centering::Centering;
use crate::fast::lasso::strong_rule::Trend;
use crate::fast::lasso::working_set::WorkingSet;
use crate::objective::group_lasso::{GroupPenalty, norm};
use crate::objective::loss::Loss;
use crate::objective::penalty::total;
use crate::settings::Stopping;
use crate::solvers::coordinate_descent::Limits;
use crate::solvers::glm;
use crate::solvers::path::grid::Grid;
use crate::solvers::path::scale::{FURTHER, objective_scale, spreads};
use crate::solvers::path::solutions::{Solution, SparsePath};
use crate::solvers::proximal_newton::Iterate;
use crate::solvers::ridge::fit_smooth;
use crate::solvers::state::State;

/// So many penalties are solved between two checks of all groups, if they span less than this ratio.
const BATCH: usize = 8;
const BATCH_RATIO: f64 = 0.7;
/// A group joins the working set if its forecast gradient is within this share of the batch's last threshold.
const NEARLY_ACTIVE: f64 = 0.95;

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
                self.by_rows(grid, prefers_gram)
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
            let sweeps = descent.minimise_on_gram(&penalty, &mut slopes, &mut gradient, limits)?;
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
            let report = report(sweeps, decrement / scale, self.stopping);
            path.push(
                Solution { lambda, intercepts: vec![intercept], slopes: nonzero, report },
                loss,
                self.stopping,
            )?;
        }
        Ok(path)
    }

    /// On a working set, which is held as a Gram matrix while `wants_gram` says so.
    pub(crate) fn by_rows(
        &self,
        grid: &Grid,
        wants_gram: fn(&WorkingSet<'_>) -> bool,
    ) -> Result<SparsePath> {
        let Self { x, loss, groups, intercept, stopping, monitor } = *self;
        let (n, p) = x.shape();
        let centering = Centering::new(x, loss, intercept)?;
        let design = centering.design()?;
        let settings = glm::Settings { intercept, ..glm::Settings::DEFAULT };
        let null = fit_smooth(OwnedFeatures::without_columns(n).view(), loss, &settings, monitor)?;
        let null = State { values: vec![null.intercepts[0]; 1 + n], n_slopes: 0, n_rows: n };
        let null = Iterate::new(null, loss);
        let gradient = design.transpose_times(as_column(&null.evaluation.row_gradients))?;
        let mut forecast = self.entry_lambdas(gradient.col_as_slice(0));
        let lambdas = self.lambdas(grid, &forecast)?;

        let columns = centering.working_set(&design);
        let model = GroupModel::new(loss, intercept, groups, columns, &null, wants_gram);
        let mut path =
            SparsePath { null_loss: null.evaluation.loss, ..SparsePath::new(p, intercept) };
        let largest = forecast.iter().copied().fold(0.0, f64::max);
        let mut window = Window::new(model, largest, null.state, stopping, monitor);
        let mut batch = first_batch(&lambdas);
        while let Some(last) = batch.last() {
            monitor.step("lambda", path.len(), Some(lambdas.len()))?;
            window.admit(&forecast, NEARLY_ACTIVE * last)?;
            let fits = window.solve(batch)?;
            let row_gradients =
                Vec::from_iter(fits.iter().map(|fit| &fit.at.evaluation.row_gradients[..]))
                    .concat();
            let gradients = design.transpose_times(MatRef::from_column_major_slice(
                &row_gradients,
                n,
                fits.len(),
            ))?;
            let entries = Vec::from_iter(
                (0..fits.len()).map(|index| self.entry_lambdas(gradients.col_as_slice(index))),
            );
            let n_passed = window.certify(fits, &gradients, &entries, &mut path)?;

            let next = first_batch(&lambdas[path.len()..]);
            if let Some(&horizon) = next.last() {
                forecast = forecast_entries(batch, &entries, n_passed, horizon);
            }
            batch = next;
        }
        Ok(path)
    }
}

fn first_batch(lambdas: &[f64]) -> &[f64] {
    &lambdas[..lambdas.partition_point(|&lambda| lambda >= BATCH_RATIO * lambdas[0]).min(BATCH)]
}

/// The groups' entry penalties at the λ `horizon`, from the trend of those at a batch's `lambdas`, of
/// which the first `n_passed` are certified. A group that made the next one fail is sure to join.
fn forecast_entries(
    lambdas: &[f64],
    entries: &[Vec<f64>],
    n_passed: usize,
    horizon: f64,
) -> Vec<f64> {
    let Trend { earlier, last, extension } = Trend::new(lambdas, horizon);
    let of_group = |group: usize| {
        let now = entries[last][group];
        match entries.get(n_passed).map(|failed| failed[group]) {
            Some(entry) if entry > lambdas[n_passed] => entry,
            _ => now + extension * (now - entries[earlier][group]),
        }
    };
    (0..entries[last].len()).map(of_group).collect()
}
