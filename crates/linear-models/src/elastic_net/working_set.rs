//! The quadratic model of the loss in one linear predictor, on the working set.

use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::slices::{dot, sum};
use statlearn_linalg_utils::{dispatch, parallel};

use super::columns::Columns;
use super::gram_descent::GramDescent;
use super::penalty::Penalty;
use super::residual_descent::ResidualDescent;
use super::upkeep::Upkeep;

/// The rows' curvatures, and what they make of each member. The intercept is eliminated by
/// centring the members with them, in the algebra only.
#[derive(Debug, Default)]
pub(super) struct Weighting {
    /// `None` where all are 1.
    pub curvatures: Option<Vec<f64>>,
    /// Their sum if there is an intercept, and otherwise 0.
    total: f64,
    /// Each member's weighted sum, and its centred sum of squares.
    pub sums: Vec<f64>,
    pub diagonal: Vec<f64>,
}

impl Weighting {
    pub(super) fn per_total(&self) -> f64 {
        if self.total > 0.0 { self.total.recip() } else { 0.0 }
    }

    /// The intercept's best move, from where its gradient is `pull`, when the slopes move by `changes`.
    pub(super) fn intercept_step(&self, pull: f64, changes: &[f64]) -> f64 {
        -(pull + dot(changes, &self.sums)) * self.per_total()
    }

    /// Minimises the model without a Gram matrix, from its derivative in each row.
    pub(super) fn minimise(
        &self,
        task: &Task<'_>,
        slopes: &mut [f64],
        pulls: &[f64],
        goal: f64,
    ) -> Result<usize> {
        let Task { columns, penalties, most_sweeps, monitor } = *task;
        ResidualDescent { columns, weighting: self, penalties }.minimise(
            slopes,
            pulls,
            goal,
            most_sweeps,
            monitor,
        )
    }

    fn extend(&mut self, columns: &Columns<'_>) {
        let work = 4 * columns.n_stored() / columns.len().max(1);
        let moments =
            |k| dispatch!(|simd| columns.column(k).moments(simd, self.curvatures.as_deref()));
        for [sum, squares] in parallel::map_sized(self.sums.len()..columns.len(), work, moments) {
            self.sums.push(sum);
            self.diagonal.push((squares - sum * sum * self.per_total()).max(1e-14 * squares));
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Quadratic {
    pub weighting: Weighting,
    /// `None` while the working set is too large for it.
    pub descent: Option<GramDescent>,
    pub upkeep: Upkeep,
}

impl Quadratic {
    /// Starts afresh from new curvatures.
    pub(super) fn reweight(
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
    pub(super) fn follow(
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

    /// Xᵀ·pulls, for the members centred by the curvatures.
    pub(super) fn centred(&self, mut gradient: Vec<f64>, pulls: &[f64]) -> Vec<f64> {
        let step = self.weighting.intercept_step(sum(pulls), &[]);
        statlearn_linalg_utils::slices::add_scaled(&mut gradient, step, &self.weighting.sums);
        gradient
    }

    /// Moves the slopes to the minimum of the model plus the penalties. A Gram matrix needs its
    /// gradient set first; without one, the rows' `pulls` are read instead.
    pub(super) fn minimise(
        &mut self,
        task: &Task<'_>,
        slopes: &mut [f64],
        pulls: &[f64],
        goal: f64,
    ) -> Result<usize> {
        match &mut self.descent {
            Some(descent) => {
                descent.minimise(slopes, task.penalties, goal, task.most_sweeps, task.monitor)
            }
            None => self.weighting.minimise(task, slopes, pulls, goal),
        }
    }
}

/// What stays the same through the solve at one λ.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub columns: &'a Columns<'a>,
    pub penalties: &'a [Penalty],
    pub most_sweeps: usize,
    pub monitor: Monitor<'a>,
}
