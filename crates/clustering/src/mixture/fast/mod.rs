//! The kernels of the E-step and the M-steps.

pub(super) mod by_columns;
pub(super) mod lines;
pub(super) mod moment_sums;
pub(super) mod posterior;
pub(super) mod prediction;
pub(super) mod tiles;
