//! The elastic net with more nonzero slopes than rows, through its dual.
//!
//! Each iteration is two products with the working set. A whole window of penalties shares them, so
//! they run at the speed of a matrix product, and on all threads, which coordinate descent cannot.

use statlearn_compute::parallel;
use statlearn_compute::slices::{add_scaled, dot, sum};
use statlearn_core::Result;
use statlearn_core::faer::Mat;

use super::dual_descent::DualDescent;
use super::rows_factor::RowsFactor;
use super::working_set::WorkingSet;
use crate::fast::cost::MOST_HELD;
use crate::objective::penalty::total;
use crate::solvers::proximal_newton::Budget;
use crate::solvers::state::State;

/// Under a fresh factor, a window takes about this many iterations.
const FEW_ITERATIONS: usize = 5;
/// After this many, coordinate descent takes over.
const MOST_ITERATIONS: usize = 200;
/// Reading a matrix takes as long as its product with this many vectors.
const FEWEST_VECTORS: usize = 8;
/// The dual decrement is to forecast this share of the goal, so that few primal ones miss it.
const SHARE_OF_GOAL: f64 = 0.5;
/// A larger ratio of the two would ask the dual decrement for digits that it does not have.
const LARGEST_RATIO: f64 = 1e8;
/// What an iteration costs besides its products, in multiply-adds for each row and member.
const ITEM_WORK: usize = 64;

pub(super) struct RowsSide {
    factor: RowsFactor,
    /// The iterations since the factor was made, or the window begun.
    age: usize,
    /// The multiply-adds of the iterations that a fresh factor would have spared.
    wasted: f64,
    /// The primal decrement over the dual one, when they were last compared.
    ratio: f64,
}

/// The matrix whose columns are one vector of each descent.
fn side_by_side<'d>(vectors: impl Iterator<Item = &'d [f64]>) -> Mat<f64> {
    let vectors = Vec::from_iter(vectors);
    let mut matrix = Mat::zeros(vectors[0].len(), vectors.len());
    for (index, vector) in vectors.iter().enumerate() {
        matrix.col_as_slice_mut(index).copy_from_slice(vector);
    }
    matrix
}

