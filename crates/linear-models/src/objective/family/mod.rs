//! Exponential families, and their links.

mod custom;
mod derivatives;
mod exponential;
mod link;

pub use custom::{CustomDistribution, ExponentialFamily};
pub use exponential::{Distribution, Family};
pub use link::Link;
