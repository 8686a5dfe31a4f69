//! What stays the same along a path.

use statlearn_compute::Design;

use crate::objective::elastic_net::ColumnPenalty;
use crate::objective::loss::Loss;
use crate::solvers::path::settings::Settings;

#[derive(Clone, Copy)]
pub(crate) struct PathProblem<'a> {
    pub settings: &'a Settings,
    pub loss: &'a Loss<'a>,
    /// All the columns, centered.
    pub design: &'a Design<'a>,
    /// Each column's penalty at λ = 1, and its typical distance from its center.
    pub penalties: &'a [ColumnPenalty],
    pub spreads: &'a [f64],
}

impl PathProblem<'_> {
    pub(crate) fn n_columns(&self) -> usize {
        self.penalties.len()
    }
}