/// Gives each descent its column of a matrix.
fn deal<'a>(
    descents: &mut [&mut DualDescent<'a>],
    matrix: &Mat<f64>,
    take: impl Fn(&mut DualDescent<'a>, &[f64]) + Sync,
) {
    let work = ITEM_WORK * descents[0].state.width();
    parallel::map_sized(descents.iter_mut().enumerate(), work, |(index, descent)| {
        take(descent, matrix.col_as_slice(index))
    });
}

impl RowsSide {
    pub(super) fn new() -> Self {
        Self { factor: RowsFactor::default(), age: 0, wasted: 0.0, ratio: 1.0 }
    }

    /// Gets ready for a change of the working set that keeps the members at these ascending positions.
    pub(super) fn retain(&mut self, columns: &WorkingSet<'_>, kept: &[usize]) {
        self.factor.retain(columns, kept);
    }

    /// Each descent's optimum, and the number of iterations; `None` if they do not converge.
    pub(super) fn solve(
        &mut self,
        mut descents: Vec<DualDescent<'_>>,
        unit_ridges: &[f64],
        budget: Budget<'_>,
    ) -> Result<Option<(Vec<State>, usize)>> {
        let columns = descents[0].problem.columns;
        let design = columns.design();
        let mut all = Vec::from_iter(&mut descents);
        let duals = side_by_side(all.iter().map(|descent| &descent.dual[..]));
        deal(&mut all, &design.transpose_times(duals.as_ref())?, DualDescent::set_products);

        let mut open = all;
        self.age = 0;
        for number in 0..budget.most_sweeps.min(MOST_ITERATIONS) {
            budget.monitor.step("sweep", number, None)?;
            let slopes = side_by_side(open.iter().map(|descent| descent.state.slopes(0)));
            deal(&mut open, &design.times(slopes.as_ref())?, DualDescent::set_fit);
            self.refresh_if_due(&mut open, unit_ridges)?;
            self.precondition(&mut open);
            if !open.iter().all(|descent| descent.decrement.is_finite()) {
                break;
            }
            self.close_solved(&mut open, budget)?;
            if open.is_empty() {
                return Ok(Some((
                    descents.into_iter().map(|descent| descent.state).collect(),
                    number + 1,
                )));
            }

            let directions = side_by_side(open.iter().map(|descent| &descent.direction[..]));
            deal(&mut open, &design.transpose_times(directions.as_ref())?, DualDescent::step);
            self.age += 1;
            if self.age > FEW_ITERATIONS {
                self.wasted += (2 * design.n_stored() * open.len().max(FEWEST_VECTORS)) as f64;
            }
        }
        Ok(None)
    }

    /// Factorises at the middle descent's point, once the old factor has wasted as much as that costs.
    fn refresh_if_due(
        &mut self,
        descents: &mut [&mut DualDescent<'_>],
        unit_ridges: &[f64],
    ) -> Result<()> {
        let DualDescent { problem, lambda, state, curvatures, .. } = &*descents[descents.len() / 2];
        let weight = |(&slope, ridge): (&f64, &f64)| f64::from(slope != 0.0) / ridge;
        let weights = Vec::from_iter(state.slopes(0).iter().zip(unit_ridges).map(weight));
        if state.n_rows <= MOST_HELD && self.wasted >= self.factor.cost(state.n_rows, &weights) {
            self.factor.refresh(problem.columns, weights, *lambda, curvatures)?;
            self.wasted = 0.0;
            self.age = 0;
            descents.iter_mut().for_each(|descent| descent.restart());
        }
        Ok(())
    }

    fn precondition(&self, descents: &mut [&mut DualDescent<'_>]) {
        let scales_of = |descent: &&mut DualDescent<'_>| {
            self.factor.scales(descent.lambda, &descent.curvatures, descent.mean_square())
        };
        let scales = Vec::from_iter(descents.iter().map(scales_of));
        let balance = |(descent, scales): (&&mut DualDescent<'_>, &Vec<f64>)| match descent
            .problem
            .has_intercept
        {
            true => self.factor.balance(scales, &descent.curvatures),
            false => vec![0.0; scales.len()],
        };
        let balances = Vec::from_iter(descents.iter().zip(&scales).map(balance));

        // An intercept requires that each direction sums to 0. That is imposed on both sides of the
        // solve, which so stays symmetric.
        let mut solved = Mat::zeros(scales[0].len(), descents.len());
        for (index, descent) in descents.iter().enumerate() {
            let level = dot(&descent.gradient, &balances[index]);
            let rows = descent.gradient.iter().zip(&scales[index]);
            let targets = solved.col_as_slice_mut(index).iter_mut();
            targets
                .zip(rows)
                .for_each(|(target, (value, scale))| *target = scale * (value - level));
        }
        self.factor.solve(solved.as_mut());
        for (index, descent) in descents.iter_mut().enumerate() {
            let rows = solved.col_as_slice(index).iter().zip(&scales[index]);
            let mut preconditioned = Vec::from_iter(rows.map(|(value, scale)| scale * value));
            let excess = sum(&preconditioned);
            add_scaled(&mut preconditioned, -excess, &balances[index]);
            descent.set_direction(&preconditioned);
        }
    }

    /// Once the dual decrements all forecast it, finds which descents meet the goal, and drops them.
    fn close_solved(
        &mut self,
        open: &mut Vec<&mut DualDescent<'_>>,
        budget: Budget<'_>,
    ) -> Result<()> {
        let goal = |descent: &DualDescent<'_>, loss: f64| {
            (budget.goal)(loss + total(descent.problem.penalties, descent.state.slopes(0)))
        };
        // Far from the optimum, the loss at the state itself can be wild.
        let is_near = |descent: &&mut DualDescent<'_>| {
            self.ratio * descent.decrement <= SHARE_OF_GOAL * goal(descent, descent.center_loss)
        };
        if !open.iter().all(is_near) {
            return Ok(());
        }
        let evaluate = |descent: &&mut DualDescent<'_>| {
            let at = descent.evaluate(descent.state.eta(0));
            (at.row_gradients, goal(descent, at.loss.min(descent.center_loss)))
        };
        let evaluations = Vec::from_iter(open.iter().map(evaluate));
        let row_gradients = side_by_side(evaluations.iter().map(|evaluation| &evaluation.0[..]));
        let products = open[0].problem.columns.design().transpose_times(row_gradients.as_ref())?;

        let decrement = |index: usize| {
            open[index].primal_decrement(&evaluations[index].0, products.col_as_slice(index))
        };
        let decrements = Vec::from_iter((0..open.len()).map(decrement));
        let duals: f64 = open.iter().map(|descent| descent.decrement).sum();
        if duals > 0.0 {
            self.ratio = (decrements.iter().sum::<f64>() / duals).min(LARGEST_RATIO);
        }
        let mut are_solved =
            decrements.iter().zip(&evaluations).map(|(decrement, (_, goal))| decrement <= goal);
        open.retain(|_| are_solved.next() == Some(false));
        Ok(())
    }
}
