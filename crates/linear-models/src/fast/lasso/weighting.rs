//! The rows' curvatures, and what they make of the working set's columns.

use statlearn_compute::slices::dot;
use statlearn_compute::{dispatch, parallel};

use super::columns::Columns;

/// The rows' curvatures, and what they make of each member. The intercept is eliminated by
/// centring the members with them, in the algebra only.
#[derive(Debug, Default)]
pub(crate) struct Weighting {
    /// `None` where all are 1.
    pub curvatures: Option<Vec<f64>>,
    /// Their sum if there is an intercept, and otherwise 0.
    pub total: f64,
    /// Each member's weighted sum, and its centred sum of squares.
    pub sums: Vec<f64>,
    pub diagonal: Vec<f64>,
}

impl Weighting {
    pub(crate) fn per_total(&self) -> f64 {
        if self.total > 0.0 { self.total.recip() } else { 0.0 }
    }

    /// The intercept's best move, from where its gradient is `pull`, when the slopes move by `changes`.
    pub(crate) fn intercept_step(&self, pull: f64, changes: &[f64]) -> f64 {
        -(pull + dot(changes, &self.sums)) * self.per_total()
    }

    pub(crate) fn extend(&mut self, columns: &Columns<'_>) {
        let work = 4 * columns.n_stored() / columns.len().max(1);
        let moments =
            |k| dispatch!(|simd| columns.column(k).moments(simd, self.curvatures.as_deref()));
        for [sum, squares] in parallel::map_sized(self.sums.len()..columns.len(), work, moments) {
            self.sums.push(sum);
            self.diagonal.push((squares - sum * sum * self.per_total()).max(1e-14 * squares));
        }
    }
}
