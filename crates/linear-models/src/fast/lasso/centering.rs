//! X by columns, with the centers and spreads that a descent measures it by.

use statlearn_compute::Design;
use statlearn_core::{Axis, Compressed, Features, Result, Storage};
use statlearn_linalg_utils::ColumnSummary;

use super::working_set::WorkingSet;
use crate::objective::loss::Loss;
use crate::objective::typical::TypicalColumns;
use crate::solvers::path::scale::spreads;

pub(crate) struct Centering<'a> {
    given: Features<'a>,
    /// A sparse X that came by rows, compressed by columns.
    by_columns: Option<Compressed>,
    has_intercept: bool,
    /// Of all the rows, and apart from a few wild values.
    pub summary: ColumnSummary,
    typical: ColumnSummary,
    /// Each column's typical distance from its center.
    pub spreads: Vec<f64>,
}

impl<'a> Centering<'a> {
    pub(crate) fn new(x: Features<'a>, loss: &Loss<'_>, has_intercept: bool) -> Result<Self> {
        let given = x.without_offsets();
        let is_by_rows =
            matches!(x.storage(), Storage::Sparse(sparse) if sparse.axis() == Axis::Rows);
        let by_columns = is_by_rows.then(|| Compressed::new(x, Axis::Columns)).transpose()?;
        let x = by_columns.as_ref().map_or(given, Features::from);
        let summary = ColumnSummary::new(x, loss.weights.as_deref())?;
        let typical = TypicalColumns::new(x, loss, &summary)?.summary;
        let spreads = spreads(&typical, has_intercept);
        Ok(Self { given, by_columns, has_intercept, summary, typical, spreads })
    }

    pub(crate) fn x(&self) -> Features<'_> {
        self.by_columns.as_ref().map_or(self.given, Features::from)
    }

    /// The centered X, for products with all its columns.
    pub(crate) fn design(&self) -> Result<Design<'_>> {
        self.typical.design(self.x(), self.has_intercept)
    }

    /// An empty working set. Sparse members are centered only as far as the `design`'s copy is.
    pub(crate) fn working_set<'d>(&'d self, design: &'d Design<'_>) -> WorkingSet<'d> {
        let center = |mean: &f64| f64::from(self.has_intercept) * mean;
        let mut shift = Vec::from_iter(self.typical.means.iter().map(center));
        if self.given.is_sparse() {
            for (shift, late) in shift.iter_mut().zip(design.late_shift()) {
                *shift -= late;
            }
        }
        WorkingSet::new(design.centered_copy().map_or(self.x(), Features::from), shift)
    }
}
