//! A point on the working set with its linear predictors, and the moves that lower its objective.

use statlearn_compute::slices::add_scaled;

use super::anderson::Anderson;
use super::columns::Columns;
use crate::objective::loss::{Evaluation, Loss};
use crate::objective::penalty;
use crate::objective::penalty::Penalty;

/// For each output: the members' slopes, the intercept, and then the rows' predictors. All are linear
/// in one another, so states can be mixed.
#[derive(Debug, Clone)]
pub(crate) struct State {
    pub values: Vec<f64>,
    pub n_members: usize,
    pub n_rows: usize,
}

impl State {
    pub(crate) fn width(&self) -> usize {
        self.n_members + 1 + self.n_rows
    }

    pub(crate) fn output(&self, output: usize) -> (&[f64], f64, &[f64]) {
        let (slopes, rest) =
            self.values[output * self.width()..][..self.width()].split_at(self.n_members);
        (slopes, rest[0], &rest[1..])
    }

    pub(crate) fn output_mut(&mut self, output: usize) -> (&mut [f64], &mut f64, &mut [f64]) {
        let width = self.width();
        let (slopes, rest) = self.values[output * width..][..width].split_at_mut(self.n_members);
        let (intercept, eta) = rest.split_at_mut(1);
        (slopes, &mut intercept[0], eta)
    }

    pub(crate) fn n_outputs(&self) -> usize {
        self.values.len() / self.width()
    }

    /// Computes the predictors afresh, since running ones drift.
    pub(crate) fn rebuild(&mut self, columns: &Columns<'_>) {
        for output in 0..self.n_outputs() {
            let (slopes, intercept, eta) = self.output_mut(output);
            eta.fill(*intercept);
            columns.add_times(eta, slopes);
        }
    }

    pub(crate) fn predictors(&self) -> Vec<f64> {
        Vec::from_iter((0..self.n_outputs()).map(|output| self.output(output).2)).concat()
    }

    pub(crate) fn evaluate(&self, loss: &Loss<'_>) -> Evaluation {
        loss.evaluate(|output, rows, eta| eta.copy_from_slice(&self.output(output).2[rows]))
    }

    pub(crate) fn penalty(&self, penalties: &[Penalty]) -> f64 {
        (0..self.n_outputs()).map(|output| penalty::total(penalties, self.output(output).0)).sum()
    }
}

/// How a line search ended.
pub(crate) struct Search {
    pub halvings: f64,
    /// The loss where it moved to, if it did.
    pub reached: Option<Evaluation>,
}

/// Moves the `values` of one output, or of all, by the longest of 1, ½, ¼ and so on times `step` that
/// keeps the objective within rounding of its `present` value.
pub(crate) fn line_search(
    values: &mut [f64],
    step: &[f64],
    (loss, penalties): (&Loss<'_>, &[Penalty]),
    present: f64,
) -> Search {
    const MOST_HALVINGS: i32 = 40;
    let (n_terms, width) = (penalties.len() + 1, penalties.len() + 1 + loss.n_rows());
    let mut limit = present * (1.0 + 1e-14);
    for halvings in 0..MOST_HALVINGS {
        let length = 0.5_f64.powi(halvings);
        let write = |start: usize, target: &mut [f64]| {
            target.copy_from_slice(&values[start..][..target.len()]);
            add_scaled(target, length, &step[start..]);
        };
        let (mut terms, mut penalty, mut has_moved) = (vec![0.0; n_terms], 0.0, false);
        for start in (0..values.len()).step_by(width) {
            write(start, &mut terms);
            penalty += penalty::total(penalties, &terms);
            has_moved |= terms != values[start..][..n_terms];
        }
        let reached =
            loss.evaluate(|output, rows, eta| write(output * width + n_terms + rows.start, eta));
        if halvings == 0 && reached.loss + penalty > limit && loss.n_outputs() == 1 {
            limit += loss.rounding(&values[n_terms..]);
        }
        if reached.loss + penalty <= limit {
            add_scaled(values, length, step);
            return Search { halvings: halvings.into(), reached: has_moved.then_some(reached) };
        }
    }
    Search { halvings: MOST_HALVINGS.into(), reached: None }
}

/// After a round that started at the predictors `before`, moves on to a mix of the recent states, if
/// that is better and keeps the zeros.
pub(crate) fn accelerate(
    anderson: &mut Anderson,
    before: &[f64],
    (state, at): (&mut State, &mut Evaluation),
    (loss, penalties): (&Loss<'_>, &[Penalty]),
) {
    let mut change = state.predictors();
    add_scaled(&mut change, -1.0, before);
    let Some(values) = anderson.extrapolate(state.values.clone(), change) else { return };
    let (mixed, objective) = (State { values, ..*state }, at.loss + state.penalty(penalties));
    let keeps_zeros = (0..state.n_outputs()).all(|k| {
        state
            .output(k)
            .0
            .iter()
            .zip(mixed.output(k).0)
            .all(|(&now, &then)| now != 0.0 || then == 0.0)
    });
    match keeps_zeros.then(|| mixed.evaluate(loss)) {
        Some(there) if there.loss + mixed.penalty(penalties) < objective * (1.0 + 1e-14) => {
            (*state, *at) = (mixed, there)
        }
        _ => *anderson = Anderson::default(),
    }
}
