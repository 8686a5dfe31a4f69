//! Non-negative matrix factorisation, X ≈ W·H.
//!
//! `alternation` holds the method, and `squared` and `divergence` the steps under each loss.

mod alternation;
mod divergence;
mod estimator;
mod fast;
mod model;
mod nnls;
mod squared;
mod start;

pub use estimator::{Nmf, NmfLoss};
pub use model::NmfModel;
