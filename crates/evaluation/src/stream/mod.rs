//! The scores of predictions that are too many to hold (feature `stream`), from one pass.

mod classes;
mod regression;

pub use classes::ClassScores;
pub use regression::RegressionScores;

/// Adds this crate's passes.
pub fn register(registry: &mut statlearn_core::stream::Registry) {
    registry.pass::<regression::Errors>().pass::<classes::Outcomes>();
}
