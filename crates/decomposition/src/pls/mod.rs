//! Partial least squares.
//!
//! `components` holds the method, and `choosing` its cross-validation.

mod choosing;
mod components;
mod estimator;
mod model;

pub use estimator::Pls;
pub use model::PlsModel;
