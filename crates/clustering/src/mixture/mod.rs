//! Finite mixtures, by hard or soft EM, with or without trimming.
//!
//! `em`, `e_step` and `trimming` hold the method, `components` the families with their M-steps,
//! `starts` the search for the best local maximum, and `fast` the kernels.

mod bic_sweep;
mod columns;
mod component;
mod components;
mod convergence;
mod e_step;
mod em;
mod estimator;
mod fast;
mod in_memory;
mod memberships;
mod model;
mod outliers;
mod problem;
mod samples;
#[cfg(feature = "serde")]
mod saved;
mod settings;
mod starts;
#[cfg(feature = "stream")]
pub(crate) mod streamed;
mod trimming;

pub use bic_sweep::{BicEntry, BicSweep};
pub use component::{Component, Draw, Invariance, MixtureParameters, RowParameters};
pub use components::{
    Bernoulli, BernoulliParameters, BinaryProfile, Covariance, EllipticalLaplace,
    EllipticalLaplaceParameters, Gaussian, GaussianParameters, Laplace, LaplaceParameters, Profile,
    Read, Replicated, UnweightedComponent,
};
pub use em::Iteration;
pub use estimator::Mixture;
pub use memberships::Memberships;
pub use model::MixtureModel;
pub use outliers::Ellipse;
pub use samples::{IntoSamples, Sample, SampleData, Samples};
pub use trimming::Trimming;
