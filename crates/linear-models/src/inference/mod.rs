//! Standard errors, tests and diagnostics of unpenalised fits.
//!
//! [`Estimates`] are what every model's inference shares: coefficients and their covariance, and all
//! that follows from those. [`Inference`] adds what is particular to a GLM.

pub(crate) mod anova;
mod assumptions;
mod centered;
mod classes;
mod compute;
mod covariance;
mod diagnostics;
mod estimates;
mod hypotheses;
mod information;
mod intervals;
mod m_estimate;
mod marginal_effects;
mod marginal_means;
mod multinomial;
mod multiplicity;
mod observations;
mod ordinal;
mod printed;
mod profile;
mod quantities;
pub(crate) mod refits;
mod resistant;
mod sandwich;
mod side_by_side;
#[cfg(feature = "stream")]
pub(crate) mod streamed;
mod summary;
mod table;
mod wald;

pub use anova::{Anova, AnovaRow};
pub use assumptions::{Assumptions, StandardErrors, WeightsAre, WithClusters};
pub use diagnostics::Residuals;
pub use estimates::{Estimates, Interval, Term};
pub use marginal_effects::Change;
pub use marginal_means::MarginalMeans;
pub use multiplicity::Adjustment;
pub use printed::PrintedTable;
pub use quantities::{Quantities, Quantity};
pub use side_by_side::SideBySide;
pub use table::Inference;
pub use wald::Test;
