//! Seeded generators of synthetic data whose truth is known.

mod clusters;
mod expression;
mod reads;

use statlearn_core::{Assignments, OwnedFeatures};

pub use clusters::Clusters;
pub use expression::Expression;
pub use reads::{NoisyRead, Reads, binary_profiles};

/// Generated rows, and the group that each was drawn from.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Generated {
    /// The rows, dense and row-major.
    pub x: OwnedFeatures,
    /// The group of each row. Outliers are marked as trimmed.
    pub truth: Assignments,
}
