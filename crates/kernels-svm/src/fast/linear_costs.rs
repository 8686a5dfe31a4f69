//! Estimates, in multiply-adds, that size the threads' tasks in the linear classifier.

/// One row's term in a sum over the margins.
pub(crate) const ROW_TERM_COST: usize = 16;
/// A whole fit, for each entry of x.
pub(crate) const FIT_COST_PER_ENTRY: usize = 16;
