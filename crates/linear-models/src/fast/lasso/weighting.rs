//! The rows' curvatures, and what they make of the working set's columns.

use statlearn_compute::slices::{add_scaled, dot, sum};
use statlearn_compute::{dispatch, parallel};

use super::working_set::WorkingSet;
use crate::solvers::proximal_newton::Iterate;
use crate::solvers::state::State;

/// A centered sum of squares under this share of the raw one is rounding.
const LEAST_SHARE: f64 = 1e-14;
/// What one entry of a column adds to its moments, in multiply-adds.
const ENTRY_WORK: usize = 4;

/// The rows' curvatures, and what they make of each member. The intercept is eliminated by
/// centering the members with them, in the algebra only.
#[derive(Debug, Default)]
pub(crate) struct Weighting {
    /// `None` where all are 1.
    pub curvatures: Option<Vec<f64>>,
    /// Their sum if there is an intercept, and otherwise 0.
    total: f64,
    /// Each member's weighted sum, and its centered sum of squares.
    pub sums: Vec<f64>,
    pub diagonal: Vec<f64>,
}

impl Weighting {
    pub(crate) fn new(
        columns: &WorkingSet<'_>,
        curvatures: Option<Vec<f64>>,
        has_intercept: bool,
    ) -> Self {
        let total =
            f64::from(has_intercept) * curvatures.as_deref().map_or(columns.n_rows() as f64, sum);
        let mut weighting = Self { curvatures, total, ..Self::default() };
        weighting.extend(columns);
        weighting
    }

    /// Follows a change of the working set, which has `kept` the members at these positions.
    pub(crate) fn follow(&mut self, columns: &WorkingSet<'_>, kept: &[usize]) {
        for values in [&mut self.sums, &mut self.diagonal] {
            *values = kept.iter().map(|&k| values[k]).collect();
        }
        self.extend(columns);
    }

    fn extend(&mut self, columns: &WorkingSet<'_>) {
        let work = ENTRY_WORK * columns.n_stored() / columns.len().max(1);
        let moments =
            |k| dispatch!(|simd| columns.column(k).moments(simd, self.curvatures.as_deref()));
        for [sum, squares] in parallel::map_sized(self.sums.len()..columns.len(), work, moments) {
            let centered = squares - sum * sum * self.per_total();
            self.sums.push(sum);
            self.diagonal.push(centered.max(LEAST_SHARE * squares));
        }
    }

    /// The reciprocal of the intercept's curvature; 0 if there is no intercept.
    pub(crate) fn per_total(&self) -> f64 {
        if self.total > 0.0 { self.total.recip() } else { 0.0 }
    }

    /// The intercept's best move, from where it has this `gradient`, when the slopes move by `changes`.
    pub(crate) fn intercept_step(&self, gradient: f64, changes: &[f64]) -> f64 {
        -(gradient + dot(changes, &self.sums)) * self.per_total()
    }

    /// Turns Xᵀ·row_gradients into that of the centered members.
    pub(crate) fn centered(&self, mut gradient: Vec<f64>, row_gradients: &[f64]) -> Vec<f64> {
        add_scaled(&mut gradient, self.intercept_step(sum(row_gradients), &[]), &self.sums);
        gradient
    }

    /// The state with these slopes, and the best intercept for them in the expansion about `from`.
    pub(crate) fn state_at(
        &self,
        columns: &WorkingSet<'_>,
        from: &Iterate,
        slopes: &[f64],
    ) -> State {
        let mut changes = slopes.to_vec();
        add_scaled(&mut changes, -1.0, from.state.slopes(0));
        let intercept_change = self.intercept_step(sum(&from.evaluation.row_gradients), &changes);

        let mut state = from.state.clone();
        let output = state.output_mut(0);
        output.slopes.copy_from_slice(slopes);
        *output.intercept += intercept_change;
        output.eta.iter_mut().for_each(|eta| *eta += intercept_change);
        columns.add_times(output.eta, &changes);
        state
    }
}
