//! The quadratic model of the loss in one linear predictor, on the working set.

use statlearn_compute::slices::sum;
use statlearn_core::{Monitor, Result};

use super::columns::Columns;
use super::gram_descent::GramDescent;
use super::residual_descent::ResidualDescent;
use super::upkeep::Upkeep;
use super::weighting::Weighting;
use crate::objective::penalty::Penalty;

impl Weighting {
    /// Minimises the model without a Gram matrix, from its derivative in each row.
    pub(crate) fn minimise(
        &self,
        task: &Task<'_>,
        slopes: &mut [f64],
        row_gradients: &[f64],
        goal: f64,
    ) -> Result<usize> {
        let Task { columns, penalties, most_sweeps, monitor } = *task;
        ResidualDescent { columns, weighting: self, penalties }.minimise(
            slopes,
            row_gradients,
            goal,
            most_sweeps,
            monitor,
        )
    }
}

#[derive(Debug, Default)]
pub(crate) struct Quadratic {
    pub weighting: Weighting,
    /// `None` while the working set is too large for it.
    pub descent: Option<GramDescent>,
    pub upkeep: Upkeep,
}

impl Quadratic {
    /// Starts afresh from new curvatures.
    pub(crate) fn reweight(
        &mut self,
        columns: &Columns<'_>,
        curvatures: Option<Vec<f64>>,
        total: f64,
    ) -> Result<()> {
        self.weighting = Weighting { curvatures, total, ..Weighting::default() };
        self.descent.iter_mut().for_each(GramDescent::clear);
        self.extend(columns)
    }

    /// Follows a change of the working set.
    pub(crate) fn follow(
        &mut self,
        columns: &Columns<'_>,
        kept: &[usize],
        wants_gram: bool,
    ) -> Result<()> {
        for values in [&mut self.weighting.sums, &mut self.weighting.diagonal] {
            *values = kept.iter().map(|&k| values[k]).collect();
        }
        self.descent.iter_mut().for_each(|descent| descent.retain(kept));
        self.descent = wants_gram.then(|| self.descent.take().unwrap_or_default());
        self.extend(columns)
    }

    fn extend(&mut self, columns: &Columns<'_>) -> Result<()> {
        self.weighting.extend(columns);
        let Some(descent) =
            self.descent.as_mut().filter(|descent| descent.gram.len() < columns.len())
        else {
            return Ok(());
        };
        let (first, Weighting { curvatures, sums, diagonal, .. }) =
            (descent.gram.len(), &self.weighting);
        let (products, per_total) =
            (columns.cross_products(first, curvatures.as_deref())?, self.weighting.per_total());
        let entry = |i: usize, j: usize| {
            if i == j {
                diagonal[i]
            } else {
                products[(j, i - first)] - sums[i] * sums[j] * per_total
            }
        };
        descent.gram.grow(columns.len(), entry)
    }

    /// Xᵀ·row_gradients, for the members centred by the curvatures.
    pub(crate) fn centred(&self, mut gradient: Vec<f64>, row_gradients: &[f64]) -> Vec<f64> {
        let step = self.weighting.intercept_step(sum(row_gradients), &[]);
        statlearn_compute::slices::add_scaled(&mut gradient, step, &self.weighting.sums);
        gradient
    }

    /// Moves the slopes to the minimum of the model plus the penalties. A Gram matrix needs its
    /// gradient set first; without one, the rows' `row_gradients` are read instead.
    pub(crate) fn minimise(
        &mut self,
        task: &Task<'_>,
        slopes: &mut [f64],
        row_gradients: &[f64],
        goal: f64,
    ) -> Result<usize> {
        match &mut self.descent {
            Some(descent) => {
                descent.minimise(slopes, task.penalties, goal, task.most_sweeps, task.monitor)
            }
            None => self.weighting.minimise(task, slopes, row_gradients, goal),
        }
    }
}

/// What stays the same through the solve at one λ.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub columns: &'a Columns<'a>,
    pub penalties: &'a [Penalty],
    pub most_sweeps: usize,
    pub monitor: Monitor<'a>,
}
