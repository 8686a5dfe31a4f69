//! From a formula and a table to a design matrix.

mod absorbed;
mod coding;
mod fitted;
mod frame;
mod plan;

pub use fitted::Design;
#[cfg(feature = "stream")]
pub(crate) use frame::learn_variable;
#[cfg(feature = "serde")]
pub(crate) use plan::Plan;
pub(crate) use plan::{Context, columns_used};
