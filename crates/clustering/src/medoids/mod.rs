//! k-medoids: FasterPAM, on all the rows or on samples of them.
//!
//! `swaps` holds the method. It reaches the distances through `fast`.

mod estimator;
mod fast;
mod model;
mod samples;
mod seeding;
mod swaps;

pub use estimator::KMedoids;
pub use model::KMedoidsModel;
