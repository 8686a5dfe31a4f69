//! Standard errors, tests and diagnostics of unpenalised fits.

mod assumptions;
mod classes;
mod compute;
mod hypotheses;
mod intervals;
mod observations;
mod sandwich;
mod summary;
mod table;

pub use assumptions::{Assumptions, StandardErrors, WeightsAre};
pub use hypotheses::Test;
pub use intervals::Interval;
pub use table::{Inference, Residuals, Term};
