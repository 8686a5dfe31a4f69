//! A solution on the working set that has yet to be certified, and the starts that it gives others.

use std::ops::RangeInclusive;

use statlearn_core::{Features, Monitor, Report, Result};

use super::path_problem::PathProblem;
use super::working_set::WorkingSet;
use crate::objective::loss::Loss;
use crate::solvers::glm;
use crate::solvers::path::solutions::Solution;
use crate::solvers::ridge::fit_smooth;
use crate::solvers::state::State;

/// The line through two solutions is followed for at most this many times their distance in λ.
const TRUSTED_EXTENSION: RangeInclusive<f64> = 0.0..=3.0;

/// Its intercepts are measured at the working set's shift.
pub(crate) struct Candidate {
    pub solution: Solution,
    /// The linear predictors, one output after another.
    pub eta: Vec<f64>,
    pub sweeps: usize,
}

impl Candidate {
    pub(crate) fn new(lambda: f64, state: &State, sweeps: usize, columns: &WorkingSet<'_>) -> Self {
        let p = columns.shift.len();
        let mut slopes = Vec::new();
        for output in 0..state.n_outputs() {
            for (&j, &slope) in columns.members.iter().zip(state.slopes(output)) {
                if slope != 0.0 {
                    slopes.push((output * p + j, slope));
                }
            }
        }
        let intercepts = (0..state.n_outputs()).map(|output| state.intercept(output)).collect();
        let solution = Solution { lambda, intercepts, slopes, report: Report::new(0, true) };
        Self { solution, eta: state.predictors(), sweeps }
    }

    /// The fit of the intercept and the unpenalised columns alone, with its intercepts at the `shift`.
    pub(crate) fn null(
        problem: PathProblem<'_>,
        x: Features<'_>,
        shift: &[f64],
        monitor: Monitor<'_>,
    ) -> Result<Self> {
        let (n, p) = x.shape();
        let is_free = |&j: &usize| problem.penalties[j].is_free() && problem.spreads[j] > 0.0;
        let free = Vec::from_iter((0..p).filter(is_free));
        let copy = x.transpose().select(&free)?;
        let zeros = vec![0.0; n];
        let free_x =
            if free.is_empty() { Features::column(&zeros) } else { copy.view().transpose() };
        let settings = glm::Settings {
            intercept: problem.settings.intercept,
            columns: (!free.is_empty()).then(|| (free.clone(), x.column_names().clone())),
            ..glm::Settings::DEFAULT
        };
        let mut fitted = fit_smooth(free_x, problem.loss, &settings, monitor)?;
        fitted.needs_offsets = false;
        let eta = fitted.predictors(free_x)?;

        let places =
            (0..fitted.n_outputs()).flat_map(|output| free.iter().map(move |j| output * p + j));
        let slopes = places.zip(fitted.slopes).collect();
        let mut solution = Solution {
            lambda: 0.0,
            intercepts: fitted.intercepts,
            slopes,
            report: Report::new(0, true),
        };
        solution.move_origin(shift, 1.0);
        Ok(Self { solution, eta, sweeps: 0 })
    }

    /// The same point on a working set that holds all its nonzero slopes.
    pub(crate) fn state(&self, columns: &WorkingSet<'_>) -> State {
        let p = columns.shift.len();
        let n_slopes = columns.len();
        let n_rows = columns.n_rows();
        let mut by_column = vec![0.0; p];
        let mut values =
            Vec::with_capacity((n_slopes + 1 + n_rows) * self.solution.intercepts.len());
        for (output, eta) in self.eta.chunks(n_rows).enumerate() {
            for &(at, slope) in self.solution.slopes.iter().filter(|(at, _)| at / p == output) {
                by_column[at % p] = slope;
            }
            values.extend(columns.members.iter().map(|&j| std::mem::take(&mut by_column[j])));
            values.push(self.solution.intercepts[output]);
            values.extend_from_slice(eta);
        }
        State { values, n_slopes, n_rows }
    }

    /// A start at λ, on the line from an `earlier` solution through this one. A lasso's path is linear
    /// between the λ at which a slope enters or leaves.
    pub(crate) fn extrapolate(
        &self,
        earlier: &Self,
        lambda: f64,
        loss: &Loss<'_>,
        columns: &WorkingSet<'_>,
    ) -> State {
        let own = self.state(columns);
        let extension =
            (self.solution.lambda - lambda) / (earlier.solution.lambda - self.solution.lambda);
        if !TRUSTED_EXTENSION.contains(&extension) {
            return own;
        }
        let mut state = own.towards(&earlier.state(columns), -extension);
        for output in 0..state.n_outputs() {
            // A slope that would cross 0 stops there.
            let moved = state.output_mut(output);
            let stop_at_zero = |(slope, was): (&mut f64, &f64)| {
                if *slope * was > 0.0 { 0.0 } else { -std::mem::take(slope) }
            };
            let changes =
                Vec::from_iter(moved.slopes.iter_mut().zip(own.slopes(output)).map(stop_at_zero));
            columns.add_few(moved.eta, &changes);
        }
        let is_better =
            loss.is_squared() || loss.value(&state.predictors()) < loss.value(&self.eta);
        if is_better { state } else { own }
    }
}
