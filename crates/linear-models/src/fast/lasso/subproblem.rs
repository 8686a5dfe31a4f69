//! The problem at one λ, on the working set.

use super::working_set::WorkingSet;
use crate::objective::elastic_net::ColumnPenalty;
use crate::objective::loss::Loss;
use crate::solvers::proximal_newton::Composite;

#[derive(Clone, Copy)]
pub(crate) struct Subproblem<'a> {
    pub loss: &'a Loss<'a>,
    pub has_intercept: bool,
    pub columns: &'a WorkingSet<'a>,
    /// Each member's penalty, and its typical mean square about its center.
    pub penalties: &'a [ColumnPenalty],
    pub variances: &'a [f64],
}

impl<'a> Subproblem<'a> {
    pub(crate) fn objective(&self) -> Composite<'a, [ColumnPenalty]> {
        Composite { loss: self.loss, penalty: self.penalties }
    }
}
