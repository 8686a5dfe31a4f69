//! A point on the working set, with its linear predictors.

use statlearn_linalg_utils::slices::add_scaled;

use super::columns::Columns;
use super::penalty::{self, Penalty};
use crate::loss::Loss;

/// For each output: the members' slopes, the intercept, and then the rows' predictors. All are linear
/// in one another, so states can be mixed.
#[derive(Debug, Clone)]
pub(super) struct State {
    pub values: Vec<f64>,
    pub n_members: usize,
    pub n_rows: usize,
}

impl State {
    pub(super) fn width(&self) -> usize {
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

    pub(super) fn n_outputs(&self) -> usize {
        self.values.len() / self.width()
    }

    /// Computes the predictors afresh, since running ones drift.
    pub(super) fn rebuild(&mut self, columns: &Columns<'_>) {
        for output in 0..self.n_outputs() {
            let (slopes, intercept, eta) = self.output_mut(output);
            eta.fill(*intercept);
            columns.add_times(eta, slopes);
        }
    }

    pub(super) fn predictors(&self) -> Vec<f64> {
        predictors(&self.values, self.n_members, self.n_rows)
    }

    pub(super) fn objective(&self, loss: &Loss<'_>, penalties: &[Penalty]) -> f64 {
        objective(&self.values, loss, penalties)
    }
}

fn predictors(values: &[f64], n_members: usize, n_rows: usize) -> Vec<f64> {
    let outputs = values.chunks(n_members + 1 + n_rows);
    let mut eta = Vec::with_capacity(outputs.len() * n_rows);
    outputs.for_each(|output| eta.extend_from_slice(&output[n_members + 1..]));
    eta
}

fn objective(values: &[f64], loss: &Loss<'_>, penalties: &[Penalty]) -> f64 {
    let (n_members, n_rows) = (penalties.len(), loss.n_rows());
    let outputs = values.chunks(n_members + 1 + n_rows);
    let penalty: f64 = outputs.map(|output| penalty::total(penalties, output)).sum();
    loss.differentiate(0..n_rows, &mut predictors(values, n_members, n_rows))[0] + penalty
}

/// How a line search ended.
pub(super) struct Search {
    pub halvings: f64,
    pub has_moved: bool,
}

/// Moves the `values` of one output, or of all, by the longest of 1, ½, ¼ and so on times `step` that
/// keeps the objective within its `present` value.
pub(super) fn line_search(
    values: &mut [f64],
    step: &[f64],
    (loss, penalties): (&Loss<'_>, &[Penalty]),
    present: f64,
) -> Search {
    const MOST_HALVINGS: i32 = 40;
    for halvings in 0..MOST_HALVINGS {
        let mut trial = values.to_vec();
        add_scaled(&mut trial, 0.5_f64.powi(halvings), step);
        if objective(&trial, loss, penalties) <= present * (1.0 + 1e-14) {
            let has_moved = trial != values;
            values.copy_from_slice(&trial);
            return Search { halvings: halvings.into(), has_moved };
        }
    }
    Search { halvings: MOST_HALVINGS.into(), has_moved: false }
}
